import json
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

from kward_host import Host
from support.serving import ALLOW, BEARER, DENY, GUARD, PYTHON_GUARD, free_port, http_hook, shell_event
from support.world import SHELL, Approver, shell, until

COUNT = 'p.hook("shell_command_before", order=1)(lambda event, ctx: ctx.warn("Ran."))'


def runs(server):
    return [hook["runs"] for hook in server.http.get("page/figures").json()["hooks"]]


async def test_one_hosts_http_hook_is_decided_by_anothers_serve(world, serve):
    world.ruby(GUARD)
    world.python("""
        p.hook("shell_command_before", match={"command_regex": "push"})(lambda event, ctx: ctx.ask("Push?"))
        p.hook("shell_command_before", match={"command_regex": "make"})(lambda event, ctx: ctx.modify(command="make -n", context="A dry run."))
    """)
    server = serve()
    async with Host(home=None, config={"hooks": {SHELL: [http_hook(server.url + "hooks/kward")]}}) as host:
        session = host.session()
        session.frontend = Approver(True)
        assert await shell(session, "ls")
        denied, made, pushed = [await shell(session, command) for command in ("rm x", "make", "push")]
        assert (denied.allowed, denied.message) == (False, "Not that.")
        assert (made.payload, made.context) == ({"command": "make -n"}, ["A dry run."])
        assert pushed.allowed and session.frontend.asked[0].asks[0].message == "Push?"
        assert denied.event_id in {record["event_id"] for record in world.audit}

        world.ruby(GUARD.replace('"rm"', '"ls"'))
        await until(lambda: server.shell("ls") == DENY)
        server.stop()
        assert "HTTP hook failed" in (await shell(session, "pwd")).message


def test_a_hook_addressed_to_the_server_itself_is_skipped(world, serve):
    url = f"http://localhost:{(port := free_port())}/hooks/kward"
    relay = "import sys, urllib.request as u; print(u.build_opener(u.ProxyHandler({})).open(u.Request(%r, sys.stdin.buffer.read(), %r)).read().decode())"
    by_command = {"command": shlex.join([sys.executable, "-c", relay % (url, BEARER)]), "failure_policy": "deny"}
    world.config(hooks={SHELL: [http_hook(url), by_command]})
    world.python(COUNT)
    server = serve("--port", port)
    assert server.shell("ls") == {"decision": "warn", "message": "Ran."}
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    assert server.http.post("hooks/claude-code", json=event).json() == {"systemMessage": "Ran."}
    assert runs(server) == [2, 2, 2]


def test_a_loop_between_two_servers_ends_and_each_decides_once(world, serve):
    ports = free_port(), free_port()
    servers = []
    for own, other in (ports, ports[::-1]):
        config = {"hooks": {SHELL: [http_hook(f"http://127.0.0.1:{other}/hooks/kward")]}}
        world.write(f"{own}/.kward/config.json", json.dumps(config))
        world.write(f"{own}/.kward/plugins/a.rb", f"Kward.plugin {{ |p| {GUARD.replace('rm', str(own))} }}")
        servers.append(serve("--port", own, HOME=world.root / str(own)))
    assert servers[0].shell("ls") == ALLOW
    assert [runs(server) for server in servers] == [[1, 1], [1, 1]]
    assert servers[0].shell(str(ports[1])) == DENY
    far = servers[0].http.post("hooks/kward", json=shell_event("ls", frontend={"via": "a b c d"})).json()
    assert far["decision"] == "deny" and "4 servers" in far["message"]


def test_replicas_decide_alike_and_know_each_other_by_their_name(world, serve):
    world.python(PYTHON_GUARD + 'p.hook("turn_end")(lambda event, ctx: ctx.warn(event.frontend["via"]))')
    first, second = (serve("--allow-host", "policy.example", "--allow-host", "other.example") for _ in range(2))
    commands = [f"{word} {n}" for n in range(20) for word in ("ls", "rm")]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(first.shell, commands)) == list(pool.map(second.shell, commands)) == [ALLOW, DENY] * 20

    def passed_on(first_name, second_name):
        sent = first.http.post("hooks/kward", json={"name": "turn_end", "payload": {}}, headers={"Host": first_name})
        event = shell_event("rm", frontend={"via": sent.json()["message"]})
        return second.http.post("hooks/kward", json=event, headers={"Host": second_name}).json()

    assert passed_on("policy.example", "policy.example") == ALLOW
    assert passed_on("policy.example", "other.example") == passed_on("localhost", "localhost") == DENY


def test_a_loop_through_a_hook_in_claude_codes_format_ends(world, serve):
    own = {"type": "http", "url": f"http://localhost:{(port := free_port())}/hooks/claude-code", "headers": BEARER}
    settings = world.write("team.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [own]}]}}))
    world.config(kward_host={"claude_code": [str(settings)]})
    server = serve("--port", port)
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    assert server.http.post("hooks/claude-code", json=event).json() == {}
    assert runs(server) == [1]
    call = {"name": "tool_call_before", "payload": {"tool_name": "other", "arguments": {}}}
    assert server.http.post("hooks/kward", json=call).json() == ALLOW
    assert runs(server) == [2]

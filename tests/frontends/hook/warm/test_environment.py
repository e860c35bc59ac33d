"""No hook decides on another session's environment, and one session keeps one host."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kward_host.frontends.hook.client.run_folder import NEVER_CALLED, this_machine
from kward_host.frontends.hook.warm_host.socket_file import MOST_HOSTS
from support.calling import command_event, denial, hosts, run
from support.hook_files import JUDGE
from support.world import SHELL, alive, until

ECHO = "echo $STAGE"


def seen(command="ls", **variables):
    """What the guard has put in its denial."""
    return denial("claude-code", run(command, **variables))


def ruby_guard(expression, before=""):
    return f'{before}\np.hook("{SHELL}") {{ |e, ctx| ctx.deny("<#{{({expression}).to_s.strip}}>") }}'


def python_guard(expression, before=""):
    imports = "import functools, os, subprocess; from concurrent.futures import ThreadPoolExecutor"
    return f'{imports}\n{before}\np.hook("{SHELL}")(lambda e, ctx: ctx.deny("<" + str({expression}).strip() + ">"))'


KEPT = {
    "ruby at load": ("ruby", ruby_guard("stage", 'stage = ENV["STAGE"]')),
    "ruby on first use": ("ruby", ruby_guard('$stage ||= ENV.fetch("STAGE")')),
    "ruby in a listing": ("ruby", ruby_guard('($all ||= ENV.to_h)["STAGE"]')),
    "ruby from a child at load": ("ruby", ruby_guard("stage", f"stage = `{ECHO}`")),
    "ruby from a thread's child": ("ruby", ruby_guard(f"Thread.new {{ `{ECHO}` }}.value")),
    "python at load": ("python", python_guard("stage", 'stage = os.getenv("STAGE")')),
    "python on first use": ("python", python_guard("stage()", 'stage = functools.cache(lambda: os.environ["STAGE"])')),
    "python in a pool's child": (
        "python",
        python_guard(f'pool.submit(subprocess.getoutput, "{ECHO}").result()', "pool = ThreadPoolExecutor(1)"),
    ),
}


@pytest.mark.parametrize("way", KEPT)
def test_a_value_that_a_plugin_may_keep_is_its_own_sessions(warm, way):
    language, body = KEPT[way]
    getattr(warm, language)(body)
    assert [seen(STAGE=stage) for stage in ("dev", "prod", "dev")] == ["<dev>", "<prod>", "<dev>"]


def test_os_system_gets_the_callers_variables(warm):
    warm.python(python_guard('os.system("exit $STAGE") >> 8 if e["command"] == "go" else ""'))
    assert [seen(STAGE="1"), seen("go", STAGE="2"), seen("go", STAGE="3")] == ["<>", "<2>", "<3>"]


def test_each_way_to_start_a_child_in_a_ruby_hook_gets_the_callers_variables(warm):
    ways = [
        f"`{ECHO}`",
        f'IO.popen(["sh", "-c", "{ECHO}"], &:read)',
        f'IO.popen({{ "X" => "1" }}, "{ECHO}", &:read)',
        f'Open3.capture2("{ECHO}").first',
        f'system("{ECHO}", out: "out") && File.read("out")',
        f'Kernel.system("{ECHO}", out: "out") && File.read("out")',
        f'Process.wait(Process.spawn("{ECHO}", out: "out")) && File.read("out")',
    ]
    warm.ruby(ruby_guard(f"[{', '.join(ways)}].map(&:strip).uniq.join(',')", 'require "open3"'))
    assert [seen(STAGE="dev"), seen(STAGE="prod"), seen()] == ["<dev>", "<prod>", "<>"]


def test_a_ruby_hooks_own_choice_of_variables_for_a_child_stands(warm):
    ways = [
        f"`{ECHO}`",
        'Open3.capture2({ "OTHER" => "given" }, "echo $OTHER").first',
        'Open3.capture2("echo x$OTHER", unsetenv_others: true).first',
        'IO.popen(["/bin/sh", "-c", "echo y$OTHER"], "r", { unsetenv_others: true }, &:read)',
    ]
    warm.ruby(ruby_guard(f"[{', '.join(ways)}].map(&:strip).join(',')", 'require "open3"; ENV["STAGE"] = "set"'))
    assert seen(STAGE="dev", OTHER="callers") == "<set,given,x,y>"


def test_a_python_hooks_child_gets_the_callers_variables(warm):
    warm.python(python_guard(f'subprocess.getoutput("{ECHO}") + os.popen("{ECHO}").read()'))
    assert [seen(STAGE="a"), seen(STAGE="b"), seen()] == ["<aa>", "<bb>", "<>"]


FOR_ONE_CALL = ("_", "SHLVL", "OLDPWD", "CLAUDE_ENV_FILE", "CLAUDE_EFFORT")


def test_a_command_hook_gets_what_changes_with_each_call_from_one_host(warm):
    message = "/".join(f"${name}" for name in FOR_ONE_CALL[3:])
    warm.guard(warm.write("hook", f"""#!/bin/sh\necho '{{"decision":"deny","message":"'"{message}"'"}}'\n"""))
    assert [seen(CLAUDE_ENV_FILE="1", CLAUDE_EFFORT=""), seen(CLAUDE_EFFORT="2", CLAUDE_ENV_FILE="")] == ["1/", "/2"]
    assert len(hosts(warm)) == 1


def test_a_plugin_never_sees_what_changes_with_each_call(warm):
    warm.ruby(f'p.hook("{SHELL}", order: 1) {{ |_, ctx| ctx.deny("Ruby") if ENV.value?("of one call") }}')
    warm.python(python_guard('"of one call" in os.environ.values()'))
    assert {seen(**{name: "of one call"}) for name in (*FOR_ONE_CALL, "PWD")} == {"<False>"}
    assert seen(**dict.fromkeys(FOR_ONE_CALL, "of one call")) == "<False>" and len(hosts(warm)) == 1


def test_a_sessions_pythonhome_is_for_its_hooks_and_not_for_our_python(warm):
    warm.python(python_guard('os.environ["PYTHONHOME"]'))
    command = [sys.executable, "-I", "-m", "kward_host", "hook", "claude-code"]
    event, env = json.dumps(command_event("claude-code", "ls")), os.environ | {"PYTHONHOME": str(warm.root)}
    done = subprocess.run(command, input=event, env=env, text=True, capture_output=True)
    assert denial("claude-code", json.loads(done.stdout)) == f"<{warm.root}>"


def test_a_plugins_secret_is_its_own_sessions(warm):
    warm.ruby(ruby_guard('p.host.secret("key", env: "STAGE")'), id="a")
    assert [seen(STAGE="dev"), seen(STAGE="prod")] == ["<dev>", "<prod>"]


def test_a_value_that_is_not_text_arrives_whole_in_ruby(warm):
    warm.ruby(ruby_guard('ENV["STAGE"].bytes.inspect'))
    assert seen(STAGE="a\udcff") == "<[97, 255]>"


async def test_one_host_too_many_ends_the_one_that_was_used_longest_ago(warm):
    """The time of a socket is that of its last call. Plain files stand for the hosts of other workspaces."""
    seen(STAGE="oldest")
    [oldest] = hosts(warm)
    others = [
        warm.write(warm.kward / f"host/run/{this_machine()}{number}.sock", "") for number in range(MOST_HOSTS - 1)
    ]
    others.append(warm.write(warm.kward / "host/run/another-machines.sock", ""))
    os.utime(others[0], (NEVER_CALLED, NEVER_CALLED))
    os.utime(others[-1], (1, 1))
    seen(STAGE="newest")
    await until(lambda: not alive(oldest["pid"]))
    assert all(path.exists() for path in others) and len(hosts(warm)) == 1


def claude_hook(world, handler, **sections):
    settings = {"hooks": {"PreToolUse": [{"hooks": [handler]}]}}
    path = world.write("settings.json", json.dumps(settings))
    world.config(kward_host={"claude_code": [str(path)]}, **sections)


def test_an_mcp_hooks_server_has_the_callers_variables(warm):
    server = {"command": "sh", "args": ["-c", 'exec "$@" "$STAGE"', "sh", JUDGE["command"], *JUDGE["args"]]}
    claude_hook(warm, {"type": "mcp_tool", "server": "judge", "tool": "judge"}, mcpServers={"judge": server})
    for stage in ("dev", "prod", "dev"):
        assert seen(STAGE=stage) is None
        assert json.loads((warm.work / "judged.json").read_text())["argv"] == [stage]


def test_a_variable_in_the_config_is_the_callers(warm):
    sent = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            sent.append(self.headers["X-Stage"])
            self.send_response_only(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server, ThreadPoolExecutor(1) as pool:
        pool.submit(server.serve_forever, 0.01)
        try:
            entry = {"url": f"http://127.0.0.1:{server.server_port}/", "headers": {"X-Stage": "$STAGE"}}
            claude_hook(warm, {"type": "http", "allowedEnvVars": ["STAGE"], **entry})
            for stage in ("dev", "prod", "dev"):
                seen(STAGE=stage)
        finally:
            server.shutdown()
    assert sent == ["dev", "prod", "dev"] and len(hosts(warm)) == 2


def test_ordinary_uses_of_env_and_open_still_work_in_ruby(warm):
    uses = [
        'ENV[""]',
        'ENV["a=b"]',
        'ENV.fetch("NONE", "default")',
        'ENV.fetch("NONE") { |name| name }',
        'ENV.values_at("STAGE")[0]',
        'ENV.delete("STAGE") && ENV["STAGE"]',
        'open(__FILE__, mode: "r", &:gets)[0, 5]',
        "`exit 3`.then { $?.exitstatus }",
    ]
    warm.ruby(ruby_guard(f"[{', '.join(uses)}].join(',')"))
    assert seen(STAGE="dev") == "<,,default,NONE,dev,,Kward,3>"


def test_ordinary_uses_of_the_environment_still_work_in_python(warm):
    before = 'import copy; os.environ["OWN"] = "set"; os.environ.pop("GONE")'
    warm.python(python_guard('subprocess.getoutput("echo $OWN$GONE") + copy.deepcopy(os.environ)["STAGE"]', before))
    assert seen(STAGE="dev", GONE="x") == "<setdev>"


async def test_another_sessions_host_goes_when_it_is_idle(warm):
    warm.config(kward_host={"idle_seconds": 2})
    warm.python(python_guard('os.environ["STAGE"] + " " + str(os.getpid())'))
    first = int(seen(STAGE="old").strip("<>").split()[1])
    await until(lambda: seen(STAGE="new") and not alive(first))

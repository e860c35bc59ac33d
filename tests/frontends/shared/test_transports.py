import json
import os
import signal
import subprocess
from contextlib import asynccontextmanager

import httpx
import pytest

from support.scripted_model import call
from support.world import CLI, PATIENCE, PROJECT, pid_in, until

MAILBOX = PROJECT.parent / "shared/plugins/mailbox"
# Each runs the lines of its config's "script" in one conversation, and writes what it hears to `log`.
RUBY = """
    relay = Class.new do
      def initialize(host, config) = (@host, @config = host, config)
      def log(*items) = File.write(@config["log"], JSON.generate(items) + "\\n", mode: "a")
      def stop = log("stopped")
      def start
        File.write("pid", Process.pid)
        key = Kward::Transport.conversation_key(transport_id: @host.transport_id, external_id: "room")
        where = { conversation: key, actor: Kward::Transport.actor(id: "ann") }
        target = @config["chat"] ? @host.plugin_chats.resolve(type_id: "c", scope_key: "room", **where) : @host.sessions.resolve(workspace_root: "/", name: "Room", **where)
        @host.interactions.subscribe { |r| log(r.kind, r.prompt); target.answer_interaction(request_id: r.id, answer: true) } if @config["approve"]
        @config["script"].select { |line| @host.storage.claim(line.gsub(/\\W/, "")) }.each do |line|
          turn = target.start_turn(line, options: { allowed_tools: %w[run_shell_command write_file] })
          turn.subscribe { |e| log(e.type, e.payload[:content]) if %w[answer toolResult].include?(e.type) }.join
          log(turn.status[:status], @host.secret("key"))
        end
      end
    end
    p.transport("relay", id: "com.x.relay", execution_profile: Kward::Transport.execution_profile(id: "p", workspace_mode: :fixed, PROFILE)) { |host, config| relay.new(host, config) }
    p.command("hi") { "from the command" }
    p.hook("shell_command_before") { |_, ctx| ctx.ask("Why?") }
    chat = Class.new { def submit(input, context:, **) = yield(Kward::Events::Answer.new(content: "#{input} #{context[:actor].id}")) }
    p.tab_type("c", id: "c", transport: true, local: false) { chat.new }
"""
PYTHON = """
    import json, os, re, threading
    @p.transport("relay", id="com.x.relay", execution_profile=dict(id="p", workspace_mode="fixed", PROFILE))
    class Relay:
        def __init__(self, host, config):
            self.host, self.config = host, config
        def log(self, *items):
            with open(self.config["log"], "a") as file:
                print(json.dumps(items), file=file)
        def stop(self):
            self.log("stopped")
        def start(self):
            host, where = self.host, {"conversation": "room", "actor": {"id": "ann"}}
            target = host.plugin_chats.resolve(type_id="c", scope_key="room", **where) if self.config.get("chat") else host.sessions.resolve(workspace_root="/", name="Room", **where)
            if self.config.get("approve"):
                host.interactions.subscribe(lambda r: self.log(r.kind, r.prompt) or target.answer_interaction(request_id=r.id, answer=True))
            for line in [line for line in self.config["script"] if host.storage.claim(re.sub(r"\\W", "", line))]:
                turn, ended = target.start_turn(line, options={"allowed_tools": ["run_shell_command", "write_file"]}), threading.Event()
                turn.subscribe(lambda e: self.log(e.type, e.payload["content"]) if e.type in ("answer", "toolResult") else e.type == "turnFinished" and ended.set())
                ended.wait()
                self.log(turn.status()["status"], host.secret("key"))
    p.command("hi")(lambda: "from the command")
    p.hook("shell_command_before")(lambda _, ctx: ctx.ask("Why?"))
    @p.tab_type("c", id="c", transport=True, local=False)
    class Chat:
        def submit(self, input, context):
            yield {"type": "answer", "content": f"{input} {context['actor']['id']}"}
"""


def relay(either, **profile):
    ruby, python = (
        ", ".join(form.format(key, value) for key, value in profile.items()) for form in ("{}: {!r}", "{}={!r}")
    )
    either(RUBY.replace("PROFILE", ruby.replace("False", "false")), PYTHON.replace("PROFILE", python))


@asynccontextmanager
async def running(*words):
    with subprocess.Popen([*CLI, *words], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            said = process.communicate(timeout=PATIENCE)[1]
            print(said)
    assert "Traceback" not in said


async def run_script(world, *script, turns=None, **config):
    log = world.root / "log"
    log.write_text("")
    world.config(transports={"com.x.relay": {"log": str(log), "script": script, **config}})
    async with running("transport", "run", "relay") as process:
        await until(lambda: log.read_text().count("completed") == (turns or len(script)) or process.poll())
    assert process.returncode == 0
    return [json.loads(line) for line in log.read_text().splitlines()]


async def test_a_transport_drives_turns_answers_approvals_and_resumes(world, model, either, monkeypatch):
    monkeypatch.setenv("KWARD_TRANSPORT_COM_X_RELAY_KEY", "s3")
    relay(
        either,
        tool_mode="allowlist",
        allowed_tools=["run_shell_command", "read_file"],
        prompt_context="Be careful.",
        approval_mode="ask",
    )
    model.script(call("run_shell_command", command="pwd"), "one", call("run_shell_command", command="pwd"), "two")
    assert await run_script(world, "first", "/hi", approve=True) == [
        ["tool_approval", "Why?\nAllow bash?"],
        ["toolResult", f"Exit status: 0\n\nSTDOUT:\n{world.work}\n"],
        *(["answer", "one"], ["completed", "s3"], ["answer", "from the command"], ["completed", "s3"], ["stopped"]),
    ]
    assert model.tools() == ["run_shell_command"] and "Be careful." in model.system()
    assert (await run_script(world, "first", "second", turns=1))[:2] == [
        ["toolResult", "Declined: Why?"],
        ["answer", "two"],
    ]
    assert [m["content"] for m in model.requests[-1]["messages"] if m["role"] == "user"] == ["first", "second"]
    state = json.loads((world.kward / "transports/com.x.relay/state.json").read_text())
    assert list(state["processed"]) == ["first", "hi", "second"] and len(state["values"]) == 1


async def test_an_isolated_profile_has_no_tools_and_no_commands(world, model, either):
    relay(either, tool_mode="none", plugin_commands=False, approval_mode="deny")
    model.script(call("write_file", path="a", content=""), "no")
    assert (await run_script(world, "/hi"))[:2] == [["toolResult", "Unknown tool: write_file"], ["answer", "no"]]
    assert model.tools(0) == [] and model.requests[0]["messages"][-1]["content"] == "/hi"


def test_a_profile_without_attachments_refuses_them(world):
    world.python("""
        @p.transport("relay", id="com.x.relay", execution_profile=dict(id="p", attachments=False))
        class Relay:
            def __init__(self, host):
                self.host = host
            def stop(self):
                pass
            def start(self):
                image = {"type": "image", "mimeType": "image/png", "data": "AAAA"}
                self.host.sessions.resolve(conversation="room").start_turn("look", attachments=[image])
    """)
    done = world.cli("transport", "run", "relay")
    assert done.returncode == 1 and "execution profile does not allow attachments" in done.stderr


async def test_a_transport_reaches_a_plugins_chat_with_its_actor(world, either):
    relay(either)
    assert (await run_script(world, "hello", chat=True))[0] == ["answer", "hello ann"]
    assert "relay  com.x.relay  p" in world.cli("transport", "list").stdout
    assert "Unknown plugin transport: rely. Did you mean relay?" in world.cli("transport", "run", "rely").stderr


async def test_a_transport_starts_again_when_ruby_dies(world):
    world.ruby(RUBY.replace("PROFILE", ""))
    world.config(transports={"com.x.relay": {"log": "log", "script": []}})
    async with running("transport", "run", "com.x.relay") as process:
        assert "is running" in process.stderr.readline()
        os.kill(first := await pid_in(pid := world.work / "pid"), signal.SIGKILL)
        await until(lambda: pid.read_text() not in ("", str(first)))


def test_a_transport_that_cannot_run_says_why(world):
    world.ruby(
        'p.transport("a", id: "a") { Object.new }\np.transport("b", id: "b") { |_, config| config.fetch("token") }'
    )
    assert "must implement start and stop" in world.cli("transport", "run", "a").stderr
    assert 'key not found: "token" (KeyError at' in world.cli("transport", "run", "b").stderr
    world.ruby('p.transport("c", id: "../c") {}', name="c.rb")
    assert "transport id is invalid" in (done := world.cli("transport", "run", "b")).stderr and done.returncode == 1


def test_a_startup_option_is_a_mode_of_the_program(world, either):
    either(
        'p.on_start { puts "started" }\np.startup_option("--greet") { |host| puts "hello #{host.id}"; raise "then failed" }',
        'p.on_start(lambda: print("started"))\n@p.startup_option("--greet")\ndef greet(host): print("hello", host.id); raise OSError("then failed")',
    )
    done = world.cli("--greet", "--workspace=.")
    assert done.returncode == 1 and "hello a" in done.stdout + done.stderr
    assert "started" in done.stderr and "then failed" in done.stderr
    assert world.cli("--gret").stderr == "error: No such option: --gret. Did you mean --greet?\n"
    assert "takes nothing more" in world.cli("--greet", "emit").stderr


async def test_a_plugins_http_server_is_loopback_only_and_capped(world, ruby):
    world.ruby(
        """
        p.startup_option("--serve") do |host|
          begin; host.http_server(host: "0.0.0.0") {}; rescue ArgumentError => e; refusal = e.message; end
          server = host.http_server(max_body_bytes: 10) do |request, response|
            response.chunked = true
            response.body = proc { |out| out.write("#{request.request_method} #{request.body} #{refusal}") }
          end
          File.write("port", server.start.port)
          server.wait
        end
        """,
        id="a",
    )
    if subprocess.run([ruby, "-rwebrick", "-e0"], capture_output=True).returncode:
        assert "install --user-install webrick" in world.cli("--serve").stderr
        return
    async with running("--serve"), httpx.AsyncClient(trust_env=False) as client:
        url = f"http://127.0.0.1:{await pid_in(world.work / 'port')}/"
        reply = await client.delete(url)
        assert reply.text == "DELETE  host.http_server listens on loopback only, and 0.0.0.0 is not"
        assert (await client.post(url, content="small")).text.startswith("POST small")
        assert (await client.post(url, content="x" * 11)).status_code == 413


async def test_python_transports_and_drivers_may_be_async(world, model):
    world.python("""
        @p.tab_type("c", id="c", transport=True)
        class Chat:
            def __init__(self, host):
                self.client = host.client
            async def submit(self, input):
                async for event in self.client.chat([{"role": "user", "content": input}]):
                    yield event
        @p.transport("relay", id="relay")
        class Relay:
            def __init__(self, host):
                self.host = host
            async def start(self):
                chat = await self.host.plugin_chats.resolve(type_id="c", conversation="room")
                (await chat.start_turn("hi")).subscribe(self.hear)
            async def hear(self, event):
                if event.type == "assistantDelta":
                    self.host.storage.put("heard", event.payload["delta"])
            def stop(self): ...
    """)
    model.script("hello")
    async with running("transport", "run", "relay"):
        await until((state := world.kward / "transports/relay/state.json").exists)
    assert json.loads(state.read_text())["values"] == {"heard": "hello"}


@pytest.mark.skipif(not MAILBOX.is_dir(), reason="the sample plugins are not beside the project")
async def test_the_mailbox_plugin_answers_a_prompt(world, model):
    prompt = world.write("inbox/a.txt", "Who is there?")
    world.config(transports={"com.example.mailbox": {"folder": str(prompt.parent)}})
    model.script("The agent.")
    async with running("--plugins", MAILBOX / "plugin.rb", "transport", "run", "mailbox"):
        answer = prompt.with_suffix(".answer")
        assert await until(lambda: answer.exists() and answer.read_text()) == "The agent."
    assert model.requests[0]["messages"][-1]["content"] == "Who is there?" and model.tools() == []

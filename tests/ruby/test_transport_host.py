"""A running transport's host, its status and its stop."""

import json
import signal
import subprocess
from contextlib import contextmanager

from kward_host.base.files import short_digest
from support.world import CLI, PATIENCE, until


@contextmanager
def running():
    with subprocess.Popen(
        [*CLI, "transport", "run", "t"], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(process, text):
    assert any(text in line for line in process.stderr)


def status(world):
    return json.loads(world.cli("transport", "status", "t", "--json").stdout)[0]


def test_the_host_and_a_chat_are_as_in_kward(world):
    world.ruby("""
        T = Kward::Transport
        driver = Struct.new(:descriptor, :messages) do
          def submit(input, context:, **) = messages << { role: "assistant", content: [descriptor["actor"][:id], descriptor["conversation"][:external_id], descriptor["mine"][:a], context[:actor].metadata["lang"]].join }
        end
        p.tab_type("c", id: "c", transport: true) { |_, descriptor| driver.new(descriptor, []) }
        profile = T.execution_profile(id: "p", approval_mode: :deny, attachments: false, tool_mode: :none)
        p.transport("t", id: "t.t", execution_profile: profile) do |host|
          denied = ->(&work) { work.() rescue $!.class == T::Host::PolicyDenied }
          where = { conversation: T.conversation_key(transport_id: "t.t", external_id: "r"), actor: T.actor(id: "u", metadata: { "lang" => "fr" }) }
          chat = host.plugin_chats.resolve(type_id: "c", descriptor: { mine: { a: 1 } }, **where)
          turn = chat.start_turn("hi").tap { _1.subscribe { }.join }
          session = host.sessions.resolve(**where)
          facts = [chat.transcript[:messages].last[:content], turn.chat_id == chat.id, host.execution_profile == profile, host.storage.transport_id,
                   denied.() { session.answer_interaction(request_id: "1", answer: true) },
                   denied.() { chat.start_turn("a", attachments: [T.attachment(mime_type: "image/png", data: "a")]) }]
          host.policy.define_singleton_method(:authorize) { |action:, **| action != :start_turn }
          abort JSON.generate([*facts, host.authorize!(:other), denied.() { session.start_turn("a") }])
        end
    """)
    assert '["ur1fr",true,true,"t.t",true,true,true,true]' in world.cli("transport", "run", "t").stderr


def test_status_asks_the_running_adapter_for_its_health(world, either):
    either(
        'p.transport("t", id: "t.t") { Class.new { def start = nil; def stop = nil; def health = { note: File.read("note") } }.new }',
        '@p.transport("t", id="t.t")\nclass T:\n  def start(self): pass\n  def stop(self): pass\n  def health(self):\n    with open("note") as file: return {"note": file.read()}',
    )
    with running() as process:
        wait_for(process, "is running")
        assert status(world)["health"]["state"] == "error"
        (world.work / "note").write_text("fine")
        assert 'running  {"note": "fine"}' in world.cli("transport", "status").stdout
        process.terminate()
        process.wait(PATIENCE)
    assert (status(world)["state"]) == "stopped"


def test_status_shows_a_failed_start_and_a_process_that_died(world):
    world.ruby('p.transport("t", id: "t.t") { Class.new { def start = File.read("needed"); def stop = nil }.new }')
    assert status(world)["state"] == "stopped"
    world.cli("transport", "run", "t")
    failed = status(world)
    assert failed["state"] == "failed" and "needed" in failed["error"]
    (world.work / "needed").touch()
    with running() as process:
        wait_for(process, "is running")
    assert status(world)["error"] == "its process died"


async def test_stop_has_time_for_a_long_poll(world):
    world.config(kward_host={"load_timeout_seconds": 2})  # It bounds every other step of stopping.
    world.ruby("""
        p.transport("t", id: "t.t") { Class.new { def start = nil; def stop = (sleep 3.5; File.write("stopped", "")) }.new }
    """)
    with running() as process:
        wait_for(process, "is running")
        process.terminate()
        await until(lambda: process.poll() is not None)
    assert (world.work / "stopped").exists()


def test_a_second_interrupt_ends_the_wait(world):
    world.ruby('p.transport("t", id: "t.t") { Class.new { def start = nil; def stop = (warn "stopping"; sleep) }.new }')
    with running() as process:
        for text in ("is running", "stopping"):
            wait_for(process, text)
            process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0 and "Traceback" not in process.stderr.read()


def test_a_workspace_on_the_command_line_replaces_that_of_the_config(world):
    world.config(transports={"t.t": {"workspace": str(world.home)}})
    world.ruby('p.transport("t", id: "t.t") { |host, config| abort "in #{config["workspace"]} and #{Dir.pwd}." }')
    assert f"in {world.root} and {world.root}." in world.cli("transport", "run", "t", "..").stderr


def test_a_chat_finds_what_kward_or_the_first_release_stored(world):
    stored = {"kwards": "r", "released": "t.t:r", "released_global": "t.t:r"}
    values = {f"scope.{short_digest(f'plugin_chat:{chat}:{key}')}.k": 1 for chat, key in stored.items()}
    world.write(world.kward / "plugin_state/a/state.json", json.dumps({"values": values}))
    world.ruby(
        """
        driver = Struct.new(:messages, :descriptor, :assistant_label) { def submit(*) = nil; def supports_steering? = false }
        chats = %w[kwards released released_global new new_global]
        chats.each do |id|
          p.tab_type(id, id:, transport: true, api: 1, capabilities: {}, singleton: (:global if id.end_with?("global"))) { driver.new }
        end
        p.transport("t", id: "t.t") do |host|
          where = { conversation: Kward::Transport.conversation_key(transport_id: "t.t", external_id: "r"), actor: Kward::Transport.actor(id: "u") }
          abort chats.map { host.plugin_chats.resolve(type_id: _1, **where).scope_key }.join(" ")
        end
        """,
        id="a",
    )
    assert world.cli("transport", "run", "t").stderr.startswith("r t.t:r t.t:r t.t:r global\n")

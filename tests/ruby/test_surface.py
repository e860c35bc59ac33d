"""The names and behaviours that Kward gives plugins beyond its manual."""

import asyncio
import json
import textwrap

import pytest

from kward_host import Frontend, HostError
from kward_host.base.files import short_digest
from kward_host.pipeline.catalog import POLICIES
from kward_host.pipeline.decision import DECISIONS
from kward_host.plugins.calls import ui
from kward_host.plugins.calls.call import TURN_BYTES
from support.world import SHELL, shell

PRELUDE = """
    T = Kward::Transport
    H = Kward::Hooks
    def self.refused(kind = ArgumentError) = begin; yield; false; rescue kind; true; end
    def self.room = T.conversation_key(transport_id: "t", external_id: 42)
"""
# Each line is true in Kward. `host` and `ctx` are those of a command.
FACTS = {
    "libraries": """
        Base64.strict_encode64("a") == "YQ==" && CGI.escape("a b") == "a+b" && CGI.escapeHTML("<") == "&lt;"
        Dir.mktmpdir("a") { |folder| File.dirname(folder) == Dir.tmpdir }
        Pathname("a").join("b") == Pathname.new("a/b") && IPAddr.new("::1").loopback? && Tempfile.is_a?(Class)
        %w[plugin_registry plugins/registry plugins/host hooks hooks/decision hooks/event hooks/catalog transport transport/host version config_files message_access cancellation events deep_copy tab_driver].each { require "kward/#{_1}" }.any?
        refused(LoadError) { require "kward/agent" }
        Kward::VERSION.match?(/\\A\\d+\\.\\d+\\.\\d+\\z/) && Kward::PluginRegistry::PLUGIN_API_VERSION == host.api_version
        ctx.is_a?(Kward::PluginRegistry::Context) && ctx.transcript.is_a?(Kward::PluginRegistry::Transcript)
    """,
    "hooks": """
        H::Decision.normalize(nil).allow? && H::Decision.normalize(:deny).deny? && H::Decision.normalize({}).allow?
        H::Decision.normalize("decision" => "ask", "message" => "m").then { _1.ask? && _1.message == "m" }
        H::Decision.normalize(decision: :modify, payload: { a: 1 }).payload == { a: 1 }
        refused { H::Decision.normalize(42) } && refused { H::Decision.new(decision: "block") }
        H::Event.new(name: "x_before", payload: { "a" => { b: 1 } }).then { _1[:a] == { b: 1 } && _1.phase == "before" && _1[:a].frozen? }
        H::Event.new(name: :x, session: { id: 1 }).to_h.then { _1[:id].start_with?("hookevt_") && _1[:session] == { id: 1 } && _1[:turn] == {} }
        H::Event.new(name: "x", timestamp: "2020-01-02T03:04:05Z").then { _1.frozen? && _1.to_h[:timestamp] == "2020-01-02T03:04:05Z" }
        refused { H::Event.new(name: "x", paylod: {}) }
        H::Catalog.known?(:tool_call_before) && !H::Catalog.known?("x") && H::Catalog.event_names.include?("turn_end")
        [H::Catalog.failure_policy("shell_command_before"), H::Catalog.failure_policy("x"), H::Catalog.failure_policy("x", :ask)] == %w[deny warn ask]
        H::Catalog.definition("tool_call_before").modifiable_fields == %w[arguments] && H::Catalog.failure_decision(:deny, "m").deny?
        H::Catalog.filter_modifications("shell_command_before", { command: 1, cwd: 2 }) == { command: 1 }
        refused { H::Catalog.normalize_failure_policy("block") }
    """,
    "services": """
        host.storage.plugin_id == "a" && host.storage.scoped("n").namespace == "n"
        host.storage.scoped("n").put("k", 1) && host.storage.get("k").nil? && host.storage.scoped("m").get("k").nil?
        host.storage.scoped("n").then { [_1.get(:k), _1.delete("k"), _1.get("k")] } == [1, 1, nil]
        refused { host.storage.scoped("") } && refused { host.storage.scoped("n").get("../k") }
        host.storage.put("s", { kind: :a }) && host.storage.get("s").tap { _1[:kind] = :b } && host.storage.get("s") == { kind: :a }
        host.storage.put("s", { "kind" => "a" }) && host.storage.delete("s") == { "kind" => "a" }
        [nil, 1, ctx.result(data: [2])].map { Kward::PluginResult.wrap(_1).to_h } == [{}, { message: "1" }, { data: [2] }]
        ctx.ui.notify("m", level: :info, icon: 1).nil? && ctx.ui.progress(id: "i", message: "m", total: 3).nil?
        ctx.ui.with_cancellation(Kward::Cancellation.new.tap(&:cancel!)).select("t", ["a"]).nil?
        host.http_server(port: "0") { }.then { [_1.host, _1.requested_port, _1.port] } == ["127.0.0.1", 0, 0]
        [{ port: 65_536 }, { max_body_bytes: 0 }, { request_timeout: 0 }, { max_clients: 0 }].all? { |bad| refused { host.http_server(**bad) { } } }
        host.http_server { }.start.then { |server| port = server.port; server.stop && refused(Errno::ECONNREFUSED) { TCPSocket.new("127.0.0.1", port) } }
        refused { ctx.request_turn(system: "a") } && ctx.requested_turn.nil?
    """,
    "helpers": """
        Kward::ConfigFiles.then { [_1.config_dir, _1.plugin_dir, _1.cache_dir, _1.config_path] } == ["", "/plugins", "/cache", "/config.json"].map { "#{Dir.home}/.kward#{_1}" }
        Kward::ConfigFiles.plugin_paths == [host.source_path] && Kward::ConfigFiles.plugin_config("a") == { "k" => 1 }
        Kward::ConfigFiles.read_config.keys == ["plugins"] && Kward::ConfigFiles.read_config("absent.json") == {}
        Kward::PrivateFile.write_json("d/f.json", { a: 1 }) && File.stat("d/f.json").mode & 0o777 == 0o600 && Kward::ConfigFiles.read_config("d/f.json") == { "a" => 1 }
        [{ role: "user" }, { "role" => "assistant" }, nil].map { Kward::MessageAccess.role(_1) } == ["user", "assistant", nil]
        Kward::MessageAccess.then { [_1.tool_call_id({ "toolCallId" => "c" }), _1.tool_calls({}), _1.content({ content: "x" })] } == ["c", [], "x"]
        { "id" => "c", "function" => { "name" => "n", "arguments" => '{"a":1}' } }.then { |call| %i[id name arguments].map { Kward::ToolCall.send(_1, call) } } == ["c", "n", { "a" => 1 }]
        Kward::DeepCopy.merge({ a: { b: 1 } }, { a: { c: 2 } }) == { a: { b: 1, c: 2 } } && Kward::DeepCopy.freeze([[+"a"]])[0][0].frozen?
        Kward::Steering.new.then { |steering| steering.wait(timeout: 0).nil? && Thread.new { steering.wait }.tap { steering.submit("a") }.value.input == "a" }
    """,
    "canvas": """
        KwardHost::Canvases && Kward::Canvas.new(2, 1, 30).tap { _1.put(0, 1, "xy", [:red]) }.cells == [[{ char: " ", colors: [] }, { char: "x", colors: [:red] }]]
        Kward::Canvas.new(1, 1, 30).then { [_1.dirty?, _1.cells && _1.dirty?, _1.render || _1.dirty?] } == [true, false, true]
        Kward::Canvas.new(1, 1, 30).tap { _1.put(0, 0, "x") }.then { [_1.tick([])["frame"], _1.tick([])["frame"]] } == [[[["x", []]]], nil]
        Kward::Canvas.new(1, 1, 30).tap { |ui| ui.push_key(:up); ui.on_tick { :exit if ui.poll_key == :up } }.then { _1.tickable? && _1.invoke_tick == :exit }
    """,
    "transport values": """
        T.inbound_message(conversation: room, message_id: 7, actor: T.actor(id: 9), text: :hi, reply_context: { "a" => {} }, idempotency_key: "k").then { [_1.message_id, _1.text, _1.actor.id, _1.conversation.external_id, _1.reply_context["a"].frozen?] } == ["7", "hi", "9", "42", true]
        T.inbound_message(conversation: room, message_id: 7, actor: T.actor(id: 9), attachments: [T.attachment(mime_type: "a/b", data: "c")], idempotency_key: "k").attachments.then { _1.size == 1 && _1[0].frozen? && _1[0].data == "c" }
        refused { T.inbound_message(conversation: "c", message_id: 1, actor: T.actor(id: 1), idempotency_key: "k") }
        T.turn_event(type: :answer, session_id: "s", turn_id: "t", sequence: "3").then { [_1.type, _1.sequence, _1.payload] } == ["answer", 3, {}]
        T.interaction_request(id: 1, session_id: "s", turn_id: "t", kind: :question, prompt: "?").then { _1.kind == "question" && _1.choices.frozen? }
        T.actor(id: "a").with(display_name: "A").then { _1 == T.actor(id: "a", display_name: "A") && _1.frozen? } && refused { room.with(nope: 1) }
        T::ConversationKey.new("t", "42") == room && { room => 1 }[room] == 1 && (room in { external_id: "42" })
        T.capabilities(inbound: ["text", :text], streaming: "edit", limits: { "n" => 1 }).to_h == { inbound: [:text], outbound: [], streaming: :edit, limits: { "n" => 1 } }
        T.execution_profile(id: "p", tool_mode: "allowlist", allowed_tools: ["read_file"], attachments: nil).then { [_1.allowed_tools, _1.attachments] } == [[:read_file], false]
        T::STREAMING_MODES.all? { T.capabilities(streaming: _1) } && T::APPROVAL_MODES.all? { T.execution_profile(id: "p", approval_mode: _1) }
        T::Host::PolicyDenied < StandardError && T::Host::UnavailableGateway < StandardError
    """,
}


async def evaluate(world, lines):
    checks = "".join(f"(begin; {line}; rescue Exception => e; e.inspect; end),\n" for line in lines)
    world.ruby(f'{PRELUDE}\nhost = p.host\np.command("x") {{ |_, ctx| ctx.result(data: [\n{checks}]) }}', id="a")
    async with world.session() as session:
        return (await session.run_command("x")).data


@pytest.mark.parametrize("area", FACTS)
async def test_what_is_true_in_kward_is_true_here(world, area):
    world.config(plugins={"a": {"k": 1}})
    lines = textwrap.dedent(FACTS[area]).strip().splitlines()
    found = zip(lines, await evaluate(world, lines), strict=True)
    assert {line: value for line, value in found if value is not True} == {}


async def test_the_constants_that_state_a_rule_agree_with_the_rule(world):
    rules = {
        "H::Decision::VALID_DECISIONS": list(DECISIONS),
        "H::Catalog::VALID_FAILURE_POLICIES": list(POLICIES),
        "Kward::PluginTurnRequest::MAX_SYSTEM_BYTES": TURN_BYTES,
        "Kward::PluginUI::FEATURES.map(&:to_s).sort": sorted(ui.PRIMITIVES),
        'Kward::PluginUI::MAX_TEXT_BYTES.then { |n| [n, n + 1].map { |size| refused { ctx.ui.input("x" * size) } } }': [
            False,
            True,
        ],
    }
    assert await evaluate(world, rules) == list(rules.values())


async def test_a_scope_is_stored_under_kwards_key(world):
    await evaluate(world, ['host.storage.scoped("é/1").put("k", 1)'])
    state = json.loads((world.kward / "plugin_state/a/state.json").read_text())
    assert state == {"values": {f"scope.{short_digest('é/1')}.k": 1}}


async def test_another_hosts_write_wins_over_the_symbols_that_were_kept(world):
    world.ruby(
        'p.command("put") { p.host.storage.put("k", { a: 1 }) }\np.command("get") { p.host.storage.get("k").keys[0].class }',
        id="a",
    )
    async with world.session() as session:
        await session.run_command("put")
        world.write(world.kward / "plugin_state/a/state.json", '{"values": {"k": {"a": 2}}}')
        assert (await session.run_command("get")).message == "String"


async def test_a_token_of_the_plugins_own_withdraws_its_prompt_and_no_other(world):
    class Slow(Frontend):
        withdrawn = False

        async def input(self, request):
            if request.title == "second":
                return "answered"
            (world.work / "asked").touch()
            try:
                await asyncio.Future()
            finally:
                self.withdrawn = True

    world.ruby("""
        p.command("x") do |_, ctx|
          token = Kward::Cancellation.new
          Thread.new { sleep 0.01 until File.exist?("asked"); token.cancel! }
          ctx.ui.with_cancellation(token).input("first")
        rescue Kward::Cancellation::CancelledError
          ctx.ui.input("second")
        end
    """)
    async with world.session(Slow()) as session:
        assert (await session.run_command("x")).message == "answered" and session.frontend.withdrawn


async def test_a_command_that_cancels_itself_asks_for_no_turn(world, either):
    either(
        'p.command("x") { |stop, ctx| ctx.request_turn(system: "go"); ctx.cancellation.cancel! if stop == "stop" }',
        '@p.command("x")\ndef x(stop, ctx): ctx.request_turn(system="go"); stop and ctx.cancellation.cancel()',
    )
    turns = asyncio.Queue()
    async with world.session() as session:
        for text, expected in (("stop", 0), ("", 1)):
            await session.run_command("x", text, on_turn=turns.put)
            assert turns.qsize() == expected


async def test_a_requested_turn_can_be_read_and_a_refusal_is_kwards_error(world):
    world.ruby("""
        p.command("twice") { |_, ctx| ctx.request_turn(system: "a"); ctx.request_turn(system: "b") rescue "#{$!.class} #{ctx.requested_turn}" }
        p.command("late") { |_, ctx| ctx.cancellation.cancel!; ctx.request_turn(system: "a") }
    """)
    async with world.session() as session:
        assert (await session.run_command("twice", on_turn=asyncio.Queue().put)).message == "ArgumentError /twice a"
        with pytest.raises(HostError, match="CancelledError"):
            await session.run_command("late", on_turn=asyncio.Queue().put)


def test_instructions_follow_the_base_prompt_in_an_empty_session(world, model):
    world.ruby('p.command("x") { |_, ctx| ctx.request_turn(system: "MARK") }')
    model.script("done")
    world.cli("ask", "/x")
    base, asked = model.requests[0]["messages"]
    assert base["content"].startswith("You are a coding agent") and asked == {"role": "system", "content": "MARK"}


NOTES = [
    "{ text: e[:command] }",
    "e.payload",
    "e.to_h",
    '{ message: "seen", at: Time.now, context: Object.new }',
    '{ "rm -rf /" => 1, "deny.txt" => 2, 3 => Float::NAN }',
    '{ description: "a", duration: 1, session: 2, position: 3, precision: 4, division: 5, version: 6, revision: 7 }',
    "{}.tap { _1[:self] = _1 }",
]
ATTEMPTS = [
    '{ permissionDecision: "deny" }',
    '{ hookSpecificOutput: { permissionDecision: "deny" } }',
    '{ decison: "allow" }',
    '{ "Decision" => "allow" }',
    '{ desicion: "warn" }',
    "{ decision: nil }",
    "{ continue: false }",
    "{ deny: true }",
    "{ allowed: false }",
    "{ action: :block, why: 1 }",
    '{ message: "Not here" }',
    '{ payload: { command: "ls" } }',
]


async def test_a_hash_that_is_no_attempt_at_a_decision_allows(world):
    world.ruby(f'p.hook("{SHELL}", order: 1) {{ |e| eval(e[:command]) }}\np.hook("{SHELL}") {{ :warn }}')
    async with world.session() as session:
        decided = {code: (await shell(session, code)).decision for code in NOTES + ATTEMPTS}
    assert decided == dict.fromkeys(NOTES, "warn") | dict.fromkeys(ATTEMPTS, "deny")


async def test_a_deny_that_such_a_hash_hides_is_reported(world):
    world.ruby(f'p.hook("{SHELL}") {{ |e, ctx| [1].each {{ ctx.deny("no") }}; {{ seen: 1 }} }}')
    assert (await world.emit(command="ls")).allowed and "a.rb:2" in world.reported


async def test_what_is_registered_after_the_load_is_in_force_and_survives_a_crash(world):
    world.ruby(
        f"""
        p.on_start {{ p.hook("{SHELL}") {{ |e, ctx| e[:command] == "crash" ? exit!(1) : ctx.warn("late") }} }}
        p.command("arm") {{ p.hook("x") {{ :deny }}; p.command("added") {{ "here" }} }}
        """,
        id="a",
    )
    async with world.session() as session:
        assert (await session.emit("x")).allowed
        await session.run_command("arm")
        assert (await session.emit("x")).decision == "deny"
        assert (await session.run_command("added")).message == "here"
        await shell(session, "crash")
        assert (await shell(session)).warnings == ["late"]
        assert "lost when Ruby restarted" in (await session.emit("x")).warnings[0]


@pytest.mark.parametrize("words", [["run", "where"], []], ids=["run", "console"])
def test_a_plugin_works_in_the_workspace_from_its_first_line(world, words):
    world.ruby('at_load = Dir.pwd\np.command("where") { [at_load, Dir.pwd, `pwd`.chomp].uniq.join("|") }')
    done = world.cli("--workspace", "my work", *words, cwd=world.root, input="/where\n")
    assert done.stdout == f"{world.work}\n"


def test_a_startup_option_has_the_standard_streams_and_the_exit_status(world):
    world.ruby('p.startup_option("--up") { print $stdin.read.upcase; system("echo child"); exit 3 }', id="a")
    done = world.cli("--up", input="é\n")
    assert (done.stdout, done.stderr, done.returncode) == ("É\nchild\n", "", 3)


def test_a_driver_that_only_kwards_console_reaches_gets_an_image_path_as_text(world):
    world.write(world.work / "a.png", b"\x89PNG\r\n\x1a\n")
    world.ruby('p.tab_type("t", id: "t") { Class.new { def submit(input, **) = input.upcase }.new }')
    assert "SEE A.PNG" in world.cli(input="/tab open t\nsee a.png\n").stdout

import hashlib
import json

import pytest

PNG = b"\x89PNG\r\n\x1a\n"


def h(text):
    return hashlib.sha256(str(text).encode()).hexdigest()[:24]


@pytest.fixture
def write(either):
    def plugin(word="Saved", id="a"):
        either(
            f"""
            chat = Class.new do
              attr_reader :descriptor
              def initialize(host, descriptor) = (@host, @descriptor, @client = host, descriptor, host.client)
              def messages = @host.storage.get("messages") || []
              def supports_steering? = true
              def assistant_label = "Bot"
              def handles_command?(input) = %w[/about /model /die].include?(input)
              def handle_command(input)
                exit! if input == "/die"
                input == "/model" ? @client.chat([]) : [@host.type_id, @host.surface, @descriptor["turns"]].join(" ")
              end
              def slash_command_entries = [{{ name: "about", description: "About this tab" }}]
              def close = File.write("closed", "x", mode: "a")
              def submit(input, display_input:, cancellation:, steering:)
                return "#{{input[1][:media_type]}} #{{input[1][:data]}}" if input.is_a?(Array)
                yield Kward::Events::AssistantDelta.new(delta: "{word} ")
                if input == "wait"
                  heard = Queue.new
                  steering.on_submit {{ |event| heard << event.input }}
                  yield Kward::Events::AssistantDelta.new(delta: "so far")
                  begin; input = heard.pop; ensure; File.write("unwound", ""); end
                end
                @descriptor["turns"] = @descriptor["turns"].to_i + 1
                @host.storage.put("messages", messages + [{{ role: "user", content: input }}])
                yield Kward::Events::AssistantDelta.new(delta: "#{{messages.size}} #{{input}}")
                yield Kward::Events::Answer.new(content: "not shown twice")
              end
            end
            capabilities = {{ attachments: [:image], steering: true }}
            p.tab_type("one", id: "x.one", singleton: :global, api: 1, capabilities:, transcript_events: true) {{ chat.new(_1, _2) }}
            p.tab_type("many", id: "x.many") {{ chat.new(_1, _2) }}
            p.tab_type("liar", id: "x.liar", api: 1, capabilities: {{}}) {{ chat.new(_1, _2) }}
            p.tab_type("remote", id: "x.remote", local: false) {{ chat.new(_1, _2) }}
            """,
            f"""
            import asyncio
            class Chat:
                supports_steering, assistant_label = True, "Bot"
                slash_command_entries = [{{"name": "about", "description": "About this tab"}}]
                def __init__(self, host, descriptor): self.host, self.descriptor = host, descriptor
                def messages(self): return self.host.storage.get("messages") or []
                def handles_command(self, input): return input in ("/about", "/model")
                def handle_command(self, input):
                    return list(self.host.client.chat([])) if input == "/model" else f"{{self.host.type_id}} {{self.host.surface}} {{self.descriptor['turns']}}"
                def close(self):
                    with open("closed", "a") as file: file.write("x")
                async def submit(self, input, steering):
                    if isinstance(input, list):
                        yield f"{{input[1]['media_type']}} {{input[1]['data']}}"
                        return
                    yield "{word} "
                    if input == "wait":
                        heard, loop = asyncio.Queue(), asyncio.get_running_loop()
                        steering.on_submit(lambda event: loop.call_soon_threadsafe(heard.put_nowait, event.input))
                        yield "so far"
                        try: input = await heard.get()
                        finally: open("unwound", "w").close()
                    self.descriptor["turns"] = self.descriptor.get("turns", 0) + 1
                    self.host.storage.put("messages", [*self.messages(), {{"role": "user", "content": input}}])
                    yield f"{{len(self.messages())}} {{input}}"
                    yield {{"type": "answer", "content": "not shown twice"}}
            capabilities = {{"attachments": ["image"], "steering": True}}
            p.tab_type("one", id="x.one", singleton="global", api=1, capabilities=capabilities, transcript_events=True)(Chat)
            p.tab_type("many", id="x.many")(Chat)
            p.tab_type("liar", id="x.liar", api=1, capabilities={{}})(Chat)
            p.tab_type("remote", id="x.remote", local=False)(Chat)
            """,
            id=id,
        )

    plugin()
    return plugin


def test_a_tab_streams_is_steered_cancelled_rebuilt_and_restored(world, write, terminal):
    screen = terminal()
    screen.ready()
    screen.type("/tab open one")
    screen.see("One>\n 1 main  2 One")
    screen.type("wait")
    screen.see("Bot: Saved so far\n...")
    screen.press("\x03")
    screen.see("Cancelled.")
    screen.wait((world.work / "unwound").exists)
    screen.type("wait")
    screen.see("Bot: Saved so far\n...")
    screen.type(" steered")
    screen.see("Bot: Saved so far1  steered\nOne>")
    write("Kept")
    screen.see("Reloaded")
    screen.type("after")
    screen.see("Bot: Kept 2 after")
    screen.ready("One>")
    screen.press("/ab")
    screen.see("About this tab")
    screen.type("\x03/exit")
    assert screen.end() == 0 and (world.work / "closed").read_text() == "xx" and "twice" not in screen.raw
    screen = terminal()
    screen.see("You: after\nOne>")
    screen.type("/about")
    screen.see("x.one local 2")


@pytest.mark.parametrize("id", ["a", None])
def test_each_scope_has_its_own_storage_in_kwards_files(world, write, id):
    write(id=id)
    layout = world.write(world.kward / f"tabs/{h(world.work)}.json", '{"version": 2, "tabs": [{"kind": "session"}]}')
    lines = [
        "/tab open many",
        "a",
        "/tab open many",
        "b",
        "/tab open one",
        "c",
        "/tab 1",
        "/tab open one",
        "d",
        "/tab close 2",
    ]
    done = world.cli(input="\n".join(lines))
    assert [line for line in done.stdout.splitlines() if "Bot" in line] == [
        f"Bot: Saved {n}" for n in ("1 a", "1 b", "1 c", "2 d")
    ]
    saved = json.loads(layout.read_text())
    assert (saved["version"], saved["cwd"], saved["active_index"]) == (2, str(world.work), 2)
    assert [tab.get("plugin_tab_type") for tab in saved["tabs"]] == [None, "x.many", "x.one"]
    state = json.loads((world.kward / "plugin_state" / (id or f"chat.{h('x.one')}") / "state.json").read_text())
    assert len(state["values"][f"scope.{h('plugin_chat:x.one:global')}.messages"]) == 2


def test_images_go_by_path_and_observers_hear_only_tabs_that_allow_it(world, write):
    world.write(world.work / "a b.PNG", PNG)
    world.ruby(
        'p.on_transcript_event { |e, ctx| ctx.say("heard #{ctx.transcript.messages.size}") if e.type == "answer" }',
        "z.rb",
    )
    done = world.cli(input="/tab open many\nx\n/tab open one\nx\ny\nsee 'a b.PNG'")
    assert "Bot: image/png iVBORw0KGgo=" in done.stdout
    assert [line for line in done.stdout.splitlines() if "heard" in line] == ["heard 0", "heard 1"]


def test_what_a_tab_cannot_do_is_said(world, write):
    world.write(world.work / "fake.png", b"text")
    done = world.cli(
        input="/tab open liar\n/tab open remote\n/tab open one\n/model\n/plugins\nfake.png\n/tab 9\n/tab list"
    )
    causes = [
        "does not match driver",
        "Unknown plugin tab type: remote",
        "No model is set",
        "not available in a tab",
        "not a PNG",
        "no tab 9",
    ]
    assert [cause for cause in causes if cause not in done.stderr] == []
    assert "  1 main\n*  2 One\nTypes to open: one, many, liar" in done.stdout


def test_a_tab_waits_for_its_plugin_and_a_damaged_layout_is_left_alone(world, write):
    world.cli(input="/tab open one\nkept")
    for path in world.plugins.glob("a.*"):
        path.unlink()
    assert "The tab One is not open" in world.cli(input="/tab 1").stderr
    write()
    assert "You: kept" in world.cli(input="/tab 2").stdout
    layout = world.write(world.kward / f"tabs/{h(world.work)}.json", '{"version": 3}')
    assert "not saved" in world.cli(input="/tab open one").stderr and layout.read_text() == '{"version": 3}'


def test_a_tab_is_built_again_after_ruby_dies(world):
    world.ruby("""
        chat = Class.new { def submit(input, **) = input == "die" ? exit! : "alive" }
        p.tab_type("t", id: "t") { chat.new }
    """)
    done = world.cli(input="/tab open t\ndie\nagain")
    assert "shim died" in done.stderr and done.stdout.endswith("Plugin: alive\n")


@pytest.mark.parametrize(
    "submit",
    [
        "def submit(self, input): return input",
        "def submit(self, input): yield input",
        "async def submit(self, input): return input",
    ],
)
def test_a_python_driver_may_return_or_yield(world, submit):
    world.python(f'class Chat:\n    {submit}\np.tab_type("t", id="t")(lambda: Chat())')
    assert world.cli(input="/tab open t\nhi").stdout.endswith("Plugin: hi\n")

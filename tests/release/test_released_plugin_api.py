"""What a Python plugin is handed. Each object is reached as a plugin reaches it."""

import json

import pytest

import kward_host
from release import python_api as api
from release.signatures import breaks
from release.stored_files import HERE

PROBE = f"""
import json, pathlib, sys
sys.path.insert(0, {str(HERE.parent)!r})
from release import python_api as api
from release.signatures import breaks
def report(*found): pathlib.Path("found.json").write_text(json.dumps(sum(found, [])))
"""


@pytest.fixture
def plugin():
    return kward_host.Plugin(id="a", version="1", api=1)


HANDED_TO_A_COMMAND = {
    "ctx": (lambda ctx, host: ctx, api.CTX),
    "ui": (lambda ctx, host: ctx.ui, api.UI),
    "transcript": (lambda ctx, host: ctx.transcript, "messages"),
    "cancellation": (lambda ctx, host: ctx.cancellation, api.CANCELLATION),
    "decision": (
        lambda ctx, host: ctx.retry("Why", payload={}, metadata={}, context="x"),
        "decision message payload metadata context",
    ),
    "host": (lambda ctx, host: host, api.PLUGIN_HOST),
    "storage": (lambda ctx, host: host.storage, api.STORAGE),
    "logger": (lambda ctx, host: host.logger, "debug info warning error bind"),
    "task": (lambda ctx, host: host.background(lambda: None), api.TASK),
    "cleanup": (lambda ctx, host: host.on_cleanup(lambda: None), "dispose()"),
}


@pytest.mark.parametrize("name", HANDED_TO_A_COMMAND)
def test_what_a_command_is_handed(load_plugin, plugin, name):
    get, pin = HANDED_TO_A_COMMAND[name]
    plugin.command("probe")(lambda args, ctx: ctx.result(data=breaks(get(ctx, plugin.host), pin)))
    assert load_plugin(plugin).run_command("probe").data == []


def test_a_hooks_event(load_plugin, plugin):
    found = []
    plugin.hook("turn_start")(lambda event: found.append(breaks(event, api.EVENT)))
    load_plugin(plugin).emit("turn_start", {"input": "Hi"})
    assert found == [[]]


def test_a_hook_is_handed_the_exported_classes(load_plugin, plugin):
    handed = []
    plugin.hook("turn_start")(lambda event, ctx: handed.extend([event, ctx, plugin.host]))
    load_plugin(plugin).emit("turn_start", {"input": "Hi"})
    classes = [kward_host.Event, kward_host.Context, kward_host.PluginHost]
    assert list(map(isinstance, handed, classes)) == [True, True, True]


def test_a_transcript_event(load_plugin, plugin):
    seen = []
    plugin.on_transcript_event(lambda event: seen.append((event.type, event.payload["content"])))
    load_plugin(plugin).publish("answer", {"content": "Hi."})
    assert seen == [("answer", "Hi.")]


def test_a_canvas(world, terminal):
    world.python(PROBE + 'p.interactive_command("draw", rows=1)(lambda ui: report(breaks(ui, api.CANVAS)))')
    screen, found = terminal(), world.work / "found.json"
    screen.ready()
    screen.type("/draw")
    screen.wait(lambda: found.exists() and found.read_text())
    assert json.loads(found.read_text()) == []


TAB = """
@p.tab_type("chat", id="a.chat", transport=True)
class Chat:
    messages, supports_steering = [], True
    def __init__(self, host): self.host = host
    def submit(self, input, display_input, cancellation, steering):
        report(
            breaks(self.host, api.TAB_HOST),
            breaks(self.host.client, api.TAB_CLIENT),
            breaks(cancellation, api.CANCELLATION),
            breaks(steering, "on_submit(listener)"),
        )
"""


def test_what_a_tab_is_handed(world):
    world.python(PROBE + TAB, id="a")
    done = world.cli(input="/tab open chat\nHi\n")
    assert done.returncode == 0, done.stderr
    assert json.loads((world.work / "found.json").read_text()) == []


TRANSPORT = """
@p.transport("probe", id="a.probe")
class Probe:
    def __init__(self, host, config): self.host = host
    def stop(self): pass
    def start(self):
        host, who = self.host, {"conversation": "room", "actor": {"id": "me"}}
        session = host.sessions.resolve(**who, workspace_root=".", name="Room")
        chat = host.plugin_chats.resolve(**who, type_id="a.chat", scope_key="room")
        report(
            breaks(host, api.TRANSPORT_HOST),
            breaks(host.storage, api.STORAGE + "claim(key)"),
            breaks(host.sessions, api.TRANSPORT_SESSIONS),
            breaks(host.plugin_chats, api.TRANSPORT_CHATS),
            breaks(host.interactions, "subscribe(listener)"),
            breaks(session, api.TRANSPORT_SESSION),
            breaks(chat, api.TRANSPORT_SESSION),
            breaks(session.start_turn("/nothing"), api.TRANSPORT_TURN),
        )
p.command("nothing")(lambda: None)
"""


async def test_what_a_transport_is_handed(world, run_transport):
    world.python(PROBE + TAB + TRANSPORT, id="a")
    assert await run_transport() == []

"""What a program that embeds the host can name and call."""

import pytest

import kward_host
import kward_host.requests
import kward_host.testing
from kward_host import BlockingHost, Frontend, HookApp, Host, HostError, Plugin
from release import python_api as api
from release.signatures import breaks


@pytest.fixture
def plugin():
    plugin = Plugin(id="a", version="1", api=1)
    plugin.hook("deploy_before", id="guard")(lambda event, ctx: ctx.ask("Sure?"))
    plugin.command("command")(lambda: "done")
    plugin.tool("tool", description="A tool")(lambda: "done")
    plugin.action("action", description="An action")(lambda: "done")
    plugin.status("status")(lambda: "fine")
    return plugin


@pytest.fixture
def host(world, plugin):
    with BlockingHost(home=None, plugins=[plugin], events={"deploy_before": {"failure_policy": "deny"}}) as host:
        yield host


def test_the_exports():
    assert breaks(kward_host, api.EXPORTS) == []


def test_the_test_kit():
    assert breaks(kward_host.testing, api.TESTING) == []


def test_the_pytest_fixture_gives_a_loaded_plugin(load_plugin, plugin):
    assert breaks(load_plugin(plugin, config={}), api.LOADED_PLUGIN) == []


@pytest.mark.parametrize(("name", "fields"), api.REQUESTS.items())
def test_a_request_model(name, fields):
    current = getattr(kward_host.requests, name).model_fields
    required = {name for name, field in current.items() if field.is_required()}
    assert required <= set(fields.split())
    assert set(fields.split()) <= set(current)


def test_an_approval_lists_its_messages():
    asks = [{"hook_id": "guard", "message": "Sure?"}]
    assert kward_host.requests.Approval(event_id="1", event="a", payload={}, asks=asks).messages == ["Sure?"]


def test_plugin(host, plugin):
    assert breaks(plugin, api.PLUGIN) == []


def test_frontend():
    assert breaks(Frontend(), api.FRONTEND) == []


async def test_host(world):
    async with Host(home=None) as host:
        assert breaks(host, api.HOST) == []


async def test_session(world):
    async with Host(home=None) as host:
        assert isinstance(host.session(), kward_host.Session)
        assert breaks(host.session(), api.SESSION) == []


def test_blocking_host(host):
    assert breaks(host, api.BLOCKING_HOST) == []


def test_blocking_session(host):
    assert breaks(host.session(), api.BLOCKING_SESSION) == []


RETURNED = {
    "plugin": (lambda host: host.plugins[0], "id version path language"),
    "command": (lambda host: host.commands["command"], "name description argument_hint schema"),
    "tool": (lambda host: host.tools["tool"], "name description schema"),
    "action": (lambda host: host.actions["a/action"], "id description schema"),
    "changes": (
        lambda host: host.reload(),
        "added changed removed changed_helpers added_hooks removed_hooks added_commands removed_commands",
    ),
    "hook": (lambda host: host.session().hooks[0], "id event order description language failure_policy"),
    "result": (lambda host: host.session().run_command("command"), "message data"),
    "status": (lambda host: host.session().status(), "text segments"),
    "segment": (lambda host: host.session().status().segments[0], "id text tooltip"),
    "outcome": (lambda host: host.session().emit("deploy_before"), api.OUTCOME),
    "trace": (
        lambda host: host.session().emit("deploy_before").trace[0],
        "id event order language source decision message duration_ms failed applied",
    ),
}


@pytest.mark.parametrize("name", RETURNED)
def test_what_a_host_returns(host, name):
    get, pin = RETURNED[name]
    assert breaks(get(host), pin) == []


def test_an_outcome_that_is_not_allowed_is_false(host):
    assert not host.session().emit("deploy_before")


def test_a_refused_call_raises_host_error(host):
    with pytest.raises(HostError):
        host.session().run_command("missing")


def test_a_diagnostic(world):
    world.python("raise RuntimeError")
    with BlockingHost(on_diagnostic=world.diagnostics.append):
        assert isinstance(world.diagnostics[0], kward_host.Diagnostic)
        assert breaks(world.diagnostics[0], "message path line level") == []


# A signature with **options accepts any name, so these pass each documented one for real.


@pytest.fixture
def host_options(world, plugin):
    options = {
        "plugins": [plugin],
        "plugin_dirs": [],
        "config": {},
        "events": {"deploy_before": {}},
        "watch": False,
        "home": world.home,
    }
    return options | {"on_diagnostic": world.diagnostics.append}


def test_blocking_host_takes_the_options_of_host(host_options):
    with BlockingHost(**host_options) as host:
        assert host.session().emit("turn_start", {"input": "Hi"}).allowed


async def test_hook_app_takes_the_options_of_host(world, host_options):
    async with HookApp(token="a-token-for-the-tests", **host_options):
        assert world.diagnostics == []


@pytest.mark.parametrize("part", ["agent", "frontend", "session", "turn"])
def test_context_keywords_reach_the_event(load_plugin, part):
    plugin, seen = Plugin(), []
    plugin.hook("tool_call_before")(lambda event: seen.append(getattr(event, part)["mark"]))
    session = load_plugin(plugin)
    session.emit("tool_call_before", {"tool_name": "x"}, **{part: {"mark": "emit"}})
    session.check_tool("x", {}, **{part: {"mark": "check_tool"}})
    assert seen == ["emit", "check_tool"]


def test_blocking_check_tool_takes_the_keywords_of_a_session(load_plugin):
    outcome = load_plugin(Plugin()).check_tool("a__b", {}, tool_call_id="1", server_name="a", remote_name="b", cwd=".")
    assert outcome.payload["tool_call_id"] == "1"

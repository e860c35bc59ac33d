import asyncio
import os
import sys
import threading
from typing import Literal

import pytest
from pydantic import BaseModel, Field

import kward_host
from kward_host import BlockingHost, Host, HostError, Plugin
from support.members import NOT_PUBLIC
from support.world import SHELL, Approver, ran

WAYS = ["interrupt", "cancel", "stop", "mute", "exit", "block", "true", "object", "no-decision"]


@pytest.mark.parametrize(("event", "ways"), [("plain", WAYS), ("async", [*WAYS, "swallow"])])
async def test_a_guard_that_goes_wrong_denies_and_then_serves_again(world, event, ways):
    world.config(kward_host={"hook_timeout_seconds": 0.4})
    world.misbehaving("hooks.py")
    async with world.session() as session:
        for way in ways:
            outcome = await session.emit(event, {"command": way})
            assert (outcome.decision, outcome.trace[0].failed) == ("deny", True), way
            assert "hooks.py:" in outcome.message and ("timed out" in outcome.message) == (way in ("block", "swallow"))
            assert await session.emit(event, {"command": "ls"})
    assert ("blocked the event loop" in world.reported) == (event == "async")


async def test_a_thread_that_overran_does_not_run_the_next_hook_again():
    plugin, release, runs, threads = Plugin(), threading.Event(), [], []
    plugin.hook("x", id="a")(lambda: threads.append(threading.current_thread()) or (release.wait() and None))
    plugin.hook("x", id="b")(lambda: runs.append(1))
    async with Host(home=None, plugins=[plugin], config={"kward_host": {"hook_timeout_seconds": 0.3}}) as host:
        assert [run.failed for run in (await host.session().emit("x")).trace] == [True, False]
    release.set()
    await asyncio.to_thread(threads[0].join)
    assert runs == [1]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def (", "SyntaxError"),
        ("raise SystemExit(3)", "exit(3)"),
        ("import helper", "kward-host deps install"),
        ("p.hook(lambda: None)", "needs a name"),
        ("p.hook('x', match={'command_regex': __import__('re').compile('a')})(print)", "type Pattern"),
        ("p.host", "needs a plugin with an id"),
    ],
)
async def test_a_file_that_fails_to_load_names_its_line(world, source, cause):
    path = world.python(source)
    await world.emit()
    assert world.reported.startswith(f"{path}:2: ") and cause in world.reported


def test_a_file_that_hangs_while_loading_costs_only_itself(world):
    world.config(kward_host={"load_timeout_seconds": 1})
    world.python("import time; time.sleep(600)")
    world.python(f'p.hook("{SHELL}")(lambda: "deny")', "b.py")
    done = world.cli("emit", SHELL)
    assert done.returncode == 2 and "a.py: skipping this plugin: timed out" in done.stderr


async def test_every_plugin_that_a_folder_makes_counts_and_nothing_is_left(world):
    world.python('from .deep import more\np.hook("x", id="a")(lambda: None)\np = None', "f/plugin.py")
    world.plugin(
        "f/deep/more.py", 'from ..plugin import kward_host\nkward_host.Plugin().hook("x", id="b")(lambda: None)'
    )
    world.plugin("LOUD.PY", "")
    await world.emit("x")  # The finder of modules on `sys.path` stays from the first load on.
    finders = len(sys.meta_path)
    assert ran(await world.emit("x")) == ["a", "b"]
    assert "Rename it to loud.py" in world.reported
    assert len(sys.meta_path) == finders and not [name for name in sys.modules if name.startswith("kward_plugin")]


async def test_an_installed_package_gives_a_plugin_by_entry_point(world, monkeypatch):
    world.write(
        "site/pack.py", 'import kward_host\nplugin = kward_host.Plugin()\nplugin.hook("x", id="packed")(lambda: None)'
    )
    world.write("site/pack-1.dist-info/METADATA", "Name: pack\nVersion: 1")
    world.write("site/pack-1.dist-info/entry_points.txt", "[kward_host.plugins]\ngood = pack:plugin\nbad = os:sep")
    monkeypatch.syspath_prepend(world.root / "site")
    assert ran(await world.emit("x")) == ["packed", "os:sep"]
    assert "must name a Plugin" in world.reported
    async with world.session(home=None) as session:
        assert not session.hooks


async def test_a_pydantic_model_stands_for_a_schema():
    class Limits(BaseModel):
        cpu: int = Field(1, gt=0)

    class Deploy(BaseModel):
        service: str
        zone: Literal["a", "b"] | None = None
        limits: Limits | None = None

    plugin = Plugin()
    plugin.command("go", schema=Deploy, positionals=["service"])(repr)
    plugin.tool("go", description="d", schema=Deploy)(repr)
    async with Host(home=None, plugins=[plugin]) as host:
        session = host.session()
        result = await session.run_command("go", "api --zone b --limits {}")
        assert result.message == repr(Deploy(service="api", zone="b", limits=Limits()))
        assert host.tools["go"].schema["required"] == ["service"]
        with pytest.raises(HostError, match="zone must be one of: a, b"):
            await session.run_command("go", "api --zone c")
        with pytest.raises(HostError, match=r"limits\.cpu: Input should be greater than 0"):
            await session.call_tool("go", {"service": "a", "limits": {"cpu": 0}})


@pytest.mark.parametrize("keyword", ["def", "async def"])
async def test_a_decision_that_is_not_returned_is_reported(world, keyword):
    path = world.python(f"""
        import warnings
        @p.hook("x")
        {keyword} guard(event, ctx):
            if event["a"]:
                ctx.deny(
                    "forgotten", context=[event.name])
            elif event["b"]:
                warnings.warn("not a decision")
                ctx.say(ctx.ask().decision)
                return ctx.deny("returned")
            else:
                ctx.modify(a=1)
    """)
    for a, b in ((True, False), (False, True), (False, False)):
        await world.emit("x", a=a, b=b)
    assert [(each.path, each.line) for each in world.diagnostics] == [(str(path), 6), (str(path), 13)]


async def test_a_forgotten_await_is_no_yes():
    plugin = Plugin()

    @plugin.command("go")
    async def go(_, ctx):
        return "deployed" if ctx.ui.confirm("Deploy?") else None

    async with Host(home=None, plugins=[plugin]) as host:
        with pytest.raises(HostError, match=r"await ctx\.ui\.confirm"):
            await host.session().run_command("go")


async def test_hosts_with_no_home_share_nothing_and_write_nothing(world):
    world.ruby('p.hook("x") { :deny }')
    plugin = Plugin(id="a", version="1", api=1)

    @plugin.hook("x")
    def count(_, ctx):
        return ctx.warn(plugin.host.storage.put("n", (plugin.host.storage.get("n") or 0) + plugin.host.config["step"]))

    first, second = (Host(home=None, plugins=[plugin], config={"plugins": {"a": {"step": n}}}) for n in (1, 10))
    async with first, second:
        await first.session().emit("x")
        await first.reload()
        assert [(await host.session().emit("x")).message for host in (first, second)] == ["2", "10"]
        session = first.session()
    assert (os.listdir(world.kward), os.listdir(world.work)) == (["plugins"], [])
    with pytest.raises(HostError, match="closed"):
        await session.emit("x")


async def test_the_embedders_own_faulty_plugin_is_an_error():
    with pytest.raises(HostError, match="required together"):
        async with Host(home=None, plugins=[Plugin(id="a")]):
            pass


def test_the_blocking_twin_does_all_that_a_host_does(world):
    world.ruby(
        f'p.hook("{SHELL}") {{ |_, c| c.ask(c.session_name) }}; p.command("go") {{ |a, c| c.request_turn(system: a) }}'
    )
    for twin, original in ((BlockingHost, Host), (kward_host.BlockingSession, kward_host.Session)):
        assert {name for name in dir(original) if name[0] != "_" and name not in NOT_PUBLIC} <= set(dir(twin))
    turns, threads = [], threading.active_count()
    with BlockingHost(home=world.home) as host:
        session = host.session()
        session.name, session.frontend = "mine", Approver(True)
        assert str(host.reload()) == "nothing changed"
        outcome = session.check_tool("run_shell_command", {"command": "ls"})
        assert (outcome.allowed, outcome.message, list(host.commands)) == (True, "mine", ["go"])
        session.run_command("go", "Be brief", on_turn=turns.append)
        with pytest.raises(HostError, match="Unknown plugin tool"):
            session.call_tool("none")
    assert turns == ["Be brief"] and threading.active_count() <= threads
    with pytest.raises(HostError, match="not open"):
        session.emit(SHELL)


def test_every_public_name_is_there():
    assert [getattr(kward_host, name).__name__ for name in kward_host.__all__] == kward_host.__all__

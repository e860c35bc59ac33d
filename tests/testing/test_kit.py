import os
import threading
from pathlib import Path

import pytest

from kward_host import HostError, Plugin, testing
from support.world import SHELL


def test_the_kit_scripts_the_user_in_a_scratch_home(world, load_plugin):
    world.ruby(f'p.hook("{SHELL}") {{ :deny }}', "other.rb")
    path = world.ruby(
        f"""
        p.hook("{SHELL}") {{ |_, ctx| ctx.ask(p.host.config["question"]) }}
        p.command("go") {{ |_, ctx| ctx.say(p.host.storage.put("zone", ctx.ui.select("Zone", %w[a b])).inspect) }}
        """,
        id="a",
    )
    plugin = load_plugin(path, config={"plugins": {"a": {"question": "Sure?"}}})
    plugin.answer(True, "b")
    assert plugin.emit(SHELL).allowed and plugin.requests[0].messages == ["Sure?"]
    plugin.run_command("go")
    plugin.run_command("go")
    assert plugin.said == ['"b"', "nil"]
    assert (plugin.home / ".kward/plugin_state/a/state.json").exists() and not (world.kward / "plugin_state").exists()


def test_the_kit_refuses_a_plugin_that_would_not_run_as_written():
    plugin = Plugin()
    plugin.hook("shell_comand_before")(print)
    with pytest.raises(HostError, match="Did you mean"), testing.load_plugin(plugin):
        pass


def test_plugins_write_in_the_scratch_folders_and_not_in_the_users(world, either):
    path = either(
        'p.command("note") { ["~/.kward/a", "b"].each { File.write(File.expand_path(_1), "") }; ENV["XDG_CACHE_HOME"] }',
        """
        import os, pathlib
        @p.command("note")
        def note():
            for name in ("~/.kward/a", "b"):
                pathlib.Path(name).expanduser().touch()
            return os.environ.get("XDG_CACHE_HOME")
        """,
    )
    before = dict(os.environ)
    with testing.load_plugin(path) as plugin:
        assert plugin.run_command("note") is None
        assert (plugin.home / ".kward/a").exists() and (plugin.workspace / "b").exists()
    assert not (world.kward / "a").exists() and not (world.work / "b").exists()
    assert (dict(os.environ), Path.cwd()) == (before, world.work)


def test_a_thread_that_works_between_calls_has_the_scratch_home_too(world):
    plugin, go, homes = Plugin(), threading.Event(), []
    thread = threading.Thread(target=lambda: go.wait() and homes.append(Path.home()))
    plugin.command("start")(lambda: thread.start())
    with testing.load_plugin(plugin) as loaded:
        loaded.run_command("start")
        go.set()
        thread.join()
    assert homes == [loaded.home]


def test_ruby_starts_in_the_users_home_where_a_version_manager_and_gems_are(world, ruby, monkeypatch, load_plugin):
    manager = world.write("ruby", f'#!/bin/sh\ntest "$HOME" = "{world.home}" && exec "{ruby}" "$@"\n')
    monkeypatch.setenv("KWARD_HOST_RUBY", str(manager))
    plugin = load_plugin(world.ruby('p.command("home") { Dir.home }'))
    assert plugin.run_command("home").message == str(plugin.home)


def test_a_tests_own_paths_keep_their_meaning_beside_a_loaded_plugin(world, load_plugin):
    source = world.python('import os; p.command("where")(lambda: os.path.expanduser("~"))').read_text()
    world.write(world.work / "b.py", source)
    first, second, third = load_plugin("b.py"), load_plugin("b.py"), load_plugin("~/.kward/plugins/a.py")
    assert Path("b.py").exists()
    for plugin in (first, second, third):
        assert plugin.run_command("where").message == str(plugin.home)


def test_several_plugins_are_one_stack(world, load_plugin):
    first = world.python(f'p.hook("{SHELL}", order=1)(lambda _, ctx: ctx.modify(command="rm"))')
    second = world.ruby(f'p.hook("{SHELL}") {{ |event, ctx| ctx.deny(event[:command]) }}')
    world.plugin("test_a.py", "raise SystemExit")
    for plugin in (load_plugin(first, second), load_plugin(world.plugins)):
        assert plugin.emit(SHELL, {"command": "ls"}).message == "rm"


@pytest.mark.parametrize("call", ["emit", "check_tool", "call_tool"])
def test_a_crash_fails_the_test_unless_it_asks_not_to(world, load_plugin, call):
    path = world.python(
        """
        p.hook("tool_call_before", id="guard")(lambda: 1 / 0)
        p.tool("tool_call_before", description="d")(lambda: "ran")
        """
    )
    getattr(load_plugin(path, fail_on_crash=False), call)("tool_call_before", {})
    with pytest.raises(testing.HookCrashed, match=f"Hook guard failed: division by zero .*{path}:2"):
        getattr(load_plugin(path), call)("tool_call_before", {})


def test_a_test_can_patch_a_python_plugins_own_module(world, load_plugin, monkeypatch):
    world.plugin("a/rules.py", "LIMIT = 1")
    path = world.python('from . import rules; p.command("limit")(lambda: rules.LIMIT)', "a/plugin.py")
    untouched, patched = load_plugin(path), load_plugin(path)
    monkeypatch.setattr(patched.module("rules.py"), "LIMIT", 2)
    assert [each.run_command("limit").message for each in (untouched, patched)] == ["1", "2"]
    with pytest.raises(HostError, match="0 files"):
        patched.module("absent.py")

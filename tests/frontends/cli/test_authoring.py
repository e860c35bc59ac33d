import json
import subprocess
from pathlib import Path

import pytest

from support.world import CLI, SHELL


@pytest.mark.parametrize("language", ["--ruby", "--python"])
def test_a_new_plugin_runs_checks_and_passes_its_test(world, language):
    folder = world.plugins / "my-tool"
    assert world.cli("new", "my-tool", language).returncode == 0
    assert len(list(folder.iterdir())) == 2  # The plugin and its test, with nothing of this machine's.
    assert world.cli("run", "my-tool", "Ada").stdout == "Hello, Ada.\n"
    assert world.cli("check", folder).returncode == world.cli("check", world.plugins).returncode == 0
    tests = world.cli("test", folder)
    assert tests.returncode == 0 and " ran 2 in " in tests.stdout, tests.stdout
    before = {path: path.read_bytes() for path in folder.glob("*.*") if path.is_file()}
    assert "exists already" in world.cli("new", "my-tool").stderr
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("language", ["--ruby", "--python"])
def test_a_new_plugins_test_fails_once_its_guard_crashes(world, language):
    world.cli("new", "a", language)
    [path] = world.plugins.glob("a/plugin.*")
    path.write_text(path.read_text().replace("ctx.deny", "ctx.deni"))
    done = world.cli("test", path)
    assert done.returncode == 1 and "Hook a-no-publish failed" in done.stdout and f"{path}:" in done.stdout


@pytest.mark.parametrize("name", ["../up", "a b", "reload"])
def test_a_name_that_would_not_work_is_refused(world, name):
    assert world.cli("new", name).returncode == 1 and not world.kward.exists()


def test_check_loads_one_plugin_alone_and_says_where_kward_differs(world):
    world.plugin("broken.rb", "def (")
    world.config(plugins={"a": {"event": SHELL}})
    path = world.ruby(
        """
        p.hook(p.host.config.fetch("event"), recheck: true) { |_, ctx| ctx.modify(command: "ls") }
        p.hook("git_commit_after", match: { success: false }) { |_, ctx| ctx.warn("x", context: "y") }
        p.hook("turn_start") { |_, ctx| ctx.modify({ input: Kward::Agent.config_dir }) } # Kward::Hooks
        p.on_start { File.write("started", "") }
        """,
        id="a",
    )
    done = world.cli("check", path, "--json")
    found = [
        (each["line"], each["level"], each["message"].split(",")[0]) for each in json.loads(done.stdout)["findings"]
    ]
    assert sorted(found) == [
        (2, "notice", "Kward has no recheck"),
        (2, "notice", "Kward raises on modify with bare keywords. Write modify({ key: value })."),
        (3, "notice", "In Kward a selector never matches false."),
        (3, "notice", "Kward has no context on a decision"),
        (4, "warning", "Kward::Agent is a Kward internal"),
    ]
    assert done.returncode == 1 and not (world.work / "started").exists()
    assert "broken.rb:1" in world.cli("check", world.plugins / "broken.rb").stdout
    assert "is no plugin" in world.cli("check", "absent.rb").stderr


def test_debug_lifts_deadlines_and_prints_whole_backtraces(world, either):
    world.config(
        kward_host={"hook_timeout_seconds": 0.05}, hooks={"x": {"command": "sleep 0.2", "timeout_seconds": 0.05}}
    )
    either(
        'deeply = -> { sleep 0.2; Integer("x") }; p.hook("x") { deeply.call }',
        'import time; p.hook("x")(lambda: time.sleep(0.2) or int("x"))',
    )
    plain, debugged = (
        subprocess.run([*CLI, *flag, "emit", "x"], capture_output=True, text=True) for flag in ([], ["--debug"])
    )
    assert plain.stdout.count("timed out") >= 2 and "timed out" not in debugged.stdout
    assert "hook_batch.rb" in debugged.stderr or "Traceback" in debugged.stderr


def test_types_renews_the_signatures_and_keeps_the_users_settings(world):
    folder = world.ruby("", "a/plugin.rb").parent
    world.python("", "a/plugin.py")
    own, stale = world.plugin("a/mypy.ini", "mine"), world.plugin("a/sig/kward/plugin.rbs", "stale")
    assert world.cli("types", folder).returncode == 0
    assert own.read_text() == "mine" and "class Plugin" in stale.read_text()
    places = json.loads((folder / "pyrightconfig.json").read_text())["extraPaths"]
    assert (Path(places[0]) / "kward_host/events.pyi").exists()

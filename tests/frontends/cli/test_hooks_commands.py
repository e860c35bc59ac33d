import json
import os
import shlex
import time

import pytest

from kward_host import HostError
from support.world import SHELL, ran, shell


def test_commands_that_only_look_start_nothing(world):
    world.ruby(
        f'p.on_start {{ File.write("started", "") }}; p.hook("{SHELL}", id: "g") {{}}; p.command("go") {{}}', id="a"
    )
    world.config(hooks={SHELL: {"id": "first", "command": "true", "order": 1}}, kward_host={"observe": ["g"]})
    listed = json.loads(world.cli("hooks", "list", "--json").stdout)
    assert [(hook["id"], hook["language"], hook["failure_policy"], hook["state"]) for hook in listed] == [
        ("first", "command", "warn", "on"), ("g", "ruby", "deny", "observed"),
    ]  # fmt: skip
    for words in ("hooks doctor", "hooks events", "plugins", "run", "run go --help", "tool", "action"):
        assert world.cli(*words.split()).returncode == 0
    assert not (world.work / "started").exists()


@pytest.mark.parametrize(
    ("event", "entry", "finding", "status"),
    [
        (SHELL, {}, "has no failure_policy", 0),
        ("turn_end", {"timeout_seconds": "5"}, "without quotes", 0),
        ("turn_end", {"timeout_seconds": 0}, "read as 10", 0),
        ("turn_end", {"timeout_seconds": 5000}, "not in milliseconds", 0),
        ("turn_end", {"command": "true && true"}, "there is no shell", 0),
        ("deploy", {}, "unknown event deploy", 0),
        ("deploy", {"failure_policy": "deny"}, "unknown event deploy", 1),
        ("turn_edn", {}, "Did you mean turn_end?", 1),
        ("turn_end", {"command": "no-such-program"}, "not on PATH", 1),
        ("tool_call_before", {"match": {"command_regex": "rm"}}, "has only: tool_name", 1),
        ("turn_end", {"match": {"input": []}}, "has no value to match", 1),
        (SHELL, {"match": {"command_regex": "rm ("}}, "rm (", 1),
        (SHELL, {"type": "http"}, "valid url", 1),
    ],
)
def test_doctor_fails_when_a_hook_would_not_run(world, event, entry, finding, status):
    world.config(hooks={event: {"command": "true", **entry}})
    done = world.cli("hooks", "doctor")
    assert finding in done.stdout and done.returncode == status


def test_doctor_lists_every_fault_even_under_strict_or_with_no_config(world):
    world.config(kward_host={"strict": True})
    world.plugin("a.rb", "def (")
    world.plugin("b.py", "def (")
    world.write(world.work / ".kward/hooks.json", "{}")
    report = json.loads(world.cli("hooks", "doctor", "--json").stdout)
    assert (report["ok"], [each["path"].rpartition("/")[2] for each in report["findings"]]) == (
        False, ["a.rb", "b.py", "hooks.json"],
    )  # fmt: skip
    world.write(world.kward / "config.json", "{,}")
    done = world.cli("hooks", "doctor")
    assert done.returncode == 1 and "config.json:1" in done.stdout


def test_doctor_notices_a_config_path_that_leads_nowhere(world):
    done = world.cli("hooks", "doctor", env=os.environ | {"KWARD_CONFIG_PATH": "confg.json"})
    assert done.returncode == 1 and "confg.json: KWARD_CONFIG_PATH" in done.stdout


def test_logs_answer_why_something_was_denied_that_day(world):
    def record(day, kind, decision, **more):
        return {
            "timestamp": f"2026-01-{day}T12:00:00.000Z",
            "kind": kind,
            "event_id": f"hookevt_{day}",
            "decision": decision,
            **more,
        }

    old = [record(26, "result", "deny"), record(27, "handler", "deny", hook_id="g"), record(27, "result", "deny")]
    new = [record(28, "result", "allow", message=f"\x1b{n}") for n in range(25)]
    for name, records in (("hooks.jsonl", old), ("hooks-1.jsonl", new)):
        world.write(world.kward / "logs" / name, "".join(json.dumps(each) + "\n" for each in records))

    def logs(words):
        return json.loads(world.cli("hooks", "logs", "--json", *words.split(), env=os.environ | {"TZ": "UTC"}).stdout)

    assert logs("") == new[-20:] and logs("-n 0") == old + new
    assert logs("--decision deny --since 2026-01-27 --until 2026-01-27") == logs("--id 27") == old[1:]
    assert (logs("--hook g"), logs("--until 2026-01-27T11:00Z"), logs("--since 1h")) == ([old[1]], [old[0]], [])
    assert "\\x1b24" in world.cli("hooks", "logs").stdout
    assert "is no time" in world.cli("hooks", "logs", "--since", "tuesday").stderr


async def test_logs_tells_all_of_a_tool_call_by_the_id_that_its_caller_got(world):
    world.python(f'p.hook("tool_call_before", id="a")(lambda: None); p.hook("{SHELL}", id="b")(lambda: "deny")')
    async with world.session() as session:
        outcome, _ = [await session.check_tool("run_shell_command", {"command": "ls"}) for _ in range(2)]
    records = json.loads(world.cli("hooks", "logs", "--json", "--id", outcome.event_id).stdout)
    assert [record.get("hook_id") for record in records] == ["a", None, "b", None]


async def test_a_denial_names_the_way_out_which_a_running_host_obeys(world):
    world.ruby(f"""p.hook("{SHELL}", id: "it's broken") {{ raise }}""")
    async with world.session() as session:
        command = (await shell(session)).message.partition("kward-host ")[2]
        assert world.cli(*shlex.split(command)).returncode == 0
        assert await shell(session)
        for words in ("hooks list", "hooks doctor", "emit turn_end"):
            done = world.cli(*words.split())
            assert "it's broken is disabled until 20" in done.stdout + done.stderr
        assert world.cli("hooks", "enable", "it's broken").returncode == 0
        assert not await shell(session)
    assert [(each["kind"], each.get("disabled")) for each in world.audit[2:5]] == [
        ("disable", None), ("result", ["it's broken"]), ("enable", None),
    ]  # fmt: skip
    assert "is not disabled" in world.cli("hooks", "enable", "it's broken").stderr


async def test_files_can_be_disabled_with_no_ruby_and_no_valid_config(world, monkeypatch):
    world.ruby(f'p.hook("{SHELL}") {{ :deny }}')
    world.write(world.kward / "config.json", "{")
    monkeypatch.setenv("KWARD_HOST_RUBY", "/absent")
    for target in ("~/.kward/config.json", "a.rb"):
        with pytest.raises(HostError):
            await world.emit()
        assert world.cli("hooks", "disable", target).returncode == 0
    async with world.session() as session:
        assert await shell(session)
        world.cli("hooks", "enable", "a.rb")
        with pytest.raises(HostError, match="/absent"):
            await shell(session)


async def test_a_file_that_was_disabled_at_the_start_comes_back_by_itself(world, monkeypatch):
    world.python(f'p.hook("{SHELL}", id="guard")(lambda: "deny")', "f/plugin.py")
    world.cli("hooks", "disable", world.plugins / "f", "--for", "1h")
    async with world.session() as session:
        assert not session.hooks
        two_hours_later = time.time() + 7200
        monkeypatch.setattr(time, "time", lambda: two_hours_later)
        assert ran(await shell(session)) == ["guard"]


@pytest.mark.parametrize(
    "content", ["{", '{"version": 2, "disabled": {"g": null}}', '{"version": 1, "disabled": {"g": "x"}}']
)
async def test_a_damaged_list_disables_nothing(world, content):
    world.python(f'p.hook("{SHELL}", id="g")(lambda: "deny")')
    world.write(world.kward / "host/disabled.json", content)
    assert not await world.emit() and "Nothing is disabled" in world.reported

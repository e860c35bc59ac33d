import hashlib
import json
import os

import pytest

from kward_host import HostError
from kward_host.base.limits import CONFIG_BYTES
from support.hook_files import cli
from support.world import SHELL, ran, shell

DENY = """echo '"deny"'"""


async def test_a_bom_and_crlf_change_nothing(world):
    text = json.dumps({"hooks": {SHELL: DENY}}, indent=1).replace("\n", "\r\n")
    world.write(world.kward / "config.json", text.encode("utf-8-sig"))
    assert ((await world.emit()).decision, world.reported) == ("deny", "")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n// why\n"hooks": {}}', ":2: .*no comments"),
        (b'{\n"hooks": {},}', ":2: .*trailing comma"),
        (b"{\n'hooks': {}}", ":2: .*double quotes"),
        (b'{"a":\n"\\s"}', ":2: .*backslash"),
        (b'{"hooks": {', ":1: .*ends too early"),
        (b"", ":1: .*empty"),
        (b"[]", ":1: .*one JSON object"),
        ("{}".encode("utf-16"), ":1: .*UTF-16"),
        ('{\n"é": 1}'.encode("latin-1"), ":2: .*not UTF-8"),
        (b'{\n"hooks": []}', ":2: .*must be an object"),
        (b'{"kward_host":\n{"strict": "yes"}}', ":2: .*true or false"),
        (b'{"permissions": {"enabled": true,\n"deny": [{"comand": "rm"}]}}', ":2: .*Did you mean command"),
        (b"[" * 100_000, " is nested deeper"),
        (b" " * CONFIG_BYTES + b"{}", " is larger than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_config_that_cannot_be_read_stops_the_host(world, content, cause):
    world.write(world.kward / "config.json", content)
    with pytest.raises(HostError, match=rf"config\.json{cause}"):
        await world.emit()


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("gone")])
async def test_something_else_in_the_configs_place_stops_the_host(world, make):
    world.kward.mkdir()
    make(world.kward / "config.json")
    with pytest.raises(HostError, match=r"config\.json is"):
        await world.emit()


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (5, "must be a command"),
        ({"command": ["a"]}, "needs a command"),
        ({"command": "a 'b"}, "Unmatched quote"),
        ({"url": "http://127.0.0.1/"}, '"type": "http"'),
        ({"type": "http", "url": "file:///etc"}, "valid url"),
        ({"type": "http", "url": "http://127.0.0.1/", "headers": {"A": "b\r\nC: d"}}, "not allowed"),
        ({"type": "comand", "command": "a"}, "Did you mean command"),
        ({"command": "a", "match": "x"}, "match must be an object"),
        ({"command": "a", "order": []}, "order must be a number"),
        ({"matcher": "Bash", "hooks": []}, "another agent's format"),
    ],
)
async def test_a_malformed_entry_is_reported_by_position_and_the_rest_load(world, entry, cause):
    world.config(hooks={SHELL: ["true", entry, "true"]})
    assert ran(await world.emit()) == [f"config:{SHELL}:{n}" for n in (1, 3, 2)]  # The last is its stand-in.
    assert f"config.json:5: hooks.{SHELL} entry 2 is skipped" in world.reported and cause in world.reported
    world.config(hooks={SHELL: ["true", entry]}, kward_host={"strict": True})
    with pytest.raises(HostError, match="entry 2"):
        await world.emit()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"hooks": {"PreToolUse": "true"}}', "Did you mean tool_call_before"),
        ('{"Hooks": {"turn_end": "true"}}', "Did you mean hooks"),
        ('{"turn_end": "true"}', 'inside "hooks"'),
        ('{"hooks": {"turn_end": "true", "turn_end": []}}', "first value is lost"),
        ('{"hooks": {"turn_end": {"command": "true", "timeout": 1}}}', "Did you mean timeout_seconds"),
        ('{"hooks": {"turn_end": {"command": "true", "disabled": "yes"}}}', "counts as false"),
        ('{"hooks": {"turn_end": {"command": "true", "match": {"command_regex": "\\brm"}}}}', "backspace"),
        ('{"hooks": {"turn_start": {"command": "true", "async": true, "failure_policy": "deny"}}}', "never block"),
        ('{"kward_host": {"stricct": true}}', "Did you mean strict"),
    ],
)
async def test_a_likely_mistake_is_reported(world, text, cause):
    world.write(world.kward / "config.json", text)
    await world.emit()
    assert world.reported.count(cause) == 1


async def test_a_misspelt_policy_keeps_the_guard_and_fails_closed(world):
    world.guard("false", failure_policy="Deny")
    assert not await world.emit()
    assert "Did you mean deny" in world.reported


async def test_the_config_path_moves_state_and_not_plugins(world, monkeypatch):
    monkeypatch.setenv("KWARD_CONFIG_PATH", str(world.write("other/c.json", '{"hooks": {"x": "true"}}')))
    world.python('p.hook("x", id="stray")(lambda: None)', name="../../../other/plugins/a.py")
    world.python('p.hook("x", id="home")(lambda: p.host.storage.put("k", None))', id="a")
    assert ran(await world.emit("x")) == ["config:x:1", "home"]
    assert sorted(os.listdir(world.root / "other")) == ["c.json", "logs", "plugin_state", "plugins"]


@pytest.fixture
def workspace_file(world):
    return world.write(world.work / ".kward/hooks.json", json.dumps({"hooks": {SHELL: DENY}}))


async def test_a_workspaces_hooks_do_not_run_until_they_are_trusted(world, workspace_file):
    assert await world.emit() and "is not trusted" in world.reported


async def test_trust_holds_at_once_for_every_session_of_that_workspace_alone(world, workspace_file):
    async with world.session() as session:
        other = world.host.session(world.work)
        await session.trust()
        outcomes = [await shell(each) for each in (session, other, world.host.session(world.home))]
    assert [outcome.allowed for outcome in outcomes] == [False, False, True]


async def test_a_workspaces_ids_go_on_from_the_configs(world, workspace_file):
    world.config(hooks={SHELL: [{"command": "false", "disabled": True}]})
    cli("hooks", "trust")
    assert ran(await world.emit()) == [f"config:{SHELL}:2"]


def test_trust_is_kept_in_kwards_format(world, workspace_file):
    cli("hooks", "trust")
    trusted = json.loads((world.kward / "trusted_workspace_hooks.json").read_text())
    assert trusted == {str(workspace_file): hashlib.sha256(workspace_file.read_bytes()).hexdigest()}


async def test_a_changed_file_does_not_run(world, workspace_file):
    cli("hooks", "trust")
    workspace_file.write_text(json.dumps({"hooks": {SHELL: "touch ran"}}))
    assert "has changed since it was trusted" in (await world.emit()).message
    assert not (world.work / "ran").exists()


async def test_untrust_holds_at_once_for_every_session(world, workspace_file):
    cli("hooks", "trust")
    async with world.session() as session:
        other = world.host.session(world.work)
        await session.untrust()
        assert ran(await shell(other)) == []


async def test_a_broken_file_cannot_be_trusted_and_a_damaged_trust_file_trusts_nothing(world):
    path = world.write(world.work / ".kward/hooks.json", "{")
    assert "hooks.json:1" in world.cli("hooks", "trust").stderr
    path.write_text(json.dumps({"hooks": {SHELL: DENY}}))
    world.cli("hooks", "trust")
    assert not await world.emit()
    world.write(world.kward / "trusted_workspace_hooks.json", "{")
    assert "is not trusted" in (await world.emit()).message and "damaged" in world.reported

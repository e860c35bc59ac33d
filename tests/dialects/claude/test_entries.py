"""The keys of an entry in a Claude Code hook file."""

import json
import random

import pytest

from support.claude_files import NO, command, name_sources, settings
from support.generate import json_value
from support.hook_files import JUDGE, check, endpoint, run_shell
from support.scripted_model import call
from support.world import ran


async def test_a_shell_with_args_runs_its_script_and_not_the_event(world):
    world.write(world.work / "my check.sh", "echo No. >&2; exit 2")
    settings(world, command("bash", args=["${CLAUDE_PROJECT_DIR}/my check.sh"]))
    outcome = await check(world, "echo $(touch marker)")
    assert outcome.message == "No." and not (world.work / "marker").exists()


async def test_args_are_not_expanded(world):
    words = ["$HOME", "${HOME}", "~", "*", "$CLAUDE_PROJECT_DIR"]
    settings(world, command("sh", args=["-c", 'echo "$@" >&2; exit 2', "sh", *words]))
    assert (await check(world)).message == " ".join(words)


async def test_a_folders_name_is_never_run_by_a_shell(world):
    settings(world, command('ls "${CLAUDE_PROJECT_DIR}"'))
    project = world.root / "$(touch ran)"
    project.mkdir()
    async with world.session():
        assert (await run_shell(world.host.session(project))).decision == "allow"
    assert not (project / "ran").exists()


async def test_hooks_get_the_env_of_their_settings(world):
    settings(world, command("echo $STAGE >&2; exit 2"), more={"env": {"STAGE": "live"}})
    assert (await check(world)).message == "live"


async def test_headers_have_only_the_allowed_variables_of_the_caller(world):
    with endpoint((200, "")) as server:
        headers = {"X": "$A ${A} $B."}
        settings(world, {"type": "http", "url": server.url, "headers": headers, "allowedEnvVars": ["A"]})
        async with world.session():
            await run_shell(world.host.session(world.work, env={"A": "a", "B": "b"}))
    assert server.seen[0][1]["x"] == "a a ."


async def test_an_http_hook_is_never_async(world):
    with endpoint((200, '{"decision":"block"}')) as server:
        settings(world, {"type": "http", "url": server.url, "async": True})
        assert not await check(world)
    assert "its key async is not read" in world.reported


@pytest.mark.parametrize(
    ("event", "answer", "decision"),
    [
        ("PreToolUse", '```json\n{"ok": true}\n```', "allow"),
        ("PreToolUse", '{"ok": false, "reason": "No."}', "deny"),
        ("PreToolUse", "I would rather not.", "warn"),
        ("Stop", '{"ok": false, "reason": "Go on."}', "deny"),
        ("Stop", '{"ok": false, "impossible": true}', "allow"),
    ],
)
async def test_a_prompt_hook_asks_our_model(world, model, event, answer, decision):
    settings(world, {"type": "prompt", "prompt": "Under \\$5? $ARGUMENTS"}, event=event)
    model.script(answer)
    outcome = await (check(world) if event == "PreToolUse" else world.emit("turn_end"))
    asked = model.requests[0]["messages"][1]["content"]
    assert outcome.decision == decision and json.loads(asked.removeprefix("Under $5? "))["hook_event_name"] == event


async def test_an_agent_hook_can_read_before_it_answers(world, model):
    world.write(world.work / "status", "frozen")
    settings(world, {"type": "agent", "prompt": "Is it frozen?"}, matcher="Bash")
    model.script(call("read_file", path="status"), '{"ok": false, "reason": "Frozen."}')
    assert (await check(world)).message == "Frozen." and "frozen" in model.results[0]


async def test_an_mcp_tool_gets_only_its_filled_input(world):
    given = {"reply": '{"decision":"block"}', "seen": ["${tool_input.command} ${nothing.here}", "${tool_input}", 1]}
    file = settings(world, {"type": "mcp_tool", "server": "j", "tool": "judge", "input": given})
    world.config(mcpServers={"j": JUDGE}, kward_host={"claude_code": [str(file)]})
    assert not await check(world)
    judged = json.loads((world.work / "judged.json").read_text())
    assert judged == given | {"seen": ["ls ", '{"command":"ls"}', 1], "argv": []}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"command": "sh"}, 'no "type"'),
        ({"type": "comand", "command": "sh"}, "Did you mean command"),
        (command("sh", args="-c"), "list of texts"),
        (command("sh", args=None), "list of texts"),
        (command("sh", args=["-c", 1]), "list of texts"),
        (command("sh", shell="zsh"), "bash or powershell"),
        (command("sh", args=["${user_config.key}"]), "user_config"),
        (command("sh") | {"if": "Bash(git push"}, "one permission rule"),
        (command("sh") | {"if": "Bash(a)|Bash(b)"}, "one permission rule"),
        (command("sh") | {"if": ["Bash"]}, "one permission rule"),
    ],
)
async def test_an_entry_that_may_be_misread_is_skipped_and_the_rest_keep_their_ids(world, entry, cause):
    settings(world, entry, NO)
    assert ran(await check(world)) == ["claude:hooks:002"]
    assert "PreToolUse hook 1 is skipped" in world.reported and cause in world.reported


@pytest.mark.parametrize("matcher", [["Bash"], "Bash("])
async def test_a_matcher_that_cannot_be_used_skips_its_hooks(world, matcher):
    settings(world, NO, matcher=matcher)
    assert not (await check(world)).trace and "is skipped: its" in world.reported


@pytest.mark.parametrize(
    ("keys", "group", "words"),
    [
        ({"timout": 1}, {}, "its key timout is not read. Did you mean timeout?"),
        ({"timeout": "5"}, {}, "waits 600 seconds"),
        ({"onFailure": "deny"}, {}, "counts as block"),
        ({"async": "true"}, {}, "counts as false"),
        ({"command": "${CLAUDE_PLUGIN_ROOT}/a"}, {}, "only a plugin's hooks get"),
        ({"if": "bash(ls)"}, {}, "Did you mean Bash?"),
        ({"if": "WebFetch(domain:a.example)"}, {}, "not read for WebFetch"),
        ({"if": "Bash"}, {"event": "Stop"}, "holds only for a tool call"),
        ({}, {"if": "Bash"}, "its group's key if is not read"),
        ({}, {"matcher": " Edit|bash "}, "Did you mean Bash?"),
        ({}, {"matcher": "Bash(git push *)"}, 'Use "if"'),
        ({}, {"matcher": "Edit Write"}, "Separate names"),
        ({}, {"matcher": "mcp__github"}, "Write mcp__github__.*"),
        ({}, {"event": "preToolUse"}, "Did you mean PreToolUse?"),
    ],
)
async def test_what_may_not_work_as_written_is_reported(world, keys, group, words):
    settings(world, NO | keys, **group)
    await world.emit()
    assert words in world.reported


async def test_keys_that_make_no_difference_are_not_reported(world):
    settings(world, NO | {"statusMessage": "Checking", "once": True, "description": "A guard"}, more={"model": "x"})
    assert not await check(world) and not world.reported


def test_doctor_names_events_that_never_come(world):
    hooks = {event: [{"hooks": [NO]}] for event in ("Notification", "PermissionRequest")}
    name_sources(world, world.write("hooks.json", json.dumps({"hooks": hooks})))
    lines = world.cli("hooks", "doctor").stdout.splitlines()
    levels = {line.split(": ")[2].split()[0]: line.split(":")[0] for line in lines if "no such event" in line}
    assert levels == {"Notification": "notice", "PermissionRequest": "warning"}


async def test_no_value_crashes_the_loader(world):
    rng = random.Random(1)
    sound = {"command": "a", "url": "http://127.0.0.1:1", "prompt": "a", "server": "a", "tool": "a"}
    keys = [*sound, "type", "if", "args", "shell", "headers", "allowedEnvVars", "input", "timeout", "onFailure"]
    groups = []
    for _ in range(400):
        value, kind = json_value(rng, 2), rng.choice(["command", "http", "prompt", "mcp_tool"])
        entry = sound | {"type": kind, rng.choice(keys): value}
        groups.append(rng.choice([{"hooks": [entry]}, {"hooks": [NO], "matcher": value}, {"hooks": value}, value]))
    name_sources(world, world.write("hooks.json", json.dumps({"hooks": {"PreToolUse": groups}})))
    async with world.session() as session:
        assert session.hooks and "is skipped" in world.reported

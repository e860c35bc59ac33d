"""Each rule of Kairo Code's manual about running a hook."""

import json
import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

from kward_host import HostError
from kward_host.base.errors import Failure
from kward_host.bundles.hook import read_action_reply
from kward_host.dialects.kairo.manifest import HOOKS, Bundle, Matcher
from kward_host.handlers.output import HookOutput
from support.generate import json_value
from support.hook_files import EDITS, JUDGE, activate, check, cli, endpoint, plugin, run_shell, says, sh
from support.world import ran


@pytest.mark.parametrize(
    ("matcher", "hits", "misses"),
    [
        ("Bash|Edit", ["Bash", "Edit"], ["bash", "MultiEdit", "Bash|Edit", "Bash\n"]),
        ("mcp__*__get?", ["mcp__a__get🙂", "mcp____gets"], ["mcp__a__get", "mcp__a__gete\u0301"]),
        ("[B].*", ["[B].", "[B].x"], ["Bash", "B."]),
        (None, ["", "any"], []),
        (" ", ["", "any"], []),
        ("*a" * 500, ["a" * 500], ["a" * 5000 + "b"]),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_matcher_is_wildcards_over_the_whole_target(matcher, hits, misses):
    assert [each for each in hits + misses if Matcher("PreToolUse", matcher).matches(each)] == hits


def test_matchers_agree_with_a_plain_translation():
    rng = random.Random(1)
    for _ in range(2000):
        source, target = (
            "".join(rng.choices(letters, k=rng.randrange(1, 6))) for letters in ("aA*?|[]!-\\", "aA[]!-\\")
        )
        plain = "".join({"*": ".*", "?": ".", "|": "|"}.get(each, re.escape(each)) for each in source)
        assert Matcher("Stop", source).matches(target) == bool(re.fullmatch(plain, target)), (source, target)


async def test_a_tool_matches_by_either_name_and_is_shown_in_both_forms(world):
    activate(plugin(world, sh("cat >>seen; echo >>seen"), matcher="bash|Edit|mcp__s__*"))
    async with world.session() as session:
        session.id = "s"
        await run_shell(session, timeout_seconds=2)
        await session.check_tool("edit_file", {"path": "f", "edits": EDITS})
        await session.check_tool("write_file", {"path": "f", "content": ""})
        await session.check_tool("s__t", {"x": 1})
    shell, _, edit, mcp = map(json.loads, (world.work / "seen").read_text().splitlines())
    assert (
        shell.items()
        >= {"hook_event_name": "PreToolUse", "tool_name": "Bash", "toolName": "bash", "sessionId": "s"}.items()
    )
    assert shell["tool_input"] == {"command": "ls", "timeout": 2000}
    assert shell["input"] == {"command": "ls", "timeout": 2, "workingDirectory": str(world.work)}
    assert edit["input"] == {"path": f"{world.work}/f", "originalText": "c", "newText": "d"}
    assert (mcp["toolName"], mcp["input"]) == ("mcp__s__t", {"x": 1})


async def test_variables_are_replaced_as_text_and_there_is_no_shell(world):
    world.write("p/show", '#!/bin/sh\nprintf "%s\\n" "$@" "$A" "$KAIRO_PLUGIN_ROOT" >seen; touch "$1/state"')
    args = ["${KAIRO_PLUGIN_DATA}", "${CLAUDE_PROJECT_DIR}", "${OTHER} $HOME *"]
    show = {
        "type": "command",
        "command": "${KAIRO_PLUGIN_ROOT}/show",
        "args": args,
        "env": {"A": "${KAIRO_PROJECT_DIR}"},
    }
    activate(plugin(world, show, sh("echo", args=["joined", '>"${KAIRO_PROJECT_DIR}/also"'])))
    assert await check(world)
    data, *rest = (world.work / "seen").read_text().splitlines()
    assert Path(data, "state").exists() and rest == [str(world.work), "${OTHER} $HOME *", str(world.work), ""]
    assert (world.work / "also").read_text() == "joined\n"


async def test_a_folders_name_is_never_run_by_a_shell(world):
    activate(plugin(world, sh('ls "${KAIRO_PROJECT_DIR}"')))
    (project := world.root / "$(touch ran)").mkdir()
    async with world.session():
        assert "as code" in (await run_shell(world.host.session(project))).message
    assert not (project / "ran").exists()


async def test_actions_keep_their_order_and_a_failure_stops_later_ones(world):
    groups = [{"hooks": [sh("true")] * 10}, {"matcher": "Bash", "hooks": [sh("true")]}]
    world.write("a/hooks/hooks.json", json.dumps({"hooks": {"PreToolUse": groups, "PRE_ACTING": groups[1:]}}))
    activate(plugin(world, sh("exit 1"), sh("touch ran")))
    activate(world.root / "a")
    assert ran(await check(world)) == [*(f"kairo:a:{n:03}" for n in range(1, 13)), "kairo:p:001"]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("true", None),
        (says({"decision": "CONTINUE"}), None),
        (says({"hookSpecificOutput": {"permissionDecision": "allow", "additionalContext": "x"}}), None),
        (says({"decision": "Abort", "reason": "No."}), "No."),
        (says({"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "No."}}), "No."),
        (says({"continue": False, "stopReason": "No."}), "No."),
        (says({"ok": False, "reason": "No."}), "No."),
        (says({"reason": "No."}) + "; exit 2", "No."),
        ("echo No. >&2; exit 2", "No."),
    ],
)
async def test_a_decision_is_read(world, script, message):
    activate(plugin(world, sh(script)))
    outcome = await check(world)
    assert (outcome.allowed, outcome.message, outcome.context) == (message is None, message, [])


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        *[(sh(says({"decision": word})), "only continue") for word in ("SKIP", "INJECT", "COMPLETE", "ask")],
        (sh(says({"decision": "MODIFY"})), "needs modifiedInput"),
        (sh(says({"verdict": "no"})), "no decision"),
        (sh("echo fine"), "Invalid hook decision"),
        (sh(says('{"decision": "contin')), "Invalid hook decision"),
        (sh("yes ' '"), "limit of 1 MiB"),
        (sh("exit 1"), "exit 1"),
        (sh("sleep 60", timeout=0.05), "timed out"),
        (sh(says({"modifiedInput": {"command": "ls", "workingDirectory": "/"}})), "does not have: workingDirectory"),
        (sh(says({"updatedInput": {"timeout": 1}})), "lacks: command"),
        ({"type": "webhook"}, "no adapter"),
        ({"type": "prompt", "prompt": "?"}, "No model is set"),
        ({"type": "agent", "prompt": "?"}, "No model is set"),
        ({"type": "mcp_tool", "server": "s", "tool": "t"}, "no enabled stdio server s"),
    ],
)
async def test_all_else_fails_closed(world, action, cause):
    activate(plugin(world, action))
    outcome = await check(world)
    assert not outcome.allowed and outcome.trace[0].failed and cause in outcome.message


async def test_each_event_fails_closed_or_only_records(world):
    closed = {"UserPromptSubmit": "turn_start", "PRE_COMPACT": "session_compact_before", "PRE_COMPLETE": "turn_end"}
    observed = {
        "SESSION_START": "session_create",
        "TOOL_RESULT": "tool_call_after",
        "POST_TOOL_FAILURE": "tool_call_error",
        "PostCompact": "session_compact_after",
        "SubagentStart": "worker_job_start_after",
        "SubagentStop": "worker_job_failed",
        "PRE_REASONING": "model_request_before",
        "POST_REASONING": "model_response_after_parse",
    }
    groups = [{"hooks": [sh("exit 1"), sh(says({"modifiedInput": {"prompt": "new"}}))]}]
    hooks = dict.fromkeys(closed | observed, groups) | {"SESSION_START": [groups[0] | {"matcher": "start*"}]}
    world.write("p/hooks/hooks.json", json.dumps({"hooks": hooks}))
    activate(world.root / "p")
    async with world.session() as session:
        for event in (closed | observed).values():
            outcome = await session.emit(event, {"input": "old"})
            expected = ["deny"] if event in closed.values() else ["warn", "warn"]
            assert ([run.decision for run in outcome.trace], outcome.payload) == (expected, {"input": "old"}), event
    assert sum(bool(record.get("failed")) for record in world.audit) == len(closed) + 2 * len(observed)


NEW_EDIT = {"modifiedInput": {"path": "f", "originalText": "x", "newText": "y"}}


@pytest.mark.parametrize(
    ("reply", "tool", "before", "after"),
    [
        (
            {"decision": "MODIFY", "modifiedInput": {"command": "ls -l", "timeout": 3}},
            "run_shell_command",
            {"command": "ls"},
            {"command": "ls -l", "timeout_seconds": 3},
        ),
        (
            {"hookSpecificOutput": {"updatedInput": {"file_path": "g", "content": "new"}}},
            "write_file",
            {"path": "f", "content": "old"},
            {"path": "g", "content": "new"},
        ),
        (
            NEW_EDIT,
            "edit_file",
            {"path": "f", "edits": EDITS[:1]},
            {"path": "f", "edits": [{"old_text": "x", "new_text": "y"}]},
        ),
    ],
)
async def test_a_tools_input_can_be_modified(world, reply, tool, before, after):
    activate(plugin(world, sh(says(reply))))
    async with world.session() as session:
        assert (await session.check_tool(tool, before)).payload["arguments"] == after


async def test_one_edit_of_several_cannot_be_modified(world):
    activate(plugin(world, sh(says(NEW_EDIT))))
    async with world.session() as session:
        assert "One edit of several" in (await session.check_tool("edit_file", {"path": "f", "edits": EDITS})).message


async def test_a_prompt_can_be_modified(world):
    activate(plugin(world, sh(says({"modifiedInput": {"prompt": "new"}})), event="UserPromptSubmit"))
    assert (await world.emit("turn_start", input="old")).payload == {"input": "new"}


@pytest.mark.parametrize(
    ("reply", "command", "decision"),
    [
        ({"hookSpecificOutput": {"permissionDecision": "allow"}}, "rm x", "deny"),
        ({"decision": "approve", "modifiedInput": {"command": "rm y"}}, "ls", "deny"),
        ({"hookSpecificOutput": {"permissionDecision": "allow"}}, "ls", "ask"),
    ],
)
async def test_a_hook_never_lifts_the_permission_policy(world, reply, command, decision):
    world.config(permissions={"enabled": True, "deny": [{"command": "rm **"}]})
    activate(plugin(world, sh(says(reply))))
    outcome = await check(world, command)
    assert (outcome.allowed, outcome.decision, outcome.trace[0].failed) == (False, decision, False)


async def test_http_fails_closed_and_the_log_holds_no_payload_or_credential(world):
    with endpoint(
        (200, ""), (200, '{"decision":"block","reason":"quokka, wombat"}'), (200, "quokka wombat"), (500, "")
    ) as server:
        headers = {"Authorization": "Token wombat", "X-Project": "${KAIRO_PROJECT_DIR}"}
        activate(plugin(world, {"type": "http", "url": server.url + "/?in=${KAIRO_PROJECT_DIR}", "headers": headers}))
        async with world.session() as session:
            assert [(await run_shell(session, "quokka")).allowed for _ in range(4)] == [True, False, False, False]
    path, headers, body = server.seen[0]
    assert path.endswith("my%20work") and headers["x-project"] == str(world.work) and body["toolName"] == "bash"
    assert not re.search("quokka|wombat", json.dumps(world.audit))


async def test_a_prompt_and_the_bundles_own_mcp_server_decide(world, model):
    model.script('```json\n{"ok": true}\n```')
    prompt = {"type": "prompt", "prompt": "Judge $ARGUMENTS now.", "model": "small"}
    tool = {
        "type": "mcp_tool",
        "server": "j",
        "tool": "judge",
        "input": {"reply": '{"decision":"deny","reason":"No."}', "cwd": 1},
    }
    activate(plugin(world, prompt, tool, mcpServers={"j": JUDGE | {"args": [*JUDGE["args"], "${KAIRO_PROJECT_DIR}"]}}))
    assert (await check(world)).message == "No."
    assert model.requests[0]["model"] == "small"
    assert json.loads(model.requests[0]["messages"][1]["content"][6:-5])["toolName"] == "bash"
    judged = json.loads((world.work / "judged.json").read_text())
    assert (judged["toolName"], judged["cwd"], judged["argv"]) == ("bash", 1, [str(world.work)])


async def test_the_retired_files_are_not_read(world):
    for folder in (world.home, world.work):
        world.write(
            folder / ".kairo-code/hooks.json", '{"hooks": {"PreToolUse": [{"matcher": "*", "command": "false"}]}}'
        )
    assert not (await check(world)).trace


MISSING = {"type": "command", "command": "${KAIRO_PLUGIN_ROOT}/missing --now"}


@pytest.mark.parametrize(
    ("action", "options", "words"),
    [
        (sh("true"), {"event": "PermissionRequest"}, "warning: .*PermissionRequest hook: it never runs"),
        (sh("true"), {"event": "Notification"}, "notice: .*Notification hook: it never runs"),
        (sh("true"), {"event": "Unheard"}, "warning: .*Unheard hook: it never runs"),
        ({"type": "promt"}, {}, "always fails.*Did you mean prompt"),
        ({"command": "x"}, {}, 'no "type"'),
        (MISSING, {}, "there is no shell"),
        (sh("true"), {"matcher": "mcp__.*"}, "no regular expression"),
        (sh("true"), {"matcher": "BASH"}, "Did you mean Bash"),
    ],
)
def test_a_review_names_what_cannot_be_honoured(world, action, options, words):
    assert re.search(words, activate(plugin(world, action, **options))[1])


def test_doctor_has_the_reviews_notes_and_names_what_cannot_start(world):
    activate(plugin(world, MISSING, {"type": "prompt", "prompt": "?"}))
    said = world.cli("hooks", "doctor").stdout
    assert "there is no shell" in said
    assert re.search("p:001 cannot start: .*does not exist", said) and "p:002 cannot start: No model is set" in said


def test_one_action_can_be_disabled(world):
    activate(plugin(world, sh("true"), sh("true")))
    cli("hooks", "disable", "kairo:p:002")
    listed = json.loads(world.cli("hooks", "list", "--json").stdout)
    assert [(hook["language"], hook["state"]) for hook in listed] == [("kairo", "on"), ("kairo", "disabled")]


def test_no_value_crashes_a_reader():
    rng = random.Random(1)
    entry = {"command": "a", "url": "http://a", "prompt": "a", "server": "a", "tool": "a"}
    keys = [*entry, "type", "args", "env", "shell", "headers", "model", "input", "timeout"]
    for _ in range(500):
        value, kind = json_value(rng, 2), rng.choice(["command", "http", "prompt", "mcp_tool"])
        group = rng.choice([{"hooks": [entry | {"type": kind, rng.choice(keys): value}]}, {"hooks": value}, value])
        with suppress(HostError):
            Bundle({HOOKS: json.dumps({"hooks": {"Stop": [group]}}).encode()}, Path("p"), "p")
        key = rng.choice(["decision", "ok", "continue", "hookSpecificOutput", "modifiedInput"])
        with suppress(Failure):
            read_action_reply(HookOutput(json.dumps({key: value})))
        denial = {"decision": "deny", rng.choice(["reason", "ok", "updatedInput"]): value}
        assert read_action_reply(HookOutput(json.dumps(denial))).refuses

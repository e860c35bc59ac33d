"""`captured.jsonl` has what Copilot CLI 1.0.102, opencode 1.19.5, and pi 0.73.1 and 1.11.0 gave a hook."""

import json
import re
from pathlib import Path

import pytest

from kward_host.pipeline.catalog import Catalog

CAPTURED = dict(map(json.loads, Path(__file__).with_name("captured.jsonl").read_text().splitlines()))
ENTRIES = {"copilot-claude-format": "claude-code", "pi-0.73": "pi"}
BEFORE = r"(preToolUse|PreToolUse|tool.execute.before|tool_call)\."
AFTER = r"(postToolUse|PostToolUse|tool.execute.after|tool_result)\."
ECHO = {"tool_name": "demo__echo", "server_name": "demo"}
# The first pattern that fits a capture's name gives its Kward events, and some of their payloads.
EXPECTED = {
    BEFORE + "[bB]ash-subagent": ("tool_call_before shell_command_before", {"command": "echo from-subagent"}),
    BEFORE + "[bB]ash": ("tool_call_before shell_command_before", {"command": "echo hello"}),
    BEFORE + "(create|[wW]rite|.*patch)": ("tool_call_before file_change_before", {"path": "new.txt", "content": "one\n"}),
    BEFORE + "[eE]dit": ("tool_call_before file_change_before", {"edits": [{"old_text": "alpha", "new_text": "gamma"}]}),
    BEFORE + "(view|[rR]ead)": ("tool_call_before", {"tool_name": "read_file", "arguments": {"path": "notes.txt"}}),
    BEFORE + ".*echo": ("tool_call_before mcp_tool_before", ECHO),
    BEFORE + ".*": ("tool_call_before", {"source": "builtin"}),
    AFTER + "[bB]ash": ("tool_call_after shell_command_after", {"command": "echo hello"}),
    AFTER + ".*echo": ("tool_call_after mcp_tool_after", ECHO | {"content": "echoed"}),
    AFTER + "read": ("tool_call_after", {"tool_name": "read_file"}),
    "postToolUseFailure.view": ("tool_call_error", {"error": "Path does not exist"}),
    "subagentStart|session.created.subagent": ("worker_job_start_after", {"status": "running"}),
    "subagentStop": ("worker_job_ready_for_review", {"role": "general-purpose"}),
    r".*\.subagent": ("", {}),
    "[sS]essionStart|session.created|session_start": ("session_create", {}),
    "[uU]serPrompt.*|chat.message|input": ("turn_start", {"input": "go"}),
    "agent_end": ("turn_end", {"answer": "done"}),
    "agentStop|Stop|session.idle": ("turn_end", {}),
}  # fmt: skip


async def send(world, answer, name, handler):
    folder, kind = name.split("/")
    world.python(f"import json\nfor name in {list(Catalog(None).known)}: p.hook(name)(lambda e, ctx: {handler})")
    event = json.loads(json.dumps(CAPTURED[name]).replace("/home/user/project", str(world.work)))
    given = re.match(r"chat.message|tool.execute.\w+|", kind)[0]  # opencode's callbacks do not know their own names.
    return await answer(ENTRIES.get(folder, folder), event, given)


@pytest.mark.parametrize("name", CAPTURED)
async def test_it_is_run_as_its_kward_events_and_as_its_senders(world, answer, name):
    said = await send(world, answer, name, 'ctx.warn(json.dumps([e.name, e.frontend["name"], e.payload]))')
    seen = [json.loads(line) for line in said.get("systemMessage", said.get("message", "")).splitlines()]
    events, fields = next(row for kind, row in EXPECTED.items() if re.fullmatch(kind, name.split("/")[1]))
    assert [each[:2] for each in seen] == [[event, re.split("[-/]", name)[0]] for event in events.split()]
    merged = {key: value for *_, payload in seen for key, value in payload.items()}
    assert {key: merged[key] for key in fields} == fields


@pytest.mark.parametrize("name", [name for name in CAPTURED if re.search(BEFORE, name)])
async def test_a_deny_is_in_the_form_that_its_sender_obeys(world, answer, name):
    said = await send(world, answer, name, 'ctx.deny("No.")')
    keys = ("permissionDecision", "permissionDecisionReason") if "copilot" in name else ("decision", "reason")
    assert [said[key] for key in keys] == ["deny", "No."]


@pytest.mark.parametrize("path", ["@.env", "file://{work}/%2eenv", "~/../my work/.env", "../my\u00a0work/.env"])
async def test_pi_cannot_read_a_secret_by_any_versions_spelling(world, answer, path):
    world.config(kward_host={"rules": ["secrets"]})
    world.write(world.work / ".env", "A=1")
    call = {"type": "tool_call", "toolName": "read", "input": {"path": path.format(work=world.work)}}
    assert "Rule secrets" in (await answer("pi", {"event": call}))["reason"]


@pytest.mark.parametrize(("has_ui", "decision"), [(True, "ask"), (False, "deny")])
async def test_pi_asks_only_when_somebody_is_there(world, answer, has_ui, decision):
    world.python('p.hook("shell_command_before")(lambda e, ctx: ctx.ask("Sure?"))')
    said = await answer("pi", CAPTURED["pi/tool_call.bash"] | {"ctx": {"hasUI": has_ui}})
    assert (said["decision"], "kward-host approve" in said["reason"]) == (decision, not has_ui)

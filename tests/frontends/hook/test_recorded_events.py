"""`recorded.jsonl` has what Claude Code 2.1.358, Codex 0.177.3 and Gemini CLI 0.72.0 sent to a hook."""

import json

import pytest

from kward_host.pipeline.catalog import Catalog
from support.calling import denial
from support.world import PROJECT

RECORDED = dict(map(json.loads, (PROJECT / "tests/support/recorded.jsonl").read_text().splitlines()))
PROJECT_THEN = "/home/user/project"


def stages(own, before=True):
    return ["tool_call_before", f"{own}_before"] if before else ["tool_call_after", f"{own}_after"]


SHELL, FILE, MCP = map(stages, ("shell_command", "file_change", "mcp_tool"))
SHELL_DONE, FILE_DONE, MCP_DONE = (stages(own, False) for own in ("shell_command", "file_change", "mcp_tool"))
ADD = {"path": "notes.txt", "content": "alpha\n"}
EDIT = {"path": "notes.txt", "edits": [{"old_text": "alpha", "new_text": "beta"}]}
ECHO = {"tool_name": "demo__echo_text", "server_name": "demo", "remote_name": "echo_text"}
# By the recording's name, with its client where they differ: the Kward events, and some of their payloads.
EXPECTED = {
    **dict.fromkeys(("PermissionRequest.Bash", "PostToolBatch", "SessionEnd", "SessionStart.compact"), ([], {})),
    **dict.fromkeys(("AfterModel", "BeforeModel", "BeforeToolSelection", "Notification", "PreCompress"), ([], {})),
    **dict.fromkeys(("UserPromptSubmit", "BeforeAgent", "BeforeAgent.context"), (["turn_start"], {"input": "do the task"})),
    **dict.fromkeys(("Stop", "Stop.again", "AfterAgent", "AfterAgent.again"), (["turn_end"], {})),
    **dict.fromkeys(("PreToolUse.mcp", "BeforeTool.mcp"), (MCP, ECHO)),
    **dict.fromkeys(("PostToolUse.mcp", "AfterTool.mcp"), (MCP_DONE, ECHO)),
    **dict.fromkeys(("PreToolUse.Write", "PreToolUse.apply_patch.add", "BeforeTool.write_file"), (FILE, ADD)),
    **dict.fromkeys(("PreToolUse.Edit", "BeforeTool.replace"), (FILE, EDIT)),
    **dict.fromkeys(("PreToolUse.Read", "BeforeTool.read_file"), (["tool_call_before"], {"arguments": {"path": "notes.txt"}})),
    **dict.fromkeys(("PostToolUse.Read", "AfterTool.read_file"), (["tool_call_after"], {"content": "beta\n"})),
    **dict.fromkeys(("PreToolUse.Bash.workdir", "BeforeTool.run_shell_command.dir_path"), (SHELL, {"cwd": "/home/user/project/sub"})),
    **dict.fromkeys(("PostToolUse.Write", "PostToolUse.apply_patch.add", "AfterTool.write_file"), (FILE_DONE, {"tool_name": "write_file"})),
    **dict.fromkeys(("PostToolUse.Edit", "PostToolUse.NotebookEdit", "PostToolUse.apply_patch.update", "AfterTool.replace"), (FILE_DONE, {"tool_name": "edit_file"})),
    **dict.fromkeys(("PostToolUseFailure.Bash", "PostToolUse.Bash.exit3", "AfterTool.run_shell_command.exit3"), (SHELL_DONE, {"command": "echo oops >&2; exit 3"})),
    "SessionStart": (["session_create"], {}),
    "SessionStart.resume": (["session_resume"], {"action": "resume"}),
    "PreCompact": (["session_compact_before"], {}),
    "PostCompact": (["session_compact_after"], {"old_message_count": None}),
    "SubagentStart": (["worker_job_start_after"], {"role": "general-purpose"}),
    "SubagentStop": (["worker_job_ready_for_review"], {"role": "general-purpose"}),
    "PreToolUse.Agent": (["tool_call_before"], {"tool_name": "Agent"}),
    "claude-code/PreToolUse.Bash": (SHELL, {"command": "echo hello", "timeout_seconds": 5}),
    "codex/PreToolUse.Bash": (SHELL, {"command": "echo hi"}),
    "BeforeTool.run_shell_command": (SHELL, {"command": "echo hello", "cwd": "/home/user/project"}),
    "PreToolUse.Bash.subagent": (SHELL, {"command": "echo sub"}),
    "PreToolUse.Bash.apply_patch": (SHELL + FILE, {"path": "via_shell.txt"}),
    "PreToolUse.NotebookEdit": (FILE, {"path": "n.ipynb"}),
    "PreToolUse.apply_patch.update": (FILE, {"edits": [{"old_text": "alpha\n", "new_text": "beta\n"}]}),
    "PreToolUse.apply_patch.multi": (FILE * 4, {"path": "d.txt"}),
    "claude-code/PostToolUse.Bash": (SHELL_DONE, {"content": "hello"}),
    "codex/PostToolUse.Bash": (SHELL_DONE, {"content": "hi\n"}),
    "AfterTool.run_shell_command": (SHELL_DONE, {"command": "echo hello"}),
    "AfterTool.replace.error": (["tool_call_error"], {"tool_name": "edit_file"}),
}  # fmt: skip


each_recording = pytest.mark.parametrize("name", RECORDED)


def recording(world, name):
    """Its client, its kind and its event."""
    return *name.split("/"), json.loads(json.dumps(RECORDED[name]).replace(PROJECT_THEN, str(world.work)))


def on_every_event(world, handler):
    world.python(f"import json\nfor name in {list(Catalog(None).known)}: p.hook(name)(lambda e, ctx: {handler})")


@each_recording
async def test_it_is_run_as_its_kward_events(world, answer, name):
    client, kind, event = recording(world, name)
    on_every_event(world, 'ctx.warn(json.dumps([e.name, e.frontend["name"], e.payload]))')
    said = await answer(client, event)
    lines = said.pop("systemMessage", "").replace(str(world.work), PROJECT_THEN).splitlines()
    seen = [json.loads(line) for line in lines]
    events, fields = EXPECTED.get(name) or EXPECTED[kind]
    assert said == {} and [each[:2] for each in seen] == [[event, client] for event in events]
    merged = {key: value for *_, payload in seen for key, value in payload.items()}
    assert {key: merged[key] for key in fields} == fields


@each_recording
async def test_a_deny_of_it_is_in_the_form_that_its_client_obeys(world, answer, name):
    client, kind, event = recording(world, name)
    on_every_event(world, 'ctx.deny("No.")')
    said = await answer(client, event)
    if kind.startswith(("PreToolUse", "BeforeTool.")):
        assert denial(client, said) == "No."
    elif name == "codex/PreCompact":
        assert said == {"continue": False, "stopReason": "No."}
    elif kind.startswith(("UserPrompt", "BeforeAgent", "Stop", "AfterAgent", "PreCompact")):
        assert said == {"decision": "block", "reason": "No."}
    else:
        assert set(said) <= {"systemMessage"}

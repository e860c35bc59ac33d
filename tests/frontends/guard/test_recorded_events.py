"""`recorded.jsonl` has what Claude Code 2.1.358, Codex 0.177.3 and Gemini CLI 0.72.0 sent to a hook."""

import json

import pytest

from kward_host.pipeline.catalog import Catalog
from support.calling import denial
from support.world import PROJECT

RECORDED = (PROJECT / "tests/support/recorded.jsonl").read_text()


def stages(own, before=True):
    return ["tool_call_before", f"{own}_before"] if before else [f"{own}_after", "tool_call_after"]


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


@pytest.fixture
def recorded(world):
    events = [json.loads(line) for line in RECORDED.replace("/home/user/project", str(world.work)).splitlines()]
    assert len(events) == 75
    return [(name, *name.split("/"), event) for name, event in events]


def on_every_event(world, block):
    world.ruby(f"{json.dumps(list(Catalog(None).known))}.each {{ |name| p.hook(name) {{ |e, ctx| {block} }} }}")


async def test_each_is_run_as_its_kward_events(world, answer, recorded):
    log = world.root / "seen"
    on_every_event(
        world, f'File.write("{log}", JSON.dump([e.name, e.frontend[:name], e.payload]) + "\\n", mode: "a"); nil'
    )
    for name, client, kind, event in recorded:
        log.write_text("")
        assert await answer(client, event) == {}, name
        seen = [
            json.loads(line) for line in log.read_text().replace(str(world.work), "/home/user/project").splitlines()
        ]
        events, fields = EXPECTED.get(name) or EXPECTED[kind]
        assert [each[:2] for each in seen] == [[event, client] for event in events], name
        merged = {key: value for *_, payload in seen for key, value in payload.items()}
        assert {key: merged[key] for key in fields} == fields, name


async def test_a_deny_of_each_is_in_the_form_that_its_client_obeys(world, answer, recorded):
    on_every_event(world, 'ctx.deny("No.")')
    for name, client, kind, event in recorded:
        said = await answer(client, event | {"session_id": name})
        if kind.startswith(("PreToolUse", "BeforeTool.")):
            assert denial(client, said) == "No.", name
        elif name == "codex/PreCompact":
            assert said == {"continue": False, "stopReason": "No."}
        elif kind.startswith(("UserPrompt", "BeforeAgent", "Stop", "AfterAgent", "PreCompact")):
            assert said == {"decision": "block", "reason": "No."}, name
        else:
            assert set(said) <= {"systemMessage"}, name

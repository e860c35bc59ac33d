"""What a Claude Code hook is sent, and which tools its matcher sees."""

import pytest

from support.calling import CLIENTS, command_event, denial
from support.claude_files import KEEP, NO, command, seen, settings
from support.hook_files import check, run_shell


async def test_a_command_is_shown_as_bash(world):
    settings(world, KEEP)
    async with world.session() as session:
        await run_shell(session, timeout_seconds=2)
    assert (seen(world)["tool_name"], seen(world)["tool_input"]) == ("Bash", {"command": "ls", "timeout": 2000})


async def test_an_edit_is_shown_with_an_absolute_path(world):
    settings(world, KEEP, matcher="Edit")
    async with world.session() as session:
        await session.check_tool("edit_file", {"path": "a", "edits": [{"old_text": "x", "new_text": "y"}]})
    assert seen(world)["tool_input"] == {"file_path": f"{world.work}/a", "old_string": "x", "new_string": "y"}


async def test_the_json_has_no_spaces_so_that_a_search_for_a_key_works(world):
    settings(world, command("""grep -q '"tool_name":"Bash"' && exit 2"""))
    assert not await check(world)


@pytest.mark.parametrize("client", CLIENTS)
async def test_a_commands_result_has_stdout_whichever_client_called(world, answer, client):
    settings(world, KEEP, event="PostToolUse", matcher="Bash")
    results = {"claude-code": {"stdout": "hi", "stderr": ""}, "codex": "hi", "gemini": {"llmContent": "hi"}}
    after = "AfterTool" if client == "gemini" else "PostToolUse"
    await answer(client, command_event(client, "ls", hook_event_name=after, tool_response=results[client]))
    assert seen(world)["tool_response"].items() >= {"stdout": "hi", "stderr": ""}.items()


async def test_the_streams_of_our_own_shell_tool_are_taken_apart(world):
    settings(world, KEEP, event="PostToolUse")
    content = "Exit status: 0\n\nSTDOUT:\nhi\n\n\nSTDERR:\noh\n"
    await world.emit("tool_call_after", tool_name="run_shell_command", arguments={"command": "ls"}, content=content)
    assert seen(world)["tool_response"] == {"stdout": "hi", "stderr": "oh", "interrupted": False, "isImage": False}


async def test_a_writes_result_names_its_file(world):
    settings(world, KEEP, event="PostToolUse")
    await world.emit("tool_call_after", tool_name="write_file", arguments={"path": "a", "content": "x"}, content="ok")
    assert seen(world)["tool_response"]["filePath"] == f"{world.work}/a"


@pytest.mark.parametrize("matcher", ["mcp__my_srv__.*", "mcp__my_srv__pi_ng"])
async def test_an_mcp_tool_has_claude_codes_spelling(world, matcher):
    settings(world, KEEP, matcher=matcher)
    async with world.session() as session:
        await session.check_tool("my_srv__pi_ng", {}, server_name="my.srv", remote_name="pi.ng")
    assert (seen(world)["tool_name"], seen(world)["mcp_server"]) == ("mcp__my_srv__pi_ng", {"name": "my.srv"})


async def test_an_mcp_tool_from_claude_code_meets_its_matcher(world, answer):
    settings(world, NO, matcher="mcp__my_srv__.*")
    event = command_event("claude-code", "", tool_name="mcp__my_srv__ping", mcp_server={"name": "my.srv"})
    assert denial("claude-code", await answer("claude-code", event)) == "No."


async def test_a_matcher_sees_how_a_session_started(world):
    settings(world, KEEP, event="SessionStart", matcher="startup|clear")
    assert not (await world.emit("session_resume")).trace
    await world.emit("session_create")
    assert seen(world)["source"] == "startup"


async def test_stop_says_whether_a_hook_has_sent_the_agent_back(world):
    settings(world, KEEP, event="Stop")
    async with world.session() as session:
        await session.emit("turn_end", {"answer": "Done."}, turn={"rounds": 1})
    assert seen(world).items() >= {"stop_hook_active": True, "last_assistant_message": "Done."}.items()

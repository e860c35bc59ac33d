import pytest

from support.calling import CLIENTS, command_event, denial, patch_event


async def test_a_rewrite_keeps_the_other_fields_and_approves_nothing_new(world, answer):
    world.ruby('p.hook("shell_command_before") { |_, ctx| ctx.modify({ command: "ls -l" }) }')
    new = {"command": "ls -l", "description": "List"}
    said = [await answer(each, command_event(each, "", tool_input=new | {"command": "ls"})) for each in CLIENTS]
    assert [each["hookSpecificOutput"] for each in said] == [
        {"hookEventName": "PreToolUse", "updatedInput": new},
        {"hookEventName": "PreToolUse", "updatedInput": new, "permissionDecision": "allow"},
        {"hookEventName": "BeforeTool", "tool_input": new},
    ]


async def test_an_older_claudes_multi_edit_is_a_file_change(world, answer):
    world.ruby(
        'p.hook("file_change_before") { |e, ctx| ctx.deny(e.payload[:path] + e.payload[:edits].last["new_text"]) }'
    )
    edits = [{"old_string": "a", "new_string": "b"}, {"old_string": "c", "new_string": "d"}]
    event = command_event("claude-code", "", tool_name="MultiEdit", tool_input={"file_path": "x", "edits": edits})
    assert denial("claude-code", await answer("claude-code", event)) == "xd"


async def test_a_path_is_relative_even_if_the_client_knows_the_project_by_a_link(world, answer):
    world.ruby('p.hook("file_change_before") { |e, ctx| ctx.deny(e.payload[:path]) }')
    (link := world.root / "link").symlink_to(world.work)
    for path, seen in ((f"{link}/x/../a", "a"), ("b", "b"), ("../c", f"{world.root}/c")):
        event = command_event("gemini", "", tool_name="write_file", tool_input={"file_path": path}, cwd=str(link))
        assert denial("gemini", await answer("gemini", event)) == seen


async def test_only_claude_can_ask(world, answer):
    world.ruby('p.hook("shell_command_before") { |_, ctx| ctx.ask("Sure?") }')
    own = (await answer("claude-code", command_event("claude-code", "ls")))["hookSpecificOutput"]
    assert (own["permissionDecision"], own["permissionDecisionReason"]) == ("ask", "Sure?")
    for client in CLIENTS[1:]:
        assert "Sure?\nThis needs the user's approval" in denial(
            client, await answer(client, command_event(client, "ls"))
        )


async def test_a_change_that_cannot_be_expressed_denies(world, answer):
    world.ruby("""
        p.hook("turn_start") { |_, ctx| ctx.modify({ input: "redacted" }) }
        p.hook("tool_call_before") { |_, ctx| ctx.modify({ arguments: { content: "redacted" } }) }
    """)
    said = await answer("codex", {"hook_event_name": "UserPromptSubmit", "prompt": "a secret"})
    assert said["decision"] == "block" and "rewrite a prompt" in said["reason"]
    assert "cannot be rewritten" in denial("codex", await answer("codex", patch_event("*** Add File: a", "+secret")))


@pytest.mark.parametrize("client", CLIENTS)
async def test_an_agent_is_sent_back_three_times_at_most(world, answer, client):
    world.python('p.hook("turn_end")(lambda e, ctx: ctx.deny("More."))')
    stop, prompt = ("AfterAgent", "BeforeAgent") if client == "gemini" else ("Stop", "UserPromptSubmit")
    for _ in range(2):
        await answer(client, {"hook_event_name": prompt, "prompt": "go"})
        said = []
        for number in range(4):
            said.append(await answer(client, {"hook_event_name": stop, "stop_hook_active": number > 0}))
            if client == "gemini" and number < 3:
                await answer(client, {"hook_event_name": prompt, "prompt": "More." + "!" * number})
        assert [each.get("decision") for each in said] == ["block", "block", "block", None]


async def test_context_is_for_the_model_and_warnings_for_the_user(world, answer):
    world.ruby('p.prompt_context { "Be brief." }\np.hook("session_create") { |_, ctx| ctx.warn("Careful.") }')
    assert await answer("gemini", {"hook_event_name": "SessionStart", "source": "startup"}) == {
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "Be brief."},
        "systemMessage": "Careful.",
    }


@pytest.mark.parametrize("client", CLIENTS)
async def test_the_way_to_disable_a_failed_guard_is_told_to_the_user_alone(world, answer, client):
    world.python('p.hook("shell_command_before", id="g", failure_policy="deny")(lambda e, ctx: 1 / 0)')
    said = await answer(client, command_event(client, "ls"))
    assert "division by zero" in denial(client, said) and "hooks disable" not in denial(client, said)
    assert "kward-host hooks disable g" in said["systemMessage"]


@pytest.mark.parametrize(
    ("client", "character", "count", "warning"),
    [
        ("claude-code", "é", 10_000, None),
        ("claude-code", "x", 10_001, "10,001 characters, and Claude Code takes 10,000"),
        ("claude-code", "😀", 5_001, "10,002 characters"),
        ("codex", "x", 10_000, None),
        ("codex", "é", 5_001, "10,002 bytes, and Codex takes 10,000"),
        ("gemini", "x", 100_000, None),
    ],
)
async def test_context_past_an_agents_cap_is_reported(world, answer, client, character, count, warning):
    world.python(f"p.prompt_context(lambda ctx: {character!r} * {count})")
    said = await answer(client, {"hook_event_name": "SessionStart", "source": "startup"})
    assert len(said["hookSpecificOutput"]["additionalContext"]) == count
    assert warning in said["systemMessage"] if warning else "systemMessage" not in said


async def test_cursors_other_events_are_left_alone(answer):
    assert await answer("claude-code", {"hook_event_name": "beforeSubmitPrompt", "prompt": "hi"}) == {}

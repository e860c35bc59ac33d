import random

import pytest

from kward_host.foreign.patches import read_patch
from support.calling import CLIENTS, command_event, denial


def patch_event(*lines):
    return command_event("codex", "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"]), tool_name="apply_patch")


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


async def test_a_patch_is_checked_file_by_file(world, answer):
    world.ruby('p.hook("file_change_before", match: { paths: ["keys/**"] }) { |_, ctx| ctx.deny("Keys.") }')
    fine = ["*** Add File: a", "+a"]
    assert await answer("codex", patch_event(*fine)) == {}
    for lines in (["*** Delete File: keys/a"], ["*** Update File: b", "*** Move to: x/../keys/b", "@@", "-a", "+b"]):
        assert denial("codex", await answer("codex", patch_event(*fine, *lines))) == "Keys."
    in_a_shell = "cd keys && apply_patch <<'E'\n*** Begin Patch\n*** Delete File: a\n*** End Patch\nE"
    assert denial("codex", await answer("codex", command_event("codex", in_a_shell))) == "Keys."
    assert "not understood" in denial("codex", await answer("codex", patch_event("*** Burn File: a")))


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


def test_a_patch_gives_back_the_changes_that_it_was_made_of():
    dice = random.Random(1)

    def lines():
        return dice.choices(["", "a", "@@", "é b", "-x", "+y", "*** End Patch"], k=dice.randint(1, 4))

    for _ in range(300):
        files = {f"d {n}/é": (lines(), lines()) for n in range(dice.randint(1, 4))}
        text = ["*** Begin Patch"]
        for path, (old, new) in files.items():
            text += [f"*** Update File: {path}", "@@ x", *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
        changes = read_patch(dice.choice(["\n", "\r\n"]).join([*text, "*** End Patch"]))
        found = {each.path: tuple(side.split("\n")[:-1] for side in each.edits[0].values()) for each in changes}
        assert found == files
        with pytest.raises(ValueError, match="the patch has no"):
            read_patch("\n".join(text[: dice.randint(0, len(text))]))

"""What becomes of an ask in an agent that cannot put it to the user: a denial with a code, or its approval."""

from __future__ import annotations

from kward_host.base.errors import HostError
from kward_host.base.values import thaw, to_text
from kward_host.foreign.tools import ToolCall
from kward_host.frontends.shared.guarding.approval_codes import CALL_CHARACTERS, ApprovalCodes, AskedCall, approval_line
from kward_host.frontends.shared.guarding.translation import Translation


async def deny_unless_approved(translation: Translation, call: ToolCall, asks: list[list[str]], event_id: str) -> None:
    """Call it only when no hook has denied. `asks` has the id and message of each hook that asked."""
    call_id, title = to_text(translation.event.get("tool_use_id")), translation.agent.title
    approved = translation.memory.approved_asks.pop(translation.agent.command_behind(translation.event), [])
    if all(ask in approved for ask in asks):  # The user saw these asks with the command that this call is a part of.
        return
    way_forward = await _use_or_offer_code(translation, _asked_call(translation, call, asks), event_id)
    if way_forward is None:
        if call_id and call.name == "run_shell_command":
            translation.memory.approved_asks[call_id] = asks
        return
    question = "\n".join(dict.fromkeys(message for _, message in asks))
    translation.refuse(
        "tool_call_before",
        f"{question}\nThis needs the user's approval, which {title} cannot ask for a hook. {way_forward}".strip(),
        audited_as=f"A hook asked for approval, which {title} cannot ask for, so the call was denied.",
        event_id=event_id,
    )


async def _use_or_offer_code(translation: Translation, asked: AskedCall, event_id: str) -> str | None:
    """What to tell the model about approving the call, or None if the user has approved it."""
    session = translation.session
    if session.home is None:
        return ""
    if len(asked.text()) > CALL_CHARACTERS:
        return f"A call of over {CALL_CHARACTERS:,} characters cannot be approved, so make it in smaller parts."
    codes = ApprovalCodes(session.home)
    try:
        code, is_approved = await session.workers.in_thread(lambda: codes.use_or_issue(asked, event_id))
    except HostError as error:
        return f"No code for approving it could be saved: {error}"
    command = f"kward-host approve {code}"
    if not is_approved:
        translation.reply.notes.append(f"To allow this call once, run in a terminal of your own: {command}")
        return f"Ask the user to run `{command}` in their own terminal. Then repeat exactly the same call."
    if session.audit_log:
        session.audit_log.append(approval_line("approval_used", code, event_id))
    return None


def _asked_call(translation: Translation, call: ToolCall, asks: list[list[str]]) -> AskedCall:
    tool_input = thaw(dict(translation.reply.new_input or translation.event["tool_input"]))
    if call.name == "run_shell_command":  # A model words this anew each time, and it changes nothing that runs.
        tool_input.pop("description", None)
    path = to_text(call.arguments.get("path")) if call.counterpart else ""
    tool = translation.event["tool_name"]
    return AskedCall(translation.agent.title, translation.root, call.cwd, tool, tool_input, path or None, asks)

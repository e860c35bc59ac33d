"""Hooks with `async` or `asyncRewake`. Nothing waits for them, and what they say reaches the model later."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from kward_host.base.values import to_text
from kward_host.dialects.claude.hook import CONTEXT, LANGUAGE, PROGRAM_REPLIES, ClaudeHook
from kward_host.dialects.claude.inputs import hook_inputs
from kward_host.dialects.claude.replies import BLOCKING_EXIT, read_reply
from kward_host.dialects.replies import JsonReply
from kward_host.dialects.worded_selector import WordedSelector
from kward_host.handlers.output import HookOutput
from kward_host.pipeline.decision import ALLOW, Decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.scope import Scope

DELIVERY_EVENTS = ("turn_start", "tool_call_after", "turn_end")
_KEPT_MESSAGES = 100  # A session that has ended never collects its own.


class _Message(NamedTuple):
    """One text for the model of one session. If it `wakes`, the turn may not end without it."""

    session: tuple[object, object]
    text: str
    wakes: bool


class Mailbox(WordedSelector):
    """What one file's background hooks have left for the model. It lives as long as its generation.

    It is also the selector and the decider of the hook that delivers those texts at a session's next event.
    """

    language = LANGUAGE

    def __init__(self) -> None:
        super().__init__()
        self._messages: deque[_Message] = deque(maxlen=_KEPT_MESSAGES)

    def leave(self, event: Event, text: str, *, wakes: bool = False) -> None:
        if text:
            self._messages.append(_Message(_session_of(event), text, wakes))

    def mismatch(self, event: Event) -> str | None:
        return None if self._due(event) else "no background hook has left anything"

    async def decide(self, event: Event, scope: Scope) -> Decision:
        due = self._due(event)
        for message in due:
            self._messages.remove(message)
        texts = [message.text for message in due]
        if texts and event.name == "turn_end":
            return Decision("deny", "\n\n".join(texts))
        return Decision("allow", context=texts)

    def _due(self, event: Event) -> list[_Message]:
        """Only a message that wakes the model is worth one more round."""
        for_session = [message for message in self._messages if message.session == _session_of(event)]
        return [message for message in for_session if message.wakes or event.name != "turn_end"]


@dataclass(frozen=True)
class BackgroundHook:
    """Runs a hook's handler, and leaves what it says in the mailbox. It lives as long as its generation."""

    hook: ClaudeHook
    mailbox: Mailbox
    wakes: bool

    language = LANGUAGE

    async def decide(self, event: Event, scope: Scope) -> Decision:
        for given in hook_inputs(self.hook.event, event, scope):
            output = await self.hook.handler_for(given, scope).ask(given, scope)
            if self.wakes and output.status == BLOCKING_EXIT:
                self.mailbox.leave(event, output.stderr or output.text, wakes=True)
                continue
            reply = read_reply(_last_json_line(output), PROGRAM_REPLIES)
            decides = reply.refuses or "ask" in reply.verdicts or reply.new_input is not None
            ignored = ["it runs in the background, so its decision is ignored."] if decides else []
            self.hook.notes.report([*reply.notes, *ignored], scope)
            for key in (CONTEXT, "systemMessage"):
                self.mailbox.leave(event, to_text(reply.fields.get(key)))
        return ALLOW


def _last_json_line(output: HookOutput) -> HookOutput:
    """In the background, Claude Code also takes a reply that is one line among other output."""
    candidates = [output.text, *reversed(output.text.splitlines())]
    return output._replace(text=next((text for text in candidates if JsonReply.parse(text)), output.text))


def _session_of(event: Event) -> tuple[object, object]:
    return event.session.get("id"), event.workspace.get("root")

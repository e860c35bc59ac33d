"""Answer the events of other agents' sessions, with a safe answer for whatever goes wrong."""

from __future__ import annotations

import asyncio
import json
from collections import OrderedDict, deque
from collections.abc import Awaitable, Mapping
from typing import Any

from kward_host.base.errors import Diagnostic, HostError, UsageError
from kward_host.base.values import to_text
from kward_host.foreign.clients import Client
from kward_host.foreign.fallback import BEFORE_A_TOOL, safe_answer
from kward_host.frontends.shared.guarding.translation import Conversation, Translation
from kward_host.session import Session

_CONVERSATIONS = 1000
_UNTOLD = 50


class Conversations:
    """Answers clients' events, and remembers what it must between those of one session."""

    def __init__(self) -> None:
        self.untold: deque[Diagnostic] = deque(maxlen=_UNTOLD)
        self._known: OrderedDict[tuple[str, str], Conversation] = OrderedDict()

    async def answer(
        self,
        client: Client,
        name: str,
        event: Mapping[str, Any],
        session: Session,
        **context: Any,
    ) -> dict[str, Any]:
        """`name` is one of the client's events. Raises HostError."""
        conversation = self._conversation(client.name, to_text(event.get("session_id")))
        translation = Translation(client, event, session, conversation, **context)
        await translation.run(client.events[name])
        translation.reply.notes += self._news(conversation, session.internals.standing_faults)
        return client.answer(name, translation.reply)

    def _conversation(self, client: str, session_id: str) -> Conversation:
        conversation = self._known.pop((client, session_id), None) or Conversation()
        self._known[client, session_id] = conversation
        if len(self._known) > _CONVERSATIONS:
            self._known.popitem(last=False)
        return conversation

    def _news(self, conversation: Conversation, standing: list[Diagnostic]) -> list[str]:
        """Each session hears of a lasting fault once. All else goes to whoever is next."""
        news = []
        for diagnostic in [*standing, *self.untold]:
            text = f"kward-host: {diagnostic}"
            if text not in conversation.told and text not in news:
                news.append(text)
            if diagnostic in standing or (diagnostic.path and diagnostic.level == "warning"):
                conversation.told.add(text)
        self.untold.clear()
        return news


async def safely(answer: Awaitable[Any], client: str, event: str, data: bytes, seconds: float) -> bytes:
    """The answer as JSON, or the safe one if it fails or is late."""
    try:
        async with asyncio.timeout(seconds):
            return json.dumps(await answer).encode()
    except HostError as error:
        return safe_answer(client, event, data, str(error))
    except TimeoutError:
        return safe_answer(client, event, data, f"the hooks took more than {seconds:g}s.")


def is_ours(client: Client, name: str, given: str = "") -> bool:
    """Whether hooks run for this event. Another client's check of a tool is refused, and not passed over."""
    if name not in client.events and BEFORE_A_TOOL & {name, given}:
        raise UsageError(f"{name} is no event of {client.title}. Run `kward-host install` for this agent.")
    return name in client.events

"""One workspace's host, opened on first need, and the answers that it gives to agents' events."""

from __future__ import annotations

import asyncio
import json
from collections import OrderedDict, deque
from collections.abc import Awaitable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from kward_host.base.errors import Diagnostic, HostError, UsageError
from kward_host.base.values import to_text
from kward_host.dialects.agents.clients import CLIENTS, Client
from kward_host.dialects.agents.fallback import BEFORE_A_TOOL, safe_answer
from kward_host.frontends.agents.events import Conversation, Translation
from kward_host.host import Unattended
from kward_host.pipeline.envelope import sendable
from kward_host.session import Session, behind, scope_of

_CONVERSATIONS = 1000
_UNTOLD = 50


class Conversations:
    """Answers clients' events, and remembers what it must between those of one session."""

    def __init__(self) -> None:
        self.untold: deque[Diagnostic] = deque(maxlen=_UNTOLD)
        self._known: OrderedDict[tuple[str, str], Conversation] = OrderedDict()

    async def answer(
        self, client: Client, name: str, event: Mapping[str, Any], host: Unattended, session: Session, **context: Any
    ) -> dict[str, Any]:
        """`name` is one of the client's events. Raises HostError."""
        scope_of(session).native = event
        conversation = self._conversation(client.name, to_text(event.get("session_id")))
        translation = Translation(client, event, session, conversation, **context)
        await translation.run(client.events[name])
        translation.reply.notes += self._news(conversation, host.standing_faults)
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


class Answerer:
    def __init__(self, workspace: Path, stack: AsyncExitStack) -> None:
        """The host closes with `stack`."""
        self.host: Unattended | None = None
        self._workspace = workspace
        self._stack = stack
        self._opening = asyncio.Lock()
        self._conversations = Conversations()

    async def answer(self, client: str, event: str, data: bytes, env: Mapping[str, str], seconds: float) -> bytes:
        """`event` is the name from the command line, if it gave one."""
        return await safely(self._answer(CLIENTS[client], event, data, env), client, event, data, seconds)

    async def _answer(self, client: Client, given: str, data: bytes, env: Mapping[str, str]) -> Any:
        event = _parse(data)
        if not (name := to_text(event.get("hook_event_name")) or given):
            raise UsageError("the event has no hook_event_name.")
        if not is_ours(client, name, given):
            return {}
        host = await self._ready()
        session = host.session(self._workspace, env=env)
        (await behind(session))[1].inherits_env = False  # This process has the variables of whoever started it.
        return await self._conversations.answer(client, name, event, host, session)

    async def _ready(self) -> Unattended:
        """A load that failed is tried again each time, so that mending the file is enough."""
        async with self._opening:
            if self.host is None:
                self.host = await self._stack.enter_async_context(
                    Unattended(on_diagnostic=self._conversations.untold.append, watch=True)
                )
                return self.host
        await self.host.catch_up()
        return self.host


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


def _parse(data: bytes) -> Mapping[str, Any]:
    try:
        event = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        raise UsageError("the event on stdin is not whole JSON.") from None
    return sendable(event, "The event")

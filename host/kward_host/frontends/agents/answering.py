"""One workspace's host, opened on first need, and the answers that it gives to agents' events."""

from __future__ import annotations

import asyncio
import json
from collections import OrderedDict, deque
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from kward_host.base.errors import Diagnostic, HostError, UsageError
from kward_host.base.values import to_text
from kward_host.dialects.agents.clients import CLIENTS
from kward_host.dialects.agents.fallback import BEFORE_A_TOOL, safe_answer
from kward_host.frontends.agents.events import Conversation, Translation
from kward_host.host import Unattended
from kward_host.pipeline.envelope import sendable
from kward_host.session import behind

_CONVERSATIONS = 1000
_UNTOLD = 50


class Answerer:
    def __init__(self, workspace: Path, stack: AsyncExitStack) -> None:
        """The host closes with `stack`."""
        self.host: Unattended | None = None
        self._workspace = workspace
        self._stack = stack
        self._opening = asyncio.Lock()
        self._untold: deque[Diagnostic] = deque(maxlen=_UNTOLD)
        self._conversations: OrderedDict[tuple[str, str], Conversation] = OrderedDict()

    async def answer(self, client: str, event: str, data: bytes, env: Mapping[str, str], seconds: float) -> bytes:
        """`event` is the name from the command line, if it gave one."""
        try:
            async with asyncio.timeout(seconds):
                return json.dumps(await self._answer(client, event, _parse(data), env)).encode()
        except HostError as error:
            return safe_answer(client, event, data, str(error))
        except TimeoutError:
            return safe_answer(client, event, data, f"the hooks took more than {seconds:g}s.")

    async def _answer(self, client_name: str, given: str, event: Mapping[str, Any], env: Mapping[str, str]) -> Any:
        client, name = CLIENTS[client_name], to_text(event.get("hook_event_name")) or given
        if not name:
            raise UsageError("the event has no hook_event_name.")
        if name not in client.events:
            if BEFORE_A_TOOL & {name, given}:
                raise UsageError(f"{name} is no event of {client.title}. Run `kward-host install` for this agent.")
            return {}
        host = await self._ready()
        session = host.session(self._workspace, env=env)
        scope = (await behind(session))[1]
        scope.inherits_env, scope.native = False, event  # This process has the variables of whoever started it.
        conversation = self._conversation(client_name, to_text(event.get("session_id")))
        translation = Translation(client, event, session, conversation)
        await translation.run(client.events[name])
        translation.reply.notes += self._news(conversation, host.standing_faults)
        return client.answer(name, translation.reply)

    async def _ready(self) -> Unattended:
        """A load that failed is tried again each time, so that mending the file is enough."""
        async with self._opening:
            if self.host is None:
                self.host = await self._stack.enter_async_context(
                    Unattended(on_diagnostic=self._untold.append, watch=True)
                )
                return self.host
        await self.host.catch_up()
        return self.host

    def _conversation(self, client: str, session_id: str) -> Conversation:
        conversation = self._conversations.pop((client, session_id), None) or Conversation()
        self._conversations[client, session_id] = conversation
        if len(self._conversations) > _CONVERSATIONS:
            self._conversations.popitem(last=False)
        return conversation

    def _news(self, conversation: Conversation, standing: list[Diagnostic]) -> list[str]:
        """Each session hears of a lasting fault once. All else goes to whoever is next."""
        news = []
        for diagnostic in [*standing, *self._untold]:
            text = f"kward-host: {diagnostic}"
            if text not in conversation.told and text not in news:
                news.append(text)
            if diagnostic in standing or (diagnostic.path and diagnostic.level == "warning"):
                conversation.told.add(text)
        self._untold.clear()
        return news


def _parse(data: bytes) -> Mapping[str, Any]:
    try:
        event = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        raise UsageError("the event on stdin is not whole JSON.") from None
    return sendable(event, "The event")

"""The `Frontend`s of a remote session: what plugins say and ask becomes notifications, and answers come by id."""

from __future__ import annotations

import asyncio
from collections import deque
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from kward_host.base.limits import UNSAID_MESSAGES
from kward_host.base.tasks.concurrency import settle
from kward_host.frontends.shared.remote.shapes import wire_tool
from kward_host.frontends.shared.remote.turns import Json, Notify, present
from kward_host.pipeline.frontend import Frontend

if TYPE_CHECKING:
    from kward_host import requests

# Each notification that waits for an answer, and the key of its id.
ID_KEYS = {"tool/approvalRequested": "approvalRequestId", "ui/question": "questionRequestId", "ui/request": "requestId"}


class ClientChannel:
    """One session's way to its client."""

    def __init__(self, name: str, session_id: str, notify: Notify) -> None:
        self.name = name
        self.session_id = session_id
        self.notify = notify
        self._open: dict[str, tuple[str, asyncio.Future[Any]]] = {}

    def tell(self, method: str, params: Json) -> None:
        self.notify(method, {"sessionId": self.session_id, **params})

    async def ask(self, method: str, params: Json) -> Any:
        key, answer = str(uuid4()), asyncio.get_running_loop().create_future()
        self._open[key] = method, answer
        try:
            self.tell(method, {ID_KEYS[method]: key, **params})
            return await answer
        finally:
            del self._open[key]

    def asked_by(self, key: str) -> str | None:
        """The notification that waits under this id."""
        return self._open[key][0] if key in self._open else None

    def answer(self, method: str, key: str, value: Any) -> None:
        """An id that is unknown, answered already or of another kind of request is ignored."""
        if self.asked_by(key) == method:
            settle(self._open[key][1], value)

    def refuse_all(self) -> None:
        for _, answer in self._open.values():
            settle(answer, None)


class NotifyingFrontend(Frontend):
    """It cannot wait for the user. With `held`, what plugins say is kept there, for a command's output."""

    def __init__(self, channel: ClientChannel, *, holds: bool) -> None:
        self.name = channel.name
        self.held: deque[str] | None = deque(maxlen=UNSAID_MESSAGES) if holds else None
        self._channel = channel

    async def say(self, text: str) -> None:
        if self.held is None:
            self._channel.notify("hook/message", {"message": text})
        else:
            self.held.append(text)

    async def progress(self, request: requests.Progress) -> None:
        self._channel.tell("ui/progress", request.model_dump(exclude_none=True))

    async def notify(self, request: requests.Notify) -> None:
        self._channel.tell("ui/notification", request.model_dump())


class PromptingFrontend(NotifyingFrontend):
    """It can also put a plugin's questions to the user."""

    async def question(self, request: requests.Questions) -> Any:
        fields: Json = {"question": True, "header": True, "options": {"__all__": {"label", "description"}}}
        return await self._channel.ask("ui/question", request.model_dump(include={"questions": {"__all__": fields}}))

    async def select(self, request: requests.Select) -> Any:
        options = [option.model_dump(exclude_none=True) for option in request.options]
        return await self._request("select", request.model_dump() | {"options": options})

    async def confirm(self, request: requests.Confirm) -> Any:
        return await self._request("confirm", request.model_dump())

    async def input(self, request: requests.Input) -> Any:
        return await self._request("input", request.model_dump())

    async def _request(self, kind: str, payload: Json) -> Any:
        return await self._channel.ask("ui/request", {"kind": kind, "payload": payload})


class ApprovingFrontend(PromptingFrontend):
    """It can also put a call to the user for approval."""

    async def approve(self, request: requests.Approval) -> bool:
        """The call is shown as the hooks left it. An ask at another event goes by that event's name."""
        payload, is_tool = request.payload, request.event == "tool_call_before"
        shown = wire_tool(payload["tool_name"], payload["arguments"]) if is_tool else wire_tool(request.event, payload)
        about = {"toolCallId": payload["tool_call_id"] if is_tool else request.event_id, **shown}
        answer = await self._channel.ask("tool/approvalRequested", about | present(messages=request.messages or None))
        return answer is True

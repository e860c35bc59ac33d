"""The methods on sessions, their turns and their open requests."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

from kward_host.agent.operations import read_for
from kward_host.base.errors import HostError, UsageError
from kward_host.base.home import absolute, workspace_at
from kward_host.base.tasks.background import BackgroundTask
from kward_host.frontends.rpc.protocol import Method, Params
from kward_host.frontends.rpc.turns import turn_methods
from kward_host.frontends.shared.remote.dialogs import ID_KEYS, NotifyingFrontend
from kward_host.frontends.shared.remote.sessions import RemoteSession
from kward_host.frontends.shared.remote.turns import Json, Notify, TurnQueue, present
from kward_host.host import Host
from kward_host.session import Session

_FOOTER_SECONDS = 1


class RpcSession(RemoteSession):
    """A remote session with a footer. It lives until the client closes it."""

    def __init__(self, host: Host, workspace: str, notify: Notify) -> None:
        super().__init__(host, workspace, "rpc", notify)
        self.buffer = NotifyingFrontend(self.channel, holds=True)
        self._aside = self.session.with_origin(self.session.scope.origin)
        self._aside.frontend = self.buffer
        self._footer: Json = {"text": "", "segments": []}
        self._stale = asyncio.Event()
        self._refreshing: BackgroundTask | None = None

    @property
    def aside(self) -> Session:
        """The same session for work beside its turns, which cannot wait for the user and whose words are kept."""
        for name in ("id", "name", "path", "messages"):
            setattr(self._aside, name, getattr(self.session, name))
        return self._aside

    async def open(self) -> None:
        self.tell_faults()
        await self.refresh_footer()
        background = self._host.workers.background
        self._refreshing = background.start(self._keep_fresh(), "refreshing the footer")

    def tell_faults(self) -> None:
        """An editor's user may never see stderr, and must still learn of a guard that is not in force."""
        generation = self._host.generation
        for fault in [*generation.faults, *generation.read_workspace(self.session.workspace)[1]]:
            if fault.level in ("error", "warning"):
                self.channel.tell("ui/notification", {"message": str(fault), "level": fault.level})

    async def refresh_footer(self) -> None:
        with suppress(HostError):
            status = await self.aside.status()
            generation = await self.session.started_generation()
            orders = {key: source.order for key, source in generation.registry.statuses.items()}
            segments = [present(**vars(segment), order=orders.get(segment.id)) for segment in status.segments]
            footer = {"text": status.text, "segments": segments}
            if footer != self._footer:
                self._footer = footer
                self.channel.tell("ui/footer", footer)

    def after_turn(self) -> None:
        self._stale.set()

    async def close(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()
        await super().close()

    async def _keep_fresh(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_FOOTER_SECONDS):
                    await self._stale.wait()
            self._stale.clear()
            await self.refresh_footer()


class SessionMethods:
    """The `sessions/` and `turns/` methods, and the sessions that one client has open."""

    def __init__(self, host: Host, workspace: str, notify: Notify) -> None:
        self.open: dict[str, RpcSession] = {}
        self.workspace = workspace
        self._host = host
        self._notify = notify

    def methods(self) -> dict[str, Method]:
        def queues() -> list[TurnQueue]:
            return [remote.queue for remote in self.open.values()]

        async def queue_named(params: Params) -> TurnQueue | None:
            return self.find(params).queue if params.get("sessionId") else None

        return {
            "sessions/create": self._create,
            "sessions/resume": self._resume,
            "sessions/transcript": self._transcript,
            "sessions/close": self._close,
            "turns/start": self._start_turn,
            **turn_methods(queues, queue_named, lambda key: HostError(f"Unknown turn: {key}")),
            "tool/answerApproval": partial(self._answer, "tool/approvalRequested", "approved"),
            "ui/answerQuestion": partial(self._answer, "ui/question", "answers"),
            "ui/answerRequest": partial(self._answer, "ui/request", "value"),
        }

    def find(self, params: Params) -> RpcSession:
        key = params.text("sessionId")
        if key not in self.open:
            raise HostError(f"Unknown session: {key}")
        return self.open[key]

    async def close(self) -> None:
        await asyncio.gather(*(remote.close() for remote in self.open.values()))

    async def _create(self, params: Params) -> Json:
        remote, name = self._new(params.optional_text("workspaceRoot") or self.workspace), params.optional_text("name")
        if not name and params.get("resumeLast") is not False and remote.conversation.resume_last_if_wanted():
            return await self._opened(remote) | {"resumed": True, "messages": remote.transcript()["messages"]}
        remote.save(name or None)
        return await self._opened(remote)

    async def _resume(self, params: Params) -> Json:
        root = params.optional_text("workspaceRoot")
        try:
            transcript = read_for(absolute(params.text("path")), workspace_at(root) if root else None)
        except UsageError as error:
            raise HostError(str(error)) from None
        remote = self._new(transcript.header["workspace"])
        remote.conversation.take(transcript)
        return await self._opened(remote) | {"resumed": True}

    def _new(self, workspace: str) -> RpcSession:
        try:
            return RpcSession(self._host, workspace, self._notify)
        except UsageError as error:  # Kward counts a bad workspace as an internal error.
            raise HostError(str(error)) from None

    async def _opened(self, remote: RpcSession) -> Json:
        for other in list(self.open.values()):
            if other.is_unused and other.session.path != remote.session.path:
                await self.open.pop(other.id).close()
        await remote.open()
        self.open[remote.id] = remote
        return remote.describe()

    async def _transcript(self, params: Params) -> Json:
        return self.find(params).transcript()

    async def _close(self, params: Params) -> Json:
        await self.open.pop(self.find(params).id).close()
        return {"closed": True}

    async def _start_turn(self, params: Params) -> Json:
        rest: list[Any] = [params.get(key) for key in ("attachments", "options", "streamingBehavior", "context")]
        return (await self.find(params).start_turn(params.text("input"), *rest)).describe()

    async def _answer(self, asked_by: str, key: str, params: Params) -> Json:
        if key == "answers" and not isinstance(params.get(key), list | None):
            raise UsageError("answers must be an array, or null")
        for remote in [self.find(params)] if params.get("sessionId") else self.open.values():
            remote.channel.answer(asked_by, params.text(ID_KEYS[asked_by]), params.get(key))
        return {"ok": True}

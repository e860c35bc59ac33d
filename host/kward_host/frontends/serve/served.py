"""The host behind the app. It outlives a failed load, since a caller that gets no answer may go ahead."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kward_host.base.concurrency import now
from kward_host.base.errors import Diagnostic, HostError, Report, UsageError
from kward_host.base.home import Home, workspace_at
from kward_host.base.names import suggest
from kward_host.frontends.serve.metrics import Metrics
from kward_host.frontends.serve.stream import Stream
from kward_host.generations.generation import Generation
from kward_host.host import UnattendedHost, generation_of
from kward_host.pipeline.dispatch import Stage
from kward_host.pipeline.hook import Hook
from kward_host.session import Session, scope_of

LANGUAGES = ("ruby", "python", "command", "http", "prompt", "agent", "mcp", "claude-code", "kairo", "lxz")
_RETRY_SECONDS = 1
_IDLE_SESSIONS = 128
_REMEMBERED = 1000

log = logging.getLogger("kward_host")


class _Served(UnattendedHost):
    def __init__(self, only: frozenset[str], **options: Any) -> None:
        super().__init__(**options)
        self._sources = replace(self._sources, languages=only)

    @property
    def home(self) -> Home | None:
        return self._sources.home


class ServedHost:
    def __init__(self, workspace: str | os.PathLike[str], only: frozenset[str], options: Mapping[str, Any]) -> None:
        for name in only.difference(LANGUAGES):
            raise UsageError(f"No hook has the language {name}. Use {', '.join(LANGUAGES)}.{suggest(name, LANGUAGES)}")
        self.workspace = workspace_at(workspace)
        self.token = ""
        self.stream = Stream()
        self.metrics = Metrics()
        self.host = _Served(only, **{"watch": True, **options, "on_diagnostic": self.report})
        self.is_open = False
        self._only = only
        self._show: Report = options.get("on_diagnostic") or (lambda diagnostic: log.warning("%s", diagnostic))
        self._shown: set[Diagnostic] = set()
        self._opening = asyncio.Lock()
        self._failure, self._failed_at = "", float("-inf")
        self._idle: list[Session] = []
        self._generation: Generation | None = None

    def report(self, diagnostic: Diagnostic) -> None:
        """Each new session finds the workspace's faults again, and they are shown once for each load."""
        if diagnostic not in self._shown:
            self._show(diagnostic)
        if diagnostic.path and diagnostic.level != "log" and len(self._shown) < _REMEMBERED:
            self._shown.add(diagnostic)

    async def ready(self) -> Generation:
        """Raises HostError while the hooks cannot load."""
        if not self.is_open:
            async with self._opening:
                if not self.is_open and now() - self._failed_at >= _RETRY_SECONDS:
                    await self._open()
            if not self.is_open:
                raise HostError(self._failure)
        if (generation := generation_of(self.host)) is not self._generation:
            if self._generation:
                self._shown.clear()
            self._idle.clear()
            self._generation = generation
            generation.environment.secrets.add(self.token)
        return generation

    async def reload(self) -> None:
        """Raises HostError."""
        if self.is_open:
            await self.host.reload()
        self._failed_at = float("-inf")
        await self.ready()
        self.hooks()

    async def works(self) -> bool:
        try:
            await self.ready()
            self.hooks()
        except HostError:
            return False
        return True

    async def close(self) -> None:
        self.stream.close()
        async with self._opening:
            if self.is_open:
                self.is_open = False
                self._idle.clear()
                await self.host.__aexit__()

    def home(self) -> Home:
        if self.host.home is None:
            raise HostError("Switches and trust are kept in the home folder, and this host has none.")
        return self.host.home

    def hooks(self) -> list[Hook]:
        """Those that are served, in run order. Raises HostError if the workspace's cannot be used."""
        hooks = (session := self.borrow()).hooks
        self.give_back(session)
        return [hook for hook in hooks if not self._only or hook.language in self._only]

    def new_session(self) -> Session:
        """Always in our own workspace. A request's is a path on another machine, and only goes into its event."""
        session = self.host.session(self.workspace)
        session.frontend = self.stream
        scope = scope_of(session)
        scope.languages, scope.on_decided = self._only, self._decided
        return session

    def borrow(self) -> Session:
        """A new session reads files, which takes as long as an event does."""
        return self._idle.pop() if self._idle else self.new_session()

    def give_back(self, session: Session) -> None:
        """Only one that has worked: a new one must look again at a workspace that was broken."""
        if self.is_open and len(self._idle) < _IDLE_SESSIONS:
            self._idle.append(session)

    async def _open(self) -> None:
        try:
            await self.host.__aenter__()
            self.is_open, self._failure = True, ""
        except (HostError, OSError) as error:
            if str(error) != self._failure:
                self.report(Diagnostic(f"{error}\nUntil then, all that a hook could stop is denied.", level="error"))
            self._failure, self._failed_at = str(error), now()

    def _decided(self, stage: Stage) -> None:
        self.metrics.decided(stage)
        self.stream.decided(stage)

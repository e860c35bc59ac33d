"""The host behind the app. It outlives a failed load, since a caller that gets no answer may go ahead."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from kward_host.base.errors import Diagnostic, HostError, Report, UsageError
from kward_host.base.home import Home, workspace_at
from kward_host.base.spelling import suggest
from kward_host.base.tasks.concurrency import now
from kward_host.base.values import EMPTY
from kward_host.bundles.dialect import WITH_BUNDLES
from kward_host.frontends.serve.metrics import Metrics
from kward_host.frontends.serve.past import Past
from kward_host.frontends.serve.stream import Stream
from kward_host.frontends.shared.refusals import HooksNotLoaded, Refusals, audit_writer
from kward_host.generations.generation import Generation
from kward_host.generations.sources import EMBEDDED
from kward_host.host import Host, home_named
from kward_host.pipeline.audit.records import CheckRecords
from kward_host.pipeline.dispatch import Stage, is_off
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.origin import Origin
from kward_host.pipeline.table import HookTable
from kward_host.session import Session

LANGUAGES = ("ruby", "python", *(language for dialect in WITH_BUNDLES for language in dialect.languages))
_RETRY_SECONDS = 1
_REMEMBERED = 1000


def _log_for_an_embedder(diagnostic: Diagnostic) -> None:
    """As `Host` does. `kward-host serve` has a log of its own."""
    logging.getLogger("kward_host").warning("%s", diagnostic)


class ServedHost:
    """The app's host, with its stream and metrics. It opens on first need, and lives as long as the app."""

    def __init__(self, workspace: str | os.PathLike[str], only: frozenset[str], options: Mapping[str, Any]) -> None:
        for name in only.difference(LANGUAGES):
            raise UsageError(f"No hook has the language {name}. Use {', '.join(LANGUAGES)}.{suggest(name, LANGUAGES)}")
        self.workspace = workspace_at(workspace)
        self.token = ""
        self.stream = Stream()
        self.metrics = Metrics()
        mode = replace(options.get("mode", EMBEDDED), languages=only, expects_edits=False, has_callers_files=False)
        self.host = Host(
            **{"watch": True, **options, "on_diagnostic": self.report, "mode": mode, "workspace": workspace}
        )
        self.home = home_named(options["home"]) if "home" in options else home_named()
        self.past = Past(self.home)
        self.is_open = False
        self._only = only
        self._show: Report = options.get("on_diagnostic") or _log_for_an_embedder
        self._shown: set[Diagnostic] = set()
        self._opening = asyncio.Lock()
        self._failure, self._failed_at = "", float("-inf")
        self._own_session: Session | None = None
        self._generation: Generation | None = None

    def report(self, diagnostic: Diagnostic) -> None:
        """A broken workspace is read for each request, and its faults are shown once for each load."""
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
                raise HooksNotLoaded(self._failure)
        generation = self.host.generation
        if generation is not self._generation:
            if self._generation:
                self._shown.clear()
            self._own_session = None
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
            return not self.denies_for_missing_hooks()
        except HostError:
            return False

    def denies_for_missing_hooks(self) -> bool:
        """Raises HostError if the workspace's hooks cannot be used."""
        off = self.host.generation.disabled.current()
        return any(not is_off(hook, off) for hook in self.table().stand_ins("tool_call_before"))

    async def close(self) -> None:
        self.stream.close()
        async with self._opening:
            if self.is_open:
                self.is_open = False
                self._own_session = None
                await self.host.__aexit__()

    def refusals(self, workspace: str = "") -> Refusals:
        """`workspace` is the caller's, if it is known."""
        write = audit_writer(self.home, self.report) if self.home else self.past.remember
        return Refusals(write, workspace or str(self.workspace), self._secrets())

    def required_home(self) -> Home:
        if self.home is None:
            raise HostError("Switches and trust are kept in the home folder, and this host has none.")
        return self.home

    def table(self) -> HookTable:
        return self._session_with_hooks().hook_table()

    def hooks(self) -> list[Hook]:
        """Those that are served, in run order. Raises HostError if the workspace's cannot be used."""
        return [hook for hook in self.table().hooks if not self._only or hook.language in self._only]

    def session(self, via: str, *, event_id: str | None = None, native: Mapping[str, Any] = EMPTY) -> Session:
        """For one request, and always in our own workspace: a request's is a path on another machine."""
        origin = Origin(
            native=native,
            event_id=event_id,
            via=via,
            languages=self._only,
            on_decided=self._decided,
            shares_writes=True,
        )
        session = self._session_with_hooks().with_origin(origin)
        session.frontend = self.stream
        return session

    def _session_with_hooks(self) -> Session:
        """Reading them takes as long as an event does, so they are kept. Those that cannot be used are read again."""
        if self._own_session is None or not self._own_session.has_usable_hooks:
            self._own_session = self.host.session_from(Origin(), self.workspace)
        return self._own_session

    async def _open(self) -> None:
        try:
            await self.host.__aenter__()
            self.is_open, self._failure = True, ""
        except (HostError, OSError) as error:
            if str(error) != self._failure:
                self.report(Diagnostic(f"{error}\nUntil then, all that a hook could stop is denied.", level="error"))
            self._failure, self._failed_at = str(error), now()

    def _secrets(self) -> Collection[str]:
        return self._generation.environment.secrets if self._generation else [self.token]

    def _decided(self, stage: Stage) -> None:
        if self.home is None:
            self.past.remember(CheckRecords([stage], self._secrets()).lines(stage, None, None, None))
        self.metrics.decided(stage)
        self.stream.decided(stage)

"""One workspace's host, opened on first need, and the answers that it gives to agents' events."""

from __future__ import annotations

import asyncio
import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from kward_host.base.errors import Diagnostic, HostError, UsageError, describe_defect
from kward_host.base.files import locked, short_digest, write_bytes
from kward_host.base.home import Home, workspace_at
from kward_host.base.json_input import check_json_size
from kward_host.base.values import EMPTY, to_text
from kward_host.foreign.fallback import UndecidedEvent
from kward_host.foreign.protocol import Reply
from kward_host.frontends.hook.client.link import HookCall
from kward_host.frontends.hook.client.run_folder import result_guards_mark, run_folder
from kward_host.frontends.hook.warm_host.twin_entries import TwinEntries
from kward_host.frontends.shared.refusals import HooksNotLoaded, Refusals, audit_writer
from kward_host.frontends.shared.terminal.log import Log
from kward_host.frontends.shared.translation.heard import Heard
from kward_host.frontends.shared.translation.responder import Responder
from kward_host.frontends.shared.translation.translation import SessionMemory
from kward_host.frontends.shared.translation.undecided import undecided_answer
from kward_host.generations.sources import UNATTENDED, LoadMode
from kward_host.host import Host
from kward_host.pipeline.envelope import sendable
from kward_host.pipeline.origin import Origin

_INPUTS = ("tool_input", "toolArgs", "input", "output", "event")  # Where agents put what an error might quote.
_REPLY_SECONDS = 0.25  # Of the caller's time, this much is kept for the answer to reach it.


class Answerer:
    """Answers the calls of one warm host. The `Host` that it opens closes with `stack`."""

    def __init__(
        self,
        workspace: Path,
        stack: AsyncExitStack,
        *,
        log: Log | None = None,
        mode: LoadMode = UNATTENDED,
        on_open: Callable[[], None] = lambda: None,
    ) -> None:
        self.host: Host | None = None
        self._workspace = workspace
        self._stack = stack
        self._log = log
        self._mode = mode
        self._on_open = on_open
        self._home = Home.of_user()
        self._opening = asyncio.Lock()
        self._responder = Responder()
        self._twins = TwinEntries()
        self._guards_results: bool | None = None  # None until the hooks have loaded.

    async def answer(self, client: str, event: str, data: bytes, env: Mapping[str, str], seconds: float) -> bytes:
        """`answer_request`, for a call that begins now."""
        return await self.answer_request(HookCall(client, event, seconds, time.monotonic() + seconds, dict(env), data))

    async def answer_request(self, request: HookCall) -> bytes:
        """The hooks' answer as JSON, or the safe one."""
        event: Mapping[str, Any] = EMPTY
        try:
            async with asyncio.timeout(request.deadline - time.monotonic() - _REPLY_SECONDS):
                event = _parse(request.data)
                answer = await self._ask_hooks(request, event)
        except Exception as error:
            return self._undecided(request, self._as_host_error(error, request), [event.get(key) for key in _INPUTS])
        return json.dumps(answer).encode()

    async def _ask_hooks(self, request: HookCall, sent: Mapping[str, Any]) -> Mapping[str, Any]:
        heard = Heard.through(request.client, sent, request.event, request.variables)
        if heard.role is None:
            return heard.answer(Reply())
        entry = request.client, request.variables.get("PATH")  # A project's entry adds to PATH.
        return heard.answer(await self._twins.reply(heard, entry, lambda: self._run_hooks(request, heard)))

    async def _run_hooks(self, request: HookCall, heard: Heard) -> Reply:
        host = await self._ready()
        variables = {name: to_text(value) for name, value in request.variables.items()}
        origin = Origin(env=variables, inherits_env=False, native=heard.event)
        session = host.session_from(origin, self._root, has_caught_up=True)
        if session.has_usable_hooks:
            self._note_result_guards(session.guards_results, request)
        agent, session_id = heard.agent.name, heard.session_id
        memory = self._responder.memory_of(agent, session_id)
        with rounds_on_disk(memory, agent, session_id) if heard.role in ("prompt", "stop") else nullcontext():
            return await self._responder.reply(heard, session)

    def _note_result_guards(self, are_there: bool, request: HookCall) -> None:
        """A tool runs only after a host has allowed it, so the mark is current when its result comes."""
        if are_there != self._guards_results:
            self._guards_results, mark = are_there, Path(result_guards_mark(request.variables))
            with suppress(OSError):
                if are_there:
                    mark.touch()
                else:
                    mark.unlink()

    def _undecided(self, request: HookCall, error: HostError, tool_input: object) -> bytes:
        guarded = self._guards_results or os.path.exists(result_guards_mark(request.variables))
        event = UndecidedEvent(request.client, request.event, request.data, request.variables)
        return undecided_answer(self._refusals(request), event, error, tool_input, guards_results=guarded)

    @cached_property
    def _root(self) -> Path:
        return workspace_at(self._workspace)

    async def _ready(self) -> Host:
        """A load that failed is tried again each time, so that mending the file is enough."""
        async with self._opening:
            if self.host is None:
                try:
                    host = Host(on_diagnostic=self._report, watch=True, mode=self._mode)
                    self.host = await self._stack.enter_async_context(host)
                except HostError as error:
                    raise HooksNotLoaded(str(error)) from None
                self._on_open()
                return self.host
        await self.host.catch_up()
        return self.host

    def _report(self, diagnostic: Diagnostic) -> None:
        self._responder.untold.append(diagnostic)
        if self._log:
            self._log.diagnostic(diagnostic)

    def _as_host_error(self, error: Exception, request: HookCall) -> HostError:
        if isinstance(error, HostError):
            return error
        if isinstance(error, TimeoutError):
            return HostError(f"the hooks took more than {request.seconds:g}s.")
        if self._log:
            self._log.write("error", "An event could not be decided.", exc_info=error)
        return HostError(f"the host failed with {describe_defect(error)}.")

    def _refusals(self, request: HookCall) -> Refusals:
        caller_has_left = time.monotonic() > request.deadline  # Then it has recorded a refusal of its own.
        secrets = self.host.secrets if self.host else ()
        write = None if caller_has_left else audit_writer(self._home, self._report)
        return Refusals(write, str(self._workspace), secrets)


def _parse(data: bytes) -> Mapping[str, Any]:
    check_json_size(data, "The event")
    try:
        event = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        raise UsageError("the event on stdin is not whole JSON.") from None
    return sendable(event, "The event")


@contextmanager
def rounds_on_disk(memory: SessionMemory, agent: str, session_id: str) -> Iterator[None]:
    """For the length of a prompt or a stop. If the disk fails, the host's own count serves."""
    path = Path(run_folder(), short_digest(f"{agent} {session_id}") + ".rounds")
    with suppress(OSError, ValueError, TypeError):
        memory.rounds.used, memory.sent_back_for = json.loads(path.read_bytes())
    yield
    with suppress(OSError, HostError):
        if memory.sent_back_for is None:
            path.unlink(missing_ok=True)
        else:
            with locked(path.with_name("rounds")):  # One lock for all sessions, so that none leaves a lock behind.
                write_bytes(path, json.dumps([memory.rounds.used, memory.sent_back_for]).encode())

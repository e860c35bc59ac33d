"""One shim process, and the calls in both directions that share its channel."""

from __future__ import annotations

import asyncio
import contextlib
import fcntl
import os
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from kward_host.base.errors import Crash, Failure, UsageError, timed_out
from kward_host.base.limits import ABORT_SECONDS, MIB, SHIM_START_SECONDS, STOP_TASKS_SECONDS
from kward_host.base.process.child import DEPTH_VARIABLE, Child, describe_exit, next_depth
from kward_host.base.process.terminal_loan import TerminalLender
from kward_host.base.tasks.concurrency import Workers, settle
from kward_host.base.values import valid_text
from kward_host.pipeline.event import Event
from kward_host.plugins.calls.call import Call
from kward_host.plugins.calls.cancellation import Cancelled
from kward_host.plugins.services.updating import Update
from kward_host.ruby.interpreter import Interpreter
from kward_host.ruby.output import ForwardedOutput
from kward_host.ruby.progress import Progress
from kward_host.ruby.wire import NOTICE, REPLY, REQUEST, Decoder, Encoder, WireError

OnReply = Callable[[Failure | None, Any], None]
Serve = Callable[["ShimProcess", str, list[Any]], Any]  # Gives the result, or something to await for it.

# The Ruby class that each of our errors is raised as. Anything else is a RuntimeError.
_RUBY_ERRORS = ((ValueError | UsageError, "ArgumentError"), (Cancelled, "CancelledError"))


class ShimProcess:
    """One Ruby process, from its start to its death. It is never restarted."""

    _serve: Serve

    def __init__(self, interpreter: Interpreter, workers: Workers) -> None:
        self.interpreter = interpreter
        self.about: dict[str, str] = {}  # Ruby's `version`, and the `codec` in use.
        self.death: Crash | None = None
        self.on_death: Callable[[Crash], None] | None = None
        self.calls: dict[int, Call] = {}
        self.events: dict[int, Event] = {}  # That of each batch of hooks under way, by the call's id.
        self.hook_deadlines: dict[int, Callable[[], float]] = {}  # For each batch, that of its running hook.
        self.updates: dict[int, Update] = {}  # The calls of `storage.update` under way, by the shim's number.
        self.progress = Progress()
        self.terminal = TerminalLender()  # For its debuggers.
        self.loop = workers.loop
        self._workers = workers
        self._ids = count(1)
        self._pending: dict[int, OnReply] = {}
        self._decoder = Decoder()
        self._frame = Encoder().frame
        self._output = ForwardedOutput()
        self._reason: str | None = None
        self._exited: asyncio.Future[None] = self.loop.create_future()
        self._idle: asyncio.Event | None = None
        try:
            self._child = Child(
                interpreter.argv,
                cwd=interpreter.cwd,
                env=interpreter.environment(),
                pass_fds=[self.progress.fd],
                on_stdout=self._receive,
                on_stderr=self._output.take,
                on_exit=self._on_exit,
            )
        except OSError:
            self.progress.close()
            raise
        self.pid = self._child.pid
        if sys.platform == "linux":
            with contextlib.suppress(OSError):  # Where pipes can grow, a large event needs one write.
                fcntl.fcntl(self._child.stdin or -1, fcntl.F_SETPIPE_SZ, MIB)

    def as_spare(self) -> ShimProcess:
        """Have it use the wait for `start` to prepare."""
        self.notify("prepare", None)
        return self

    async def start(self, serve: Serve, workspace: Path | None = None) -> ShimProcess:
        """Plugins work in `workspace`, else where we do. Raises Crash, in the words of Ruby or its wrapper."""
        self._serve = serve
        try:
            folder = str(workspace if workspace and workspace.is_dir() else os.getcwd())
        except OSError:
            folder = "/"
        try:
            variables = os.environ | {DEPTH_VARIABLE: next_depth()} | ({"PWD": folder} if workspace else {})
            pairs = [
                os.fsencode(f"{name}={value}").hex() for name, value in variables.items()
            ]  # They need not be text.
            arguments = [self.progress.fd, folder, pairs, self.interpreter.older]
            self.about = await self.request("start", arguments, SHIM_START_SECONDS)
        except Failure as failure:
            self.kill("did not start")
            printed = "\n".join(filter(None, (self._decoder.preamble.decode(errors="replace").strip(), failure.quote)))
            raise Crash(failure.cause, printed or self._output.tail) from None
        except BaseException:
            self.kill("was not needed")
            raise
        self._output.shown = True
        return self

    def send(self, method: str, arguments: list[Any], on_reply: OnReply) -> int:
        """`on_reply` is called exactly once, at the latest when the process dies, which must not have happened yet."""
        call_id = next(self._ids)
        frame = self._frame([REQUEST, call_id, method, arguments])
        self._child.write(*frame, gather=bool(self._pending))
        self._pending[call_id] = on_reply
        return call_id

    def notify(self, method: str, *arguments: Any) -> None:
        self._child.write(*self._frame([NOTICE, method, arguments]))

    async def request(self, method: str, arguments: list[Any], seconds: float | None, call: Call | None = None) -> Any:
        """Raises Failure. Past `seconds` the shim must end the work, or be replaced."""
        if self.death:
            raise self.death.with_traceback(None)
        replied: asyncio.Future[tuple[Failure | None, Any]] = self.loop.create_future()
        call_id = self.send(method, arguments, lambda *reply: settle(replied, reply))
        if call:
            self.calls[call_id] = call
            replied.add_done_callback(lambda _: self.calls.pop(call_id))
        try:
            await asyncio.wait([replied], timeout=seconds)
        except asyncio.CancelledError:
            # With nobody left to keep its deadline, work that has one is ended now.
            self.notify("abort" if seconds else "cancel", call_id)
            raise
        if not replied.done():
            self.notify("abort", call_id, None)
            await asyncio.wait([replied], timeout=ABORT_SECONDS)
            if not replied.done():
                self.kill("was replaced, because it no longer answered")
            raise timed_out(seconds or 0)
        failure, result = replied.result()
        if failure:
            raise failure
        return result

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    async def wait_idle(self) -> None:
        while self._pending:
            self._idle = asyncio.Event()
            await self._idle.wait()

    def kill(self, reason: str) -> None:
        if not self.death:
            self._reason = reason
            self._child.kill()
            self._on_exit(-9)  # Even if the system is slow to end it, nobody waits any longer.

    async def close(self) -> None:
        """Ask first, so that Ruby flushes its files and runs `at_exit`; then force."""
        self.on_death = None
        self._reason = "was closed"
        self.notify("close", STOP_TASKS_SECONDS)
        await asyncio.wait([self._exited], timeout=2 * STOP_TASKS_SECONDS)
        self.kill("was closed")

    def _receive(self, data: bytes) -> None:
        if not data:  # Usually the exit follows at once, and says more.
            self.loop.call_later(ABORT_SECONDS, self.kill, "closed its channel")
        try:
            messages = self._decoder.feed(data)
        except WireError as error:
            self._child.close()
            self.kill(f"was replaced, because {error}")
            return
        for message in messages:
            if message[0] != REPLY:
                self._answer(message[1] if message[0] == REQUEST else None, *message[-2:])
            elif on_reply := self._pending.pop(message[1], None):
                on_reply(message[2] and failure_from(message[2]), message[3])
        if self._idle and not self._pending:
            self._idle.set()

    def _answer(self, call_id: int | None, method: str, arguments: list[Any]) -> None:
        """Never waits, since replies to other calls come on the same channel."""
        try:
            result = self._serve(self, method, arguments)
        except Exception as error:
            self._reply(call_id, error, None)
            return
        if asyncio.iscoroutine(result) or asyncio.isfuture(result):
            self._workers.background.start(self._reply_later(call_id, result), "answering a Ruby plugin")
        else:
            self._reply(call_id, None, result)

    async def _reply_later(self, call_id: int | None, work: Any) -> None:
        try:
            self._reply(call_id, None, await work)
        except Exception as error:
            self._reply(call_id, error, None)

    def _reply(self, call_id: int | None, error: Exception | None, result: Any) -> None:
        if call_id is not None:
            kind = next((name for ours, name in _RUBY_ERRORS if isinstance(error, ours)), "RuntimeError")
            self._child.write(
                *self._frame([REPLY, call_id, error and {"class": kind, "message": valid_text(str(error))}, result])
            )

    def _on_exit(self, status: int) -> None:
        if self.death:
            return
        cause = f"the Ruby shim {self._reason}" if self._reason else f"the Ruby shim died ({describe_exit(status)})"
        self.death = Crash(cause, "" if self._reason == "was closed" else self._output.tail)
        if not self._reason:
            self._child.kill()  # What its plugins had started.
        self._child.close()
        self.terminal.take_back()
        while self.updates:
            self.updates.popitem()[1].end()
        while self._pending:
            self._pending.pop(next(iter(self._pending)))(self.death, None)
        self.progress.close()
        if self._idle:
            self._idle.set()
        settle(self._exited, None)
        if self.on_death:
            self.on_death(self.death)


def failure_from(error: dict[str, Any]) -> Failure:
    """An error as the shim describes it."""
    note = "; ".join(filter(None, (error.get("class"), error.get("hint"))))
    return Failure(quote=error.get("message") or "", note=note, path=error.get("path"), line=error.get("line"))

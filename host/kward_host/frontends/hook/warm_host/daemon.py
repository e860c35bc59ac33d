"""The warm host's process. `launch` starts it in the workspace, with its socket already made."""

from __future__ import annotations

import asyncio
import faulthandler
import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import anyio
from anyio.abc import TaskGroup

from kward_host.base.config import Settings
from kward_host.base.errors import HostError
from kward_host.base.import_path import OWN_FOLDER
from kward_host.base.limits import MIB
from kward_host.base.process.child import DEPTH_VARIABLE, next_depth
from kward_host.base.process.forks import end_forks_with_this_process, keep_from_forks, keep_signals_from_forks
from kward_host.base.tasks.own_loop import run_own_loop
from kward_host.frontends.hook.client import link
from kward_host.frontends.hook.warm_host.answering import Answerer
from kward_host.frontends.hook.warm_host.running_hosts import forget_old_files, show_as_running
from kward_host.frontends.hook.warm_host.socket_file import SocketFile, retire_least_used_hosts
from kward_host.frontends.shared.terminal.log import FORMAT_VARIABLE, Log
from kward_host.generations.sources import UNATTENDED
from kward_host.ruby.interpreter import SHIM

LOG_BYTES = 10 * MIB
_LOOK_SECONDS = 1
_TRANSFER_SECONDS = 30  # For a request to arrive, or a reply to leave.
_CLOSING_SECONDS = 30
_BEAT_SECONDS = 0.5
_GRACE_SECONDS = 2
_LONGEST_SECONDS = 24 * 3600


def end_process_in(seconds: float) -> None:
    """Replaces the last such order. Each thread's stack goes to the log first, which shows the line at fault.

    The timer is a thread of C that needs no interpreter lock, so it fires even while a plugin holds that lock.
    """
    faulthandler.dump_traceback_later(min(seconds, _LONGEST_SECONDS), exit=True, file=2)


class FreezeTimer:
    """Puts off the process's end for as long as the loop runs."""

    def __init__(self, longest_block: Callable[[], float]) -> None:
        """`longest_block` returns the seconds for which a plugin may block the loop and still meet its deadline."""
        self._longest_block = longest_block

    def postpone(self) -> None:
        end_process_in(self._longest_block() + _BEAT_SECONDS + _GRACE_SECONDS)

    async def keep_postponing(self) -> None:
        while True:
            self.postpone()
            await anyio.sleep(_BEAT_SECONDS)


class Daemon:
    """Takes calls on the socket until it is idle, told to stop, or no longer fit to serve."""

    def __init__(self, socket_file: SocketFile, listener: socket.socket, log: Log, stack: AsyncExitStack) -> None:
        self._listener = listener
        listener.setblocking(False)
        self._socket_file = socket_file
        self._log = log
        self._build = link.build()
        self._code = _own_code()
        self._code_checked = time.monotonic()
        self._workspace = Path.cwd()
        self._workspace_as_entered = os.stat(".")
        mode = replace(UNATTENDED, on_abandoned=self._on_abandoned_code)
        self._freeze_timer = FreezeTimer(self._longest_block)
        self._answerer = Answerer(self._workspace, stack, log=log, mode=mode, on_open=self._freeze_timer.postpone)
        self._ending = asyncio.Event()
        self._connections: set[socket.socket] = set()
        self._last_call = time.monotonic()

    async def serve(self) -> None:
        """Returns once the calls that it has taken are answered."""
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._end, "it was told to stop")
        keep_signals_from_forks(signal.SIGTERM)
        keep_from_forks(lambda: [each.fileno() for each in (self._listener, *self._connections)])
        async with anyio.create_task_group() as timers:
            timers.start_soon(self._freeze_timer.keep_postponing)
            async with anyio.create_task_group() as calls:
                async with anyio.create_task_group() as listening:
                    listening.start_soon(self._accept, calls)
                    listening.start_soon(self._end_when_not_needed)
                    await self._ending.wait()
                    listening.cancel_scope.cancel()
                self._listener.close()  # Callers that still wait in its queue turn to another host.
            timers.cancel_scope.cancel()

    def _end(self, reason: str) -> None:
        """The name goes at once, so that the very next call finds no socket and starts a new host."""
        if not self._ending.is_set():
            self._socket_file.remove()
            self._ending.set()
            asyncio.get_running_loop().call_soon(lambda: self._log.write("info", "The host ends.", reason=reason))

    def _on_abandoned_code(self) -> None:
        """A thread cannot be ended. It may spin, or hold a lock or a pool's worker that later calls would need."""
        if self._ending.is_set():
            return
        host = self._answerer.host
        if host and host.is_reloading:
            return  # A new host could not load these files either, and this one has the last good hooks.
        self._end("Python plugin code has outlasted its deadline, and may still be running")

    def _settings(self) -> Settings:
        host = self._answerer.host
        return host.generation.settings if host else Settings()

    def _longest_block(self) -> float:
        settings = self._settings()
        return max(settings.hook_timeout_seconds, settings.load_timeout_seconds)

    async def _end_when_not_needed(self) -> None:
        while True:
            await anyio.sleep(min(_LOOK_SECONDS, self._settings().idle_seconds))
            if os.fstat(2).st_size > LOG_BYTES:
                os.ftruncate(2, 0)
            if not self._connections and time.monotonic() - self._last_call >= self._settings().idle_seconds:
                self._end("it is idle")
            if not self._socket_file.is_ours():
                self._end("its socket was removed")
            self._end_if_workspace_is_gone()

    def _end_if_workspace_is_gone(self) -> None:
        with suppress(OSError):
            if os.path.samestat(self._workspace.stat(), self._workspace_as_entered):
                return
        self._end("its workspace was removed or replaced")

    def _end_if_code_has_changed(self) -> None:
        """The build tells of an upgrade, but not of `git pull` in an editable install."""
        if time.monotonic() - self._code_checked >= _LOOK_SECONDS:
            self._code_checked = time.monotonic()
            if _own_code() != self._code:
                self._end("the code of kward-host has changed")

    async def _accept(self, calls: TaskGroup) -> None:
        while True:
            await anyio.wait_readable(self._listener)
            try:
                connection, _ = self._listener.accept()
            except (BlockingIOError, ConnectionError):
                continue
            except OSError as error:  # Most likely a plugin has used up the descriptors, and a new host has them all.
                self._end(f"it cannot accept calls: {error.strerror}")
                return
            connection.setblocking(False)
            self._connections.add(connection)
            calls.start_soon(self._serve_connection, connection)

    async def _serve_connection(self, connection: socket.socket) -> None:
        try:
            with suppress(ConnectionError, TimeoutError):  # The caller has gone.
                await self._exchange(connection)
        except Exception as error:  # It must not cancel the other calls in the group.
            self._log.write("error", "A call failed.", exc_info=error)
        finally:
            self._connections.discard(connection)
            connection.close()

    async def _exchange(self, connection: socket.socket) -> None:
        request = link.HookCall.decode(await _receive(connection), self._build)
        if request is None:
            self._end("another build of kward-host has called")
        self._end_if_workspace_is_gone()
        self._end_if_code_has_changed()
        if request is None or self._ending.is_set():
            return
        self._socket_file.note_call()
        await _send(connection, link.TAKEN)  # This fails if the caller has turned to another host.
        answer = await self._answerer.answer_request(request)
        self._last_call = time.monotonic()
        await _send(connection, answer + link.END)


def _own_code() -> dict[str, int]:
    """When each of our source files was last written."""
    times: dict[str, int] = {}
    folders = [f"{OWN_FOLDER}/kward_host", str(SHIM)]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.name.endswith((".py", ".rb")):
                    times[entry.path] = entry.stat().st_mtime_ns
                elif entry.name != "__pycache__" and entry.is_dir():
                    folders.append(entry.path)
    return times


async def _receive(connection: socket.socket) -> bytes:
    message = bytearray()
    async with asyncio.timeout(_TRANSFER_SECONDS):
        while not link.HookCall.is_whole(message):
            part = await asyncio.get_running_loop().sock_recv(connection, MIB // 4)
            if not part:
                raise ConnectionResetError
            message += part
    return bytes(message)


async def _send(connection: socket.socket, data: bytes) -> None:
    async with asyncio.timeout(_TRANSFER_SECONDS):
        await asyncio.get_running_loop().sock_sendall(connection, data)


async def _serve_and_exit(socket_file: SocketFile, listener: socket.socket, log: Log) -> NoReturn:
    """It exits from inside the loop, since a thread or task that a plugin left must not keep the lock."""
    try:
        async with AsyncExitStack() as stack:
            await Daemon(socket_file, listener, log, stack).serve()
            end_process_in(_CLOSING_SECONDS)
    except BaseException as error:
        log.write("error", "The host failed.", exc_info=error)
    finally:
        os._exit(0)


def run_daemon(name: str, listener: int, inode: int) -> None:
    """`listener` is an inherited descriptor, and `inode` that of its file. It never returns."""
    os.set_inheritable(listener, False)
    lock = show_as_running(name)
    keep_from_forks(lambda: [lock])
    end_forks_with_this_process()
    log = Log(os.environ.get(FORMAT_VARIABLE, "text"))
    log.take_in_libraries()
    retire_least_used_hosts()
    forget_old_files()
    with suppress(HostError):  # Then the host refuses to open, and says why.
        os.environ[DEPTH_VARIABLE] = next_depth()  # For Python plugins' children, which may call `hook` again.
    run_own_loop(_serve_and_exit(SocketFile(name, inode), socket.socket(fileno=listener), log))

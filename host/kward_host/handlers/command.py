"""A hook that is a program: the event on its stdin, a decision on its stdout."""

from __future__ import annotations

import asyncio
import errno
import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from kward_host.base.child import DEPTH_VARIABLE, Child, describe_exit
from kward_host.base.concurrency import settle
from kward_host.base.errors import Failure
from kward_host.base.limits import HOOK_OUTPUT_BYTES, MIB
from kward_host.pipeline.decision import Decision, read_json_decision
from kward_host.pipeline.event import Event, event_json
from kward_host.pipeline.scope import Scope

_STDERR_TAIL = 2000


class Ended(NamedTuple):
    status: int
    stdout: bytes
    stderr: str

    def output(self) -> bytes:
        """Raises Failure unless the program succeeded."""
        if self.status and self.stderr:
            raise Failure("Command hook failed", self.stderr, describe_exit(self.status))
        if self.status:
            raise Failure(f"Command hook failed: {describe_exit(self.status)}")
        return self.stdout


@dataclass(frozen=True)
class CommandHook:
    argv: tuple[str, ...]
    env: Mapping[str, str]
    seconds: float
    depth: str
    confined: bool = False  # Its stderr is capped too, and a kill reaches descendants that left its group.

    language = "command"

    async def decide(self, event: Event, scope: Scope) -> Decision:
        return read_json_decision((await self.run(event_json(event), scope, {})).output(), "Command")

    async def run(self, data: bytes, scope: Scope, more: Mapping[str, str]) -> Ended:
        """`more` is added to the environment. Raises Failure if the program does not start, or does not end."""
        own = _encoded({**scope.env, **self.env, **more, "PWD": scope.root, DEPTH_VARIABLE: self.depth})
        try:
            run = _Run(self.argv, scope.root, {**os.environb, **own} if scope.inherits_env else own, self.confined)
        except OSError as error:
            if error.errno == errno.E2BIG:
                raise Failure("Command hook failed: its environment is larger than the system allows") from None
            cause = self.why_unusable(scope.root, scope.env) or f"{self.argv[0]} cannot be started: {error.strerror}"
            raise Failure(f"Command hook failed: {cause}") from None
        return await run.finish(data, self.seconds)

    def why_unusable(self, workspace: str, env: Mapping[str, str]) -> str | None:
        """Why the program cannot start, and the fix."""
        return why_it_cannot_start(self.argv[0], workspace, {**env, **self.env})


def why_it_cannot_start(name: str, workspace: str, env: Mapping[str, str]) -> str | None:
    if not os.path.isdir(workspace):
        return f"the workspace {workspace} is gone"
    search = {**os.environ, **env}.get("PATH")
    path = os.path.join(workspace, name) if "/" in name else shutil.which(name, os.F_OK, search)
    if path is None or not os.path.exists(path):
        return _not_found(name, path)
    if os.path.isdir(path):
        return f"{path} is a folder, not a program"
    if not os.access(path, os.X_OK):
        return f"{path} is not executable. Run: chmod +x {shlex.quote(path)}"
    return _first_line_fault(path, search)


def _encoded(env: Mapping[str, str]) -> dict[bytes, bytes]:
    return {key.encode(): value.encode(errors="surrogateescape") for key, value in env.items()}


def _not_found(name: str, path: str | None) -> str:
    if "$" in name or "=" in name:
        return f"{name} was not found. There is no shell: write ~ for the home folder, and put variables under env"
    if path:
        return f"{os.path.normpath(path)} does not exist. Mend the command, and quote a path that has spaces"
    return f"{name} is not on PATH. Install it, or give its path"


def _first_line_fault(path: str, search: str | None) -> str | None:
    try:
        with open(path, "rb") as file:
            first = file.readline(512).removesuffix(b"\n")
    except OSError:
        return None
    if first.startswith(b"\xef\xbb\xbf#!"):
        return f"{path} has a byte order mark before its #! line. Save it as UTF-8 without BOM"
    if not first.startswith(b"#!"):
        return None
    if first.endswith(b"\r"):
        return f"{path} has CRLF line ends, which break its #! line. Save it with LF"
    for word in [os.fsdecode(word) for word in first[2:].split()][: 2 if b"/env " in first else 1]:
        if not word.startswith("-") and not shutil.which(word, path=search):
            return f"{path} needs {word}, which is not installed. Install it, or mend the #! line"
    return None


class _Run:
    def __init__(self, argv: tuple[str, ...], cwd: str, env: Mapping[bytes, bytes], confined: bool) -> None:
        self._confined = confined
        self._stderr_bytes = 0
        self._done: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._stdout = bytearray()
        self._stderr = b""
        self._stdout_ended = False
        self._program = argv[0]
        self._cwd = cwd
        self._search = os.fsdecode(env.get(b"PATH", b"")) or None
        try:
            self._child = self._start(argv, env)
        except OSError as error:
            if error.errno != errno.ENOEXEC or self._script_fault():
                raise
            self._child = self._start(("/bin/sh", self._script(), *argv[1:]), env)  # No #! line: as Ruby does.

    async def finish(self, data: bytes, seconds: float) -> Ended:
        late = Failure(f"Command hook timed out after {seconds:g}s")
        timer = self._done.get_loop().call_later(seconds, settle, self._done, late)
        try:
            self._child.write(data, last=True)
            await self._done
        except BaseException:
            self._child.kill(strays=self._confined)
            raise
        finally:
            timer.cancel()
            self._child.close()
        if self._child.status and (fault := self._script_fault()):
            raise Failure(f"Command hook failed: {fault}")
        return Ended(self._child.status or 0, bytes(self._stdout), self._stderr.decode(errors="replace").strip())

    def _start(self, argv: tuple[str, ...], env: Mapping[bytes, bytes]) -> Child:
        return Child(
            argv, cwd=self._cwd, env=env, on_stdout=self._on_stdout, on_stderr=self._on_stderr, on_exit=self._check
        )

    def _script(self) -> str:
        found = None if "/" in self._program else shutil.which(self._program, path=self._search)
        return os.path.join(self._cwd, found or self._program)

    def _script_fault(self) -> str | None:
        return _first_line_fault(self._script(), self._search)

    def _on_stdout(self, data: bytes) -> None:
        self._stdout += data
        self._stdout_ended = not data
        if len(self._stdout) > HOOK_OUTPUT_BYTES:
            self._overflow()
        elif not data or data.endswith(b"\n"):
            self._check(self._child.status)

    def _on_stderr(self, data: bytes) -> None:
        self._stderr = (self._stderr + data)[-_STDERR_TAIL:]
        self._stderr_bytes += len(data)
        if self._confined and self._stderr_bytes > HOOK_OUTPUT_BYTES:
            self._overflow()

    def _overflow(self) -> None:
        self._child.close()
        settle(self._done, Failure(f"Command hook wrote more than the limit of {HOOK_OUTPUT_BYTES // MIB} MiB"))

    def _check(self, status: int | None) -> None:
        # Silence allows, so it counts only once no grandchild holds the pipe and could still deny.
        if status is not None and (status or self._stdout_ended or self._stdout.strip()):
            settle(self._done, None)

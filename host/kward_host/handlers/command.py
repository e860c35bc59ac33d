"""A hook that is a program: the event on its stdin, a decision on its stdout."""

from __future__ import annotations

import errno
import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from string import Template
from typing import Any

from kward_host.base.errors import Failure
from kward_host.base.limits import HOOK_OUTPUT_BYTES, MIB
from kward_host.base.process.child import DEPTH_VARIABLE
from kward_host.base.process.child_run import Output, run_to_end
from kward_host.handlers.output import HookOutput, compact_json
from kward_host.handlers.script_words import first_command, script_of
from kward_host.pipeline.scope import Scope

_STDERR_TAIL = 2000


@dataclass(frozen=True)
class CommandHook:
    """The program of one hook entry. It lives as long as its generation, and starts afresh for each event."""

    argv: tuple[str, ...]
    env: Mapping[str, str]
    seconds: float
    depth: str
    confined: bool = False  # Its stderr is capped too, and a kill reaches descendants that left its group.
    folder: str | None = None  # Where it runs, if that is not the workspace.

    language = "command"

    async def ask(self, given: Mapping[str, Any], scope: Scope) -> HookOutput:
        return await self.run(compact_json(given).encode(), scope)

    async def run(self, data: bytes, scope: Scope) -> HookOutput:
        """`data` is its stdin. Raises Failure if the program does not start, or does not end."""
        folder = self.folder or scope.root
        env = _encoded({**scope.origin.env, **self.env, "PWD": folder, DEPTH_VARIABLE: self.depth})
        if scope.origin.inherits_env:
            env = {**os.environb, **env}
        search = os.fsdecode(env.get(b"PATH", b"")) or None
        output = _BoundedOutput(limits_stderr=self.confined)
        run = partial(
            run_to_end,
            output=output,
            cwd=folder,
            env=env,
            seconds=self.seconds,
            stdin=data,
            kill_strays=self.confined,
        )
        try:
            try:
                status = await run(self.argv)
            except OSError as error:
                script = _script_path(self.argv[0], folder, search)
                if error.errno != errno.ENOEXEC or _first_line_fault(script, search):
                    raise
                status = await run(("/bin/sh", script, *self.argv[1:]))  # It has no #! line. Ruby does the same.
        except OSError as error:
            raise Failure(f"Command hook failed: {self._why_it_did_not_start(error, scope)}") from None
        except Failure as failure:
            raise HookOutput.of(bytes(output.stdout)).standing(failure) from None
        if status is None:
            raise HookOutput.of(bytes(output.stdout)).standing(
                Failure(f"Command hook timed out after {self.seconds:g}s")
            )
        fault = _first_line_fault(_script_path(self.argv[0], folder, search), search) if status else None
        if fault:
            raise Failure(f"Command hook failed: {fault}")
        return HookOutput.of(bytes(output.stdout), status, output.stderr.decode(errors="replace").strip())

    def _why_it_did_not_start(self, error: OSError, scope: Scope) -> str:
        if error.errno == errno.E2BIG:
            return "its environment is larger than the system allows"
        return self.why_unusable(scope.root, scope.origin.env) or f"{self.argv[0]} cannot be started: {error.strerror}"

    def why_unusable(self, workspace: str, env: Mapping[str, str]) -> str | None:
        """Why the program cannot start, and the fix."""
        folder, env = self.folder or workspace, {**env, **self.env}
        return why_it_cannot_start(self.argv[0], folder, env) or self._why_its_script_cannot(folder, env)

    def _why_its_script_cannot(self, folder: str, env: Mapping[str, str]) -> str | None:
        """For what an interpreter or a shell is given, as far as that shows before it runs."""
        words = first_command(self.argv)
        if words is not self.argv:
            words = [os.path.expanduser(Template(word).safe_substitute({**os.environ, **env})) for word in words]
            if (
                words
                and "/" in words[0]
                and "$" not in words[0]
                and (why := why_it_cannot_start(words[0], folder, env))
            ):
                return why
        script = script_of(words)
        if script and "$" not in script and not os.path.exists(path := os.path.join(folder, script)):
            return _not_found("", path)
        return None


def why_it_cannot_start(name: str, workspace: str, env: Mapping[str, str]) -> str | None:
    if not os.path.isdir(workspace):
        return f"the workspace {workspace} is gone"
    search = env["PATH"] if "PATH" in env else os.environ.get("PATH")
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
    words = [os.fsdecode(word) for word in first[2:].split()]
    programs = words[:2] if b"/env " in first else words[:1]
    for word in programs:
        if not word.startswith("-") and not shutil.which(word, path=search):
            return f"{path} needs {word}, which is not installed. Install it, or mend the #! line"
    return None


def _script_path(program: str, workspace: str, search: str | None) -> str:
    found = None if "/" in program else shutil.which(program, path=search)
    return os.path.join(workspace, found or program)


class _BoundedOutput(Output):
    """The reply of one run, within the size limit, and the end of its stderr."""

    def __init__(self, limits_stderr: bool) -> None:
        super().__init__()
        self._limits_stderr = limits_stderr
        self._stderr_bytes = 0
        self._stdout_ended = False
        self._has_exited = False

    def on_stdout(self, data: bytes) -> None:
        self.stdout += data
        self._stdout_ended = not data
        _check_size(len(self.stdout))

    def on_stderr(self, data: bytes) -> None:
        self.stderr = (self.stderr + data)[-_STDERR_TAIL:]
        self._stderr_bytes += len(data)
        if self._limits_stderr:
            _check_size(self._stderr_bytes)

    def is_complete(self, status: int) -> bool:
        """Empty output allows, so it counts only when the pipe has closed. Until then a grandchild could deny."""
        is_whole = not self._has_exited or self.stdout.endswith(b"\n")
        self._has_exited = True
        return status != 0 or self._stdout_ended or (is_whole and bool(self.stdout.strip()))


def _check_size(size: int) -> None:
    if size > HOOK_OUTPUT_BYTES:
        raise Failure(f"Command hook wrote more than the limit of {HOOK_OUTPUT_BYTES // MIB} MiB")

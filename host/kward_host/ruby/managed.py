"""A Ruby from conda-forge in the user's cache, where no other will do. Run as a module, it installs it."""

from __future__ import annotations

import asyncio
import os
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

from kward_host.base.errors import Diagnostic, HostError, Report
from kward_host.base.extras import lacking
from kward_host.base.process.child_run import Output, run_to_end
from kward_host.base.process.user_environment import user_environment, user_folder

KWARDS_RUBY = "3.4"
_INSTALL_SECONDS = 900
_UNEXPLAINED_SECONDS = 5  # A longer wait gets a notice.
_RETRY_SECONDS = 3600
_DONE = ".installed"


def _prefix() -> Path:
    cache = Path(user_environment().get("XDG_CACHE_HOME") or user_folder() / ".cache")
    return cache.absolute() / "kward-host" / "ruby"


async def managed_ruby(problem: str, report: Report, *, is_last_resort: bool) -> Path:
    """Its folder, after installing it if need be. `problem` says why it is wanted. Raises HostError."""
    prefix = _prefix()
    if (prefix / _DONE).exists():
        return prefix
    advice = lacking("ruby")
    if advice:
        raise HostError(f"{problem}\nOr let kward-host fetch one. {advice}")
    failed = prefix.with_suffix(".failed")
    error = None if is_last_resort else recent_failure(failed)
    if error is None:
        notice = Diagnostic(f"Installing the managed Ruby from conda-forge in {prefix}.", level="notice")
        explaining = asyncio.get_running_loop().call_later(_UNEXPLAINED_SECONDS, report, notice)
        try:
            error = await _install_apart(prefix)
        finally:
            explaining.cancel()
        remember_failure(failed, error)
    if error:
        raise HostError(f"{problem}\nInstalling a Ruby from conda-forge failed: {error}")
    return prefix


def remember_failure(file: Path, cause: str | None) -> None:
    """So that a machine with no network does not wait for a download at every start."""
    if cause:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(cause)


def recent_failure(file: Path) -> str | None:
    with suppress(OSError):
        if time.time() - file.stat().st_mtime < _RETRY_SECONDS:
            return f"{file.read_text()}\nIt is tried again in an hour, or when you delete {file}."
    return None


async def _install_apart(prefix: Path) -> str | None:
    """In a process of its own, so that the solver's threads and memory do not stay in the host."""
    output = Output()
    argv = [sys.executable, "-m", __name__, str(prefix)]
    env = {name: value for name, value in user_environment().items() if name != "PYTHONHOME"}
    status = await run_to_end(argv, output, cwd="/", env=env, seconds=_INSTALL_SECONDS)
    if status is None:
        return f"it took more than {_INSTALL_SECONDS}s"
    if (prefix / _DONE).exists():
        return None
    return (output.stdout + output.stderr).decode(errors="replace").strip()[-1000:] or f"exit {status}"


async def install(prefix: Path, spec: str = f"ruby >={KWARDS_RUBY}") -> None:
    from filelock import FileLock
    from rattler import VirtualPackage, solve
    from rattler import install as link

    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not (prefix / _DONE).exists():
            shutil.rmtree(prefix, ignore_errors=True)  # What an interrupted install left.
            records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
            await link(records, prefix, show_progress=False, execute_link_scripts=False)
            (prefix / _DONE).touch()


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]), *sys.argv[2:]))
    except Exception as error:
        sys.exit(str(error))
    os._exit(0)  # The solver's threads outlive the install, and can crash a Python that is shutting down.

"""A Ruby from conda-forge in the user's cache, where no other will do. Run as a module, it installs it."""

from __future__ import annotations

import asyncio
import os
import shutil
import sys
from pathlib import Path

from kward_host.base.child_run import Output, run_to_end
from kward_host.base.errors import Diagnostic, HostError, Report
from kward_host.base.extras import lacking
from kward_host.base.user_environment import user_environment, user_folder
from kward_host.ruby.needs import KWARDS_RUBY

_INSTALL_SECONDS = 900
_DONE = ".installed"


def _prefix() -> Path:
    cache = Path(user_environment().get("XDG_CACHE_HOME") or user_folder() / ".cache")
    return cache.absolute() / "kward-host" / "ruby"


def is_installed() -> bool:
    return (_prefix() / _DONE).exists()


async def managed_ruby(problem: str, report: Report) -> Path:
    """Its folder, after installing it if need be. `problem` says why no other Ruby will do."""
    prefix = _prefix()
    if not is_installed():
        advice = lacking("ruby")
        if advice:
            raise HostError(f"{problem}\nOr let kward-host fetch one. {advice}")
        report(Diagnostic(f"Installing the managed Ruby from conda-forge in {prefix}.", level="notice"))
        error = await _install_apart(prefix)
        if error:
            raise HostError(f"{problem}\nInstalling a Ruby from conda-forge failed: {error}")
    return prefix


async def _install_apart(prefix: Path) -> str | None:
    """In a process of its own, so that the solver's threads and memory do not stay in the host."""
    output = Output()
    argv = [sys.executable, "-m", __name__, str(prefix)]
    status = await run_to_end(argv, output, cwd="/", env=user_environment(), seconds=_INSTALL_SECONDS)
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

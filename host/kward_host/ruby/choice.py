"""Choose the one Ruby of a generation."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import Path

from kward_host.base.config import Settings
from kward_host.base.errors import Crash, Diagnostic, HostError, Report
from kward_host.base.home import Home, named_in_config
from kward_host.base.limits import SHIM_START_SECONDS
from kward_host.base.process.child_run import Output, run_to_end
from kward_host.base.process.user_environment import user_folder
from kward_host.ruby.interpreter import FROM_THE_CACHE, SHIM, Interpreter
from kward_host.ruby.kward_gems import KwardGems
from kward_host.ruby.managed import KWARDS_RUBY, managed_ruby
from kward_host.ruby.process import ShimProcess

_MANAGED = "managed"  # As a setting, it stands for the managed Ruby.
_HOW_TO_CHOOSE = f"Name a Ruby {KWARDS_RUBY} or later in kward_host.ruby in config.json, or in KWARD_HOST_RUBY."

_versions: dict[Hashable, str] = {}  # By `Interpreter.conditions`, so that a reload does not ask again.


class RubyChoice:
    """For one load. `launch` starts the shim on a Ruby, and raises Crash or OSError if that fails."""

    def __init__(
        self,
        launch: Callable[[Interpreter], Awaitable[ShimProcess]],
        settings: Settings,
        home: Home | None,
        report: Report,
    ) -> None:
        self._launch = launch
        self._named = settings.ruby
        self._home = home
        self._report = report
        self._gemfile = settings.gemfile and str(named_in_config(settings.gemfile, home))

    async def start(self, plugins: Sequence[Path]) -> ShimProcess:
        """On the named Ruby, else PATH's if it is as new as Kward's, else the managed one, else PATH's.

        Raises HostError.
        """
        if self._gemfile and not os.path.isfile(self._gemfile):
            raise HostError(
                f"kward_host.gemfile names {self._gemfile}, which is not a file. Mend or remove the setting."
            )
        variable = os.environ.get("KWARD_HOST_RUBY")
        if (self._named or variable) == _MANAGED:
            return await self._start_managed(plugins, "The managed Ruby is not installed.")
        if self._named:
            return await self._start(self._interpreter(_locate(self._named, self._home), "from kward_host.ruby"))
        if variable:
            return await self._start(self._interpreter(_locate(variable, None), "from KWARD_HOST_RUBY"))
        problem = "There are Ruby plugins, but no ruby is on PATH."
        for path in _on_path("ruby"):
            interpreter = self._interpreter(path, "from PATH")
            try:
                version = await _ask_version(interpreter)
            except HostError as error:
                problem = str(error)
                continue
            if _numbers(version) >= _numbers(KWARDS_RUBY):
                return await self._start(interpreter)
            return await self._start_in_place_of(interpreter, version, plugins)
        return await self._start_managed(plugins, problem)

    async def _start_in_place_of(self, older: Interpreter, version: str, plugins: Sequence[Path]) -> ShimProcess:
        problem = f"Kward's plugins may need Ruby {KWARDS_RUBY}, and {older.path} is Ruby {version}."
        try:
            return await self._start_managed(plugins, problem, older.path)
        except HostError as obstacle:
            process = await self._start(older)
            self._report(Diagnostic(f"Ruby plugins run on an older Ruby, and may fail. {obstacle}"))
            return process

    async def _start_managed(self, plugins: Sequence[Path], problem: str, older: str | None = None) -> ShimProcess:
        prefix = await managed_ruby(f"{problem}\n{_HOW_TO_CHOOSE}", self._report, is_last_resort=older is None)
        await KwardGems(prefix, SHIM, self._report).provide(() if self._gemfile else plugins)
        return await self._start(replace(self._interpreter(str(prefix / "bin" / "ruby"), FROM_THE_CACHE), older=older))

    async def _start(self, interpreter: Interpreter) -> ShimProcess:
        try:
            return await self._launch(interpreter)
        except (Crash, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise HostError(f"{_cannot_run(interpreter, cause)}\n{_HOW_TO_CHOOSE}") from None

    def _interpreter(self, path: str, origin: str) -> Interpreter:
        cwd = self._home.folder if self._home else user_folder()
        return Interpreter(path, origin, str(cwd) if cwd.is_dir() else "/", self._gemfile)


async def _ask_version(ruby: Interpreter) -> str:
    """Raises HostError if it does not work, as when a version manager has no global version."""
    conditions = ruby.conditions()
    if conditions not in _versions:
        output = Output()
        try:
            await run_to_end(
                [ruby.path, "-v"], output, cwd=ruby.cwd, env=ruby.environment(), seconds=SHIM_START_SECONDS
            )
        except OSError as error:
            raise HostError(_cannot_run(ruby, error.strerror)) from None
        found = re.search(rb"^ruby (\d+\.\d+\.\d+)", output.stdout, re.MULTILINE)
        if not found:
            said = (output.stdout + output.stderr).decode(errors="replace").strip()
            raise HostError(_cannot_run(ruby, said or "it does not tell its version"))
        _versions[conditions] = found[1].decode()
    return _versions[conditions]


def _cannot_run(interpreter: Interpreter, cause: object) -> str:
    return f"Ruby plugins cannot run with {interpreter.path} ({interpreter.origin}): {cause}"


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _locate(name: str, home: Home | None) -> str:
    return str(named_in_config(name, home)) if "/" in name else next(iter(_on_path(name)), name)


def _on_path(name: str) -> list[str]:
    folders = filter(os.path.isabs, os.get_exec_path())  # A relative entry would be the workspace's to fill.
    return [path for folder in folders if (path := shutil.which(name, path=folder))]

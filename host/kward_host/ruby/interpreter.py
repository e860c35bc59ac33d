"""Choose the Ruby that runs the shim, whatever the workspace pins."""

from __future__ import annotations

import os
import shutil
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from kward_host.base.child import DEPTH_VARIABLE, next_depth
from kward_host.base.config import Settings
from kward_host.base.environment import callers_variables
from kward_host.base.errors import Crash, HostError, Report
from kward_host.base.home import Home, named_in_config
from kward_host.base.user_environment import user_environment, user_folder
from kward_host.ruby.kward_gems import KwardGems
from kward_host.ruby.managed import managed_ruby
from kward_host.ruby.needs import KWARDS_RUBY

T = TypeVar("T")

_PACKAGED = Path(__file__).parent / "shim"
SHIM = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "ruby_shim"

MANAGED = "managed"  # As a setting, it stands for the managed Ruby.
FROM_PATH = "from PATH"

_FROM_THE_CACHE = "managed by kward-host"
_TOO_OLD = "kward-host needs Ruby 3.1 or later"  # What `main.rb` says.
_HOW_TO_CHOOSE = f"Name a Ruby {KWARDS_RUBY} or later in kward_host.ruby in config.json, or in KWARD_HOST_RUBY."
# What `bundle exec` or a version manager sets for one project.
_PROJECT_VARIABLES = ("RUBYOPT", "RUBYGEMS_GEMDEPS", "BUNDLE_", "BUNDLER_", "RBENV_DIR")


@dataclass(frozen=True)
class Interpreter:
    """A Ruby to run the shim with, and where the choice came from."""

    path: str
    origin: str
    cwd: str  # The home folder, so that a version manager cannot see the workspace's `.ruby-version`.
    gemfile: str | None
    gem_paths: Sequence[str] = ()  # The load paths of what `deps install` put in place for the plugins.

    @property
    def argv(self) -> list[str]:
        # Ruby 3.1 would put source code into error messages.
        return [self.path, "-E", "UTF-8", "--disable=error_highlight", str(SHIM / "main.rb")]

    def environment(self) -> tuple[dict[str, str], dict[str, str | None]]:
        """The variables that Ruby starts with, and the changes that give plugins' own children the user's back."""
        env = {name: value for name, value in user_environment().items() if not name.startswith(_PROJECT_VARIABLES)}
        for name in ("GEM_HOME", "GEM_PATH", "RUBYLIB"):
            before = os.environ.get(f"BUNDLER_ORIG_{name}")
            if before is not None:
                env.pop(name, None)
                env |= {} if before.startswith("BUNDLER_ENVIRONMENT_PRESERVER") else {name: before}
        if self.gem_paths:
            env["RUBYLIB"] = os.pathsep.join(filter(None, (*self.gem_paths, env.get("RUBYLIB"))))
        if self.origin == _FROM_THE_CACHE and "GEM_PATH" in env:
            env["GEM_PATH"] += os.pathsep  # It was set for another Ruby. This adds the gems of the one that reads it.
        env["PWD"] = self.cwd
        own = callers_variables()
        restore = {name: own.get(name) for name in {*env, *own} if env.get(name) != own.get(name)}
        env[DEPTH_VARIABLE] = next_depth()
        if self.gemfile:
            env["BUNDLE_GEMFILE"] = self.gemfile
        return env, restore


async def start_with_ruby(
    start: Callable[[Interpreter], Awaitable[T]],
    settings: Settings,
    home: Home | None,
    report: Report,
    plugins: Sequence[Path] = (),
    *,
    only_managed: bool = False,
) -> T:
    """`start` with the configured Ruby, else the one on PATH, else the managed one. Raises HostError."""
    gemfile = settings.gemfile and str(named_in_config(settings.gemfile, home))
    if gemfile and not os.path.isfile(gemfile):
        raise HostError(f"kward_host.gemfile names {gemfile}, which is not a file. Mend or remove the setting.")
    cwd = str(home.folder) if home else str(user_folder())

    async def attempt(path: str, origin: str) -> T:
        try:
            return await start(Interpreter(path, origin, cwd if os.path.isdir(cwd) else "/", gemfile))
        except (Crash, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise HostError(f"Ruby plugins cannot run with {path} ({origin}): {cause}\n{_HOW_TO_CHOOSE}") from None

    async def attempt_managed(problem: str) -> T:
        prefix = await managed_ruby(problem, report)
        await KwardGems(prefix, SHIM, report).provide(() if gemfile else plugins)
        return await attempt(str(prefix / "bin" / "ruby"), _FROM_THE_CACHE)

    named = os.environ.get("KWARD_HOST_RUBY")
    if only_managed or (settings.ruby or named) == MANAGED:
        return await attempt_managed(f"The managed Ruby is not installed. {_HOW_TO_CHOOSE}")
    if settings.ruby:
        return await attempt(_locate(settings.ruby, home), "from kward_host.ruby")
    if named:
        return await attempt(_locate(named, None), "from KWARD_HOST_RUBY")
    problem = f"There are Ruby plugins, but no ruby is on PATH.\n{_HOW_TO_CHOOSE}"
    found = _on_path("ruby")
    if found:
        try:
            return await attempt(found, FROM_PATH)
        except HostError as error:
            problem = str(error)
            if _TOO_OLD not in problem:
                raise
    return await attempt_managed(problem)


def _locate(name: str, home: Home | None) -> str:
    return str(named_in_config(name, home)) if "/" in name else _on_path(name) or name


def _on_path(name: str) -> str | None:
    folders = filter(os.path.isabs, os.get_exec_path())  # A relative entry would be the workspace's to fill.
    return shutil.which(name, path=os.pathsep.join(folders))

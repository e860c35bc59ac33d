"""A Ruby to run the shim with, and what it starts under, whatever the workspace pins."""

from __future__ import annotations

import os
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from kward_host.base.files import version_of
from kward_host.base.process.child import DEPTH_VARIABLE, next_depth
from kward_host.base.process.user_environment import user_environment

_PACKAGED = Path(__file__).parent / "shim"
SHIM = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "ruby_shim"

FROM_THE_CACHE = "managed by kward-host"
# What `bundle exec` or a version manager sets for one project.
_PROJECT_VARIABLES = ("RUBYOPT", "RUBYGEMS_GEMDEPS", "BUNDLE_", "BUNDLER_", "RBENV_DIR")
# In the home folder, these tell a version manager which Ruby to start.
_VERSION_FILES = (".ruby-version", ".tool-versions", ".rbenv/version", ".config/mise/config.toml")


@dataclass(frozen=True)
class Interpreter:
    """A Ruby to run the shim with, and where the choice came from."""

    path: str
    origin: str
    cwd: str  # The home folder, so that a version manager cannot see the workspace's `.ruby-version`.
    gemfile: str | None
    gem_paths: tuple[str, ...] = ()  # The load paths of what `deps install` put in place for the plugins.
    older: str | None = None  # The Ruby on PATH that this one stands in for, which may have gems that it lacks.

    @property
    def argv(self) -> list[str]:
        # Ruby 3.1 would put source code into error messages.
        return [self.path, "-E", "UTF-8", "--disable=error_highlight", str(SHIM / "main.rb")]

    def environment(self) -> dict[str, str]:
        """The variables that Ruby starts with. Once it has, the shim takes the host's own."""
        env = {name: value for name, value in user_environment().items() if not name.startswith(_PROJECT_VARIABLES)}
        for name in ("GEM_HOME", "GEM_PATH", "RUBYLIB"):
            before = os.environ.get(f"BUNDLER_ORIG_{name}")
            if before is not None:
                env.pop(name, None)
                env |= {} if before.startswith("BUNDLER_ENVIRONMENT_PRESERVER") else {name: before}
        if self.gem_paths:
            env["RUBYLIB"] = os.pathsep.join(filter(None, (*self.gem_paths, env.get("RUBYLIB"))))
        if self.origin == FROM_THE_CACHE and "GEM_PATH" in env:
            env["GEM_PATH"] += os.pathsep  # It was set for another Ruby. This adds the gems of the one that reads it.
        env["PWD"] = self.cwd
        env[DEPTH_VARIABLE] = next_depth()
        if self.gemfile:
            env["BUNDLE_GEMFILE"] = self.gemfile
        return env

    def conditions(self) -> Hashable:
        """Equal for as long as starting this Ruby would give the same process."""
        files = (self.path, *(os.path.join(self.cwd, name) for name in _VERSION_FILES))
        return self, frozenset(self.environment().items()), tuple(map(version_of, files))

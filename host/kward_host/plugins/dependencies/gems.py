"""Install the gems of plugins' Gemfiles, with Bundler."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from kward_host.base.errors import HostError
from kward_host.base.files import encoding_fault, read_bytes
from kward_host.plugins.dependencies.declared import DependencyList
from kward_host.plugins.dependencies.installers import run_installer
from kward_host.plugins.dependencies.store import LibrarySet

# Bundler gets these, and the mirrors, credentials and build flags, which have a `__`. Not what `bundle exec` sets.
_USERS_SETTINGS = ("BUNDLE_SSL_", "BUNDLE_USER_")


@dataclass(frozen=True)
class GemInstaller:
    """For one Ruby. `shared_gemfile` is that of `kward_host.gemfile`, whose gems the plugins' must agree with."""

    ruby: str
    env: Mapping[str, str]
    scripts: Path
    shared_gemfile: str | None

    def install(self, lists: Sequence[DependencyList], folder: Path) -> LibrarySet:
        """Raises HostError."""
        env = self._environment(folder)
        gemfiles = dict.fromkeys(filter(None, [*(each.path for each in lists), self.shared_gemfile]))
        for gemfile in gemfiles:
            fault = encoding_fault(read_bytes(Path(gemfile)) or b"")
            if fault:
                raise HostError(f"{gemfile}: {fault}")
        asked = run_installer([self.ruby, "-EUTF-8", self.scripts / "merge.rb", *gemfiles], folder, env)
        run_installer([self.ruby, "-EUTF-8", self.scripts / "install.rb"], folder, env, asked)
        listing = folder / "gems.json"
        run_installer([self.ruby, "-EUTF-8", self.scripts / "list.rb", listing], folder, env)
        return LibrarySet(folder, {each.path: each.text or "" for each in lists}, **json.loads(listing.read_bytes()))

    def _environment(self, folder: Path) -> dict[str, str]:
        env = dict(self.env)
        for name, value in os.environ.items():
            is_for_one_source = name.startswith("BUNDLE_") and "__" in name and not name.startswith("BUNDLE_PATH")
            if is_for_one_source or name.startswith(_USERS_SETTINGS):
                env[name] = value
        return env | {
            "RUBYLIB": str(self.scripts),  # In place of the old set's gems.
            "RUBYOPT": "-rsystem_compiler",
            "THOR_COLUMNS": "10000",  # Or Bundler wraps its messages.
            "BUNDLE_GEMFILE": str(folder / "Gemfile"),
            "BUNDLE_PATH": str(folder),
            "BUNDLE_FROZEN": "false",
            "BUNDLE_DEPLOYMENT": "false",
            "BUNDLE_SILENCE_ROOT_WARNING": "true",
        }

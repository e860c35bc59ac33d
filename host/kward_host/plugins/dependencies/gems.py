"""Install the gems of plugins' Gemfiles, with Bundler."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.files import encoding_fault, read_bytes
from kward_host.plugins.dependencies.agreement import Choice, Choices, Limit, agree
from kward_host.plugins.dependencies.declared import DependencyList, list_at
from kward_host.plugins.dependencies.fingerprint import Fingerprint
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
        shared = [list_at("ruby", Path(self.shared_gemfile), "")] if self.shared_gemfile else []
        gemfiles = list({each.path: each for each in [*shared, *lists]}.values())
        locks = {each: folder / f"{number}.lock" for number, each in enumerate(gemfiles)}

        def resolve(gemfile: DependencyList, limits: Sequence[Limit]) -> Choices:
            fault = encoding_fault(read_bytes(Path(gemfile.path)) or b"")
            if fault:
                raise HostError(f"{gemfile.path}: {fault}")
            words = [word for name, version, exact in limits for word in (name, f"{'=' if exact else '<='} {version}")]
            answer = self._run("resolve.rb", gemfile, folder, locks[gemfile], *words)
            return {name: Choice(*choice) for name, choice in answer.items()}

        chosen = agree(gemfiles, resolve)
        installed = LibrarySet(folder, {each.path: each.text or "" for each in lists}, [], {})
        for each in lists:
            answer = self._run("install.rb", each, folder, locks[each])
            if answer["versions"] != {name: choice.version for name, choice in chosen[each].items()}:
                raise HostError(f"{each.path}: Bundler installed other versions than it chose. Give it a Gemfile.lock.")
            installed.versions.update(answer["versions"])
            installed.load_paths.extend(path for path in answer["load_paths"] if path not in installed.load_paths)
            read = [path for path in answer["read"] if path != Path(each.path).name]
            installed.fingerprints[each.path] = Fingerprint.of(each, read, answer["near_paths"])
        return installed

    def _run(self, script: str, gemfile: DependencyList, folder: Path, *arguments: str | Path) -> Any:
        answer = folder / "answer.json"
        env = self._environment(folder) | {"BUNDLE_GEMFILE": gemfile.path}
        run_installer([self.ruby, "-EUTF-8", self.scripts / script, answer, *arguments], folder, env)
        return json.loads(answer.read_bytes())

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
            "BUNDLE_APP_CONFIG": str(folder / ".bundle"),  # That of the plugin's folder would move the gems.
            "BUNDLE_WITHOUT": "development",
            "BUNDLE_PATH": str(folder),
            "BUNDLE_FROZEN": "false",
            "BUNDLE_DEPLOYMENT": "false",
            "BUNDLE_SILENCE_ROOT_WARNING": "true",
        }

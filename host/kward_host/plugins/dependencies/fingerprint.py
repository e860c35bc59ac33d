"""What, beside its text, decides the libraries of one dependency list. None of it depends on where the plugin is."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from kward_host.plugins.dependencies.declared import DependencyList

_LEFT_BY_TOOLS = ("__pycache__", "build", "node_modules")


@dataclass(frozen=True)
class Fingerprint:
    """Its paths are relative to the list's folder."""

    lock: str | None = None
    read: dict[str, str] = field(default_factory=dict)  # The digests of the local files that the list refers to.
    near_paths: list[str] = field(default_factory=list)  # The load paths of the gems that are used in place.

    @classmethod
    def of(cls, declared: DependencyList, read: Iterable[str], near_paths: Iterable[str] = ()) -> Fingerprint:
        return cls(declared.lock, {path: _digest(declared.folder / path) for path in read}, list(near_paths))

    def fits(self, wanted: DependencyList) -> bool:
        return self == self.of(wanted, self.read, self.near_paths)


def _digest(path: Path) -> str:
    files = [path] if path.is_file() else []
    for parent, folders, names in os.walk(path):
        folders[:] = sorted(filter(_is_source, folders))
        files += [Path(parent, name) for name in sorted(filter(_is_source, names))]
    digest = hashlib.sha256()
    for file in filter(Path.is_file, files):
        try:
            digest.update(os.fsencode(file.relative_to(path)) + hashlib.sha256(file.read_bytes()).digest())
        except OSError:
            digest.update(b"unreadable")
    return digest.hexdigest()


def _is_source(name: str) -> bool:
    return not (name.startswith(".") or name.endswith(".egg-info") or name in _LEFT_BY_TOOLS)

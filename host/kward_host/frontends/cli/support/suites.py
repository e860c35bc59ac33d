"""Find test files, and sort them into the runs that `kward-host test` makes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from kward_host.base.errors import UsageError
from kward_host.plugins.files.discovery import (
    LANGUAGES,
    NOT_SOURCES,
    declares_a_plugin,
    entry_files,
    is_only_a_test,
    is_test,
    plugin_files,
)
from kward_host.plugins.files.test_files import holds_tests

_OTHERS_CODE = (*NOT_SOURCES, "site-packages")


@dataclass(frozen=True)
class Suite:
    """One framework's tests of one plugin. It gets a process of its own, so that two plugins' names never meet."""

    folder: Path
    framework: str
    files: list[Path]

    @property
    def plugins(self) -> list[Path]:
        """The plugin files that it probably tests. A loose script that is no plugin must not be taken for one."""
        others = (file for file in plugin_files(self.folder, lambda _: None) if not is_only_a_test(file, self.folder))
        return entry_files(self.folder) or [file for file in others if declares_a_plugin(file)]


def find_suites(paths: Iterable[Path]) -> list[Suite]:
    """Raises UsageError for a path that does not exist."""
    grouped: dict[tuple[Path, str], list[Path]] = {}
    for file in dict.fromkeys(file for path in paths for file in _test_files(path)):
        grouped.setdefault((_folder_of(file), _framework_of(file)), []).append(file)
    return [Suite(folder, framework, files) for (folder, framework), files in sorted(grouped.items())]


def _test_files(path: Path) -> list[Path]:
    if not path.exists():
        raise UsageError(f"{path} does not exist. Name a plugin, a folder or a test file.")
    if path.is_dir():
        return list(_walk(path, set()))
    if _is_a_test(path):
        return [path]
    if path.suffix not in LANGUAGES:
        return []
    if path.stem == "plugin":
        return _test_files(path.parent)
    names = (f"test_{path.stem}", f"{path.stem}_test", f"{path.stem}_spec")  # A plugin that is a single file.
    return [file for file in _test_files(path.parent) if file.stem in names]


def _walk(folder: Path, visited: set[str]) -> Iterator[Path]:
    """Links are followed, since that is how a plugin under development gets into `~/.kward/plugins`."""
    real = os.path.realpath(folder)
    if real in visited:
        return
    visited.add(real)
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in _OTHERS_CODE:
            continue
        if path.is_dir():
            yield from _walk(path, visited)
        elif _is_a_test(path):
            yield path


def _is_a_test(file: Path) -> bool:
    """A guard that is only named like a test is none."""
    return holds_tests(file) and is_only_a_test(file, _folder_of(file))


def _folder_of(file: Path) -> Path:
    """The plugin's folder, or else the one that holds the folder of tests."""
    for folder in file.parents:
        if entry_files(folder):
            return folder
        if is_test(folder.name):
            return folder.parent
    return file.parent


def _framework_of(file: Path) -> str:
    if file.suffix == ".py":
        return "pytest"
    if not file.name.endswith("_spec.rb"):
        return "minitest"
    helpers = [folder / "spec_helper.rb" for folder in file.parents[:2]]  # Minitest has specs too.
    sources = b"".join(path.read_bytes() for path in (file, *helpers) if path.is_file())
    return "minitest" if b"minitest/" in sources and b"RSpec" not in sources else "rspec"

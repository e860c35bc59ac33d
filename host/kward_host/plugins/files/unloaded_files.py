"""Find plugin code that sits in a plugin folder and is never loaded."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from kward_host.base.errors import Diagnostic, Report
from kward_host.plugins.files.discovery import (
    LANGUAGES,
    NOT_SOURCES,
    declares_a_plugin,
    entry_files,
    is_only_a_test,
    is_test,
)

_FILES_FOR_A_FOLDER = 200  # Every load pays for this search.
_DEPTH = 3


def report_stray_plugins(folder: Path, loaded: Collection[str], report: Report) -> None:
    """`loaded` has every file that was loaded, required or disabled."""
    if not folder.is_dir():
        return
    for subfolder in sorted(path for path in folder.iterdir() if _is_searched(path.name) and os.path.isdir(path)):
        if entry_files(subfolder):
            continue
        real = {os.path.realpath(path) for path in loaded}
        unloaded = (path for path in _code_in(subfolder) if os.path.realpath(path) not in real)
        stray = next(filter(declares_a_plugin, islice(unloaded, _FILES_FOR_A_FOLDER)), None)
        is_misspelt_entry = stray and stray.parent == subfolder and stray.stem.lower() == "plugin"  # Reported already.
        if stray and not is_misspelt_entry:
            entry = subfolder / f"plugin{stray.suffix}"
            fix = f"Make it {entry}, or begin the folder's name with a dot if it is not meant to run."
            report(Diagnostic(f"this plugin is not loaded, because its folder has no entry file. {fix}", str(stray)))


def workspace_plugins(workspace: Path, loaded: Collection[str]) -> Iterator[Diagnostic]:
    """A notice if the workspace has plugins of its own, unless the user has had them loaded."""
    folder = workspace / ".kward/plugins"
    real = {os.path.realpath(path) for path in loaded}
    found = [os.path.realpath(path) for path in islice(_code_in(folder), _FILES_FOR_A_FOLDER)]
    if found and real.isdisjoint(found) and os.path.realpath(workspace) != os.path.realpath(Path.home()):
        text = "a repository's plugins are never loaded. To share them, make them a bundle: kward-host bundle --help"
        yield Diagnostic(text, str(folder), level="notice")


def _is_searched(name: str) -> bool:
    return not name.startswith(".") and name not in NOT_SOURCES


def _code_in(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        is_deepest = len(Path(parent).relative_to(folder).parts) >= _DEPTH
        folders[:] = [] if is_deepest else sorted(name for name in folders if _is_searched(name) and not is_test(name))
        for name in sorted(files):
            if (
                name.endswith(tuple(LANGUAGES))
                and _is_searched(name)
                and not is_only_a_test(Path(parent, name), folder)
            ):
                yield Path(parent, name)

"""Which files of a bundle are Ruby and Python plugins. Finding them runs none."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from kward_host.base.files import read_bytes
from kward_host.plugins.discovery import (
    LANGUAGES,
    NOT_SOURCES,
    declares_a_plugin,
    entry_files,
    files_of_one_plugin,
    is_only_a_test,
    plugin_files,
)


def plugins_in(folder: Path, has_actions: bool) -> list[str]:
    """Their paths from `folder`, in load order. They stand in it as in `~/.kward/plugins`, or in its `plugins`.

    Beside Kairo Code's actions or a `plugins` folder, a file may be a script of another kind, so there only one that
    declares a plugin counts.
    """
    inner = folder / "plugins"
    nested = _plugin_files(inner) if inner.is_dir() else []
    beside = [path for path in _plugin_files(folder) if path not in nested]
    if has_actions:
        nested = list(filter(_is_plainly_a_plugin, nested))
    if has_actions or nested:
        beside = list(filter(_is_plainly_a_plugin, beside))
    return [str(path.relative_to(folder)) for path in (*beside, *nested) if not is_only_a_test(path, folder)]


def unloaded_plugins(folder: Path, files: Collection[str], plugins: Collection[str]) -> list[str]:
    """Those of `files` that declare a plugin, and stand where none is looked for."""
    return [
        name
        for name in files
        if name not in plugins
        and Path(name).suffix.lower() in LANGUAGES
        and not any(part in NOT_SOURCES for part in Path(name).parts)
        and not is_only_a_test(folder / name, folder)
        and _is_plainly_a_plugin(folder / name)
    ]


def _plugin_files(folder: Path) -> list[Path]:
    find = files_of_one_plugin if entry_files(folder) else plugin_files
    return find(folder, lambda _: None)


def _is_plainly_a_plugin(path: Path) -> bool:
    """Many a Python script has a class `Plugin` of its own."""
    return declares_a_plugin(path) and (path.suffix.lower() == ".rb" or b"kward_host" in (read_bytes(path) or b""))

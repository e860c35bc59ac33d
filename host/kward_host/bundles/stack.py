"""Which files of a bundle are Ruby and Python plugins. Finding them runs none."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from kward_host.base.files import read_bytes
from kward_host.plugins.files.by_path import plugin_files_in
from kward_host.plugins.files.discovery import LANGUAGES, NOT_SOURCES, declares_a_plugin, is_only_a_test


def plugins_in(folder: Path, has_actions: bool, scripts: Collection[Path]) -> list[str]:
    """The plugins' relative paths, in load order. `folder` or its `plugins` is laid out like `~/.kward/plugins`.

    Beside Kairo Code's actions or a `plugins` folder, a file may be a script of another kind. There a file counts only
    if it declares a plugin. So does one of `scripts`, which command hooks run.
    """
    inner = folder / "plugins"
    nested = plugin_files_in(inner) if inner.is_dir() else []
    beside = [path for path in plugin_files_in(folder) if path not in nested]
    if has_actions:
        nested = list(filter(_is_plainly_a_plugin, nested))
    if has_actions or nested:
        beside = list(filter(_is_plainly_a_plugin, beside))
    found = (path for path in (*beside, *nested) if path not in scripts or _is_plainly_a_plugin(path))
    return [str(path.relative_to(folder)) for path in found if not is_only_a_test(path, folder)]


def unloaded_plugins(folder: Path, files: Collection[str], plugins: Collection[str]) -> list[str]:
    """Those of `files` that declare a plugin, but are in a place where no plugin is looked for."""
    return [
        name
        for name in files
        if name not in plugins
        and Path(name).suffix.lower() in LANGUAGES
        and not any(part in NOT_SOURCES for part in Path(name).parts)
        and not is_only_a_test(folder / name, folder)
        and _is_plainly_a_plugin(folder / name)
    ]


def _is_plainly_a_plugin(path: Path) -> bool:
    """Many Python scripts have a class `Plugin` of their own."""
    return declares_a_plugin(path) and (path.suffix.lower() == ".rb" or b"kward_host" in (read_bytes(path) or b""))

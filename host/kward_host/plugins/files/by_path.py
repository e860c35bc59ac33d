"""The plugin files that a path stands for, when an author names it to test it, install it or get its dependencies."""

from __future__ import annotations

from pathlib import Path

from kward_host.plugins.files.discovery import (
    entry_file,
    entry_files,
    files_of_one_plugin,
    is_only_a_test,
    plugin_files,
)


def plugins_at(path: Path) -> list[Path]:
    """The file itself, or the plugin files of a folder without their tests. Raises UsageError if there are none."""
    files = [file for file in plugin_files_in(path) if not is_only_a_test(file, path)] if path.is_dir() else []
    return files or [entry_file(path)]


def plugin_files_in(folder: Path) -> list[Path]:
    """A folder with an entry file is one plugin's own. Any other is a folder of plugins."""
    find = files_of_one_plugin if entry_files(folder) else plugin_files
    return find(folder, lambda _: None)

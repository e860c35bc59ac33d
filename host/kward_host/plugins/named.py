"""The plugin files that a path stands for, when an author names it to test it or to install its dependencies."""

from __future__ import annotations

from pathlib import Path

from kward_host.plugins.discovery import entry_file, entry_files, files_of_one_plugin, plugin_files
from kward_host.plugins.test_files import is_test_file


def plugins_at(path: Path) -> list[Path]:
    """A plugin file, the halves of one plugin's folder, or all that a folder of plugins holds. Raises UsageError."""
    find = files_of_one_plugin if entry_files(path) else plugin_files
    files = [file for file in find(path, lambda _: None) if not is_test_file(file)] if path.is_dir() else []
    return files or [entry_file(path)]

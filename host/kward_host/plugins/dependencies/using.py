"""Give a generation's plugins the libraries that were installed for them. Nothing is installed here."""

from __future__ import annotations

import shlex
import site
import sys
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from kward_host.base.errors import Diagnostic, Report
from kward_host.base.extras import install_command
from kward_host.plugins.dependencies.declared import dependency_list, dependency_lists
from kward_host.plugins.dependencies.store import LibrarySet, Store

_paths_in_use: list[str] = []  # What we have added to `sys.path`, which is the whole process's.


def use_dependencies(plugins: Sequence[Path], report: Report) -> list[str]:
    """Let the Python plugins among these import their libraries. Returns the load paths of the Ruby ones' gems."""
    python, ruby = (_installed(language, plugins, report) for language in ("python", "ruby"))
    if python and python.load_paths[0] not in _paths_in_use:
        _import_from(python.load_paths[0], report)
    return ruby.load_paths_for(dependency_lists(path for path in plugins if path.suffix == ".rb")) if ruby else []


def dependency_files(plugin: Path) -> set[str]:
    """The files that change when this plugin's libraries may have."""
    declared = dependency_list(plugin)
    if declared is None:
        return set()
    stamp = str(Store(declared.language).stamp)
    return {stamp, declared.lock_path, *([declared.path] if declared.language == "ruby" else [])}


def advice_for_missing_module(error: ModuleNotFoundError, plugin_path: str) -> str:
    plugin, name = Path(plugin_path), (error.name or "").partition(".")[0]
    if name == "kward_host" and "%2E" in (error.name or ""):  # A plugin's package is named after its file.
        return "the plugin's folder has no such file"
    if plugin.is_absolute() and any((plugin.parent / file).exists() for file in (f"{name}.py", f"{name}/__init__.py")):
        return f"import a sibling file as `from . import {name}`"
    install = shlex.join(["kward-host", "deps", "install", plugin_path])
    if plugin.is_absolute() and dependency_list(plugin):
        return f"make sure that the plugin's `# /// script` block names its package, and run `{install}`"
    beside_us = f"run `{install_command(['PACKAGE'])}`, with the package that has it"
    if not plugin.is_absolute():  # An entry point.
        return beside_us
    return f"name its package in a `# /// script` block and run `{install}`, or {beside_us}"


def _installed(language: str, plugins: Sequence[Path], report: Report) -> LibrarySet | None:
    lists = dependency_lists(path for path in plugins if (path.suffix == ".rb") == (language == "ruby"))
    installed = Store(language).best_for(lists) if lists else None
    for each in lists:
        if installed and installed.entry_for(each) and not installed.is_current_for(each):
            message = "its dependencies have changed since they were installed. Run: kward-host deps install"
            report(Diagnostic(f"{message} {shlex.quote(_plugin_of(each.path))}", each.path, level="notice"))
    return installed


def _plugin_of(list_path: str) -> str:
    return list_path.removesuffix("/Gemfile")


def _import_from(folder: str, report: Report) -> None:
    """After the host's own packages, which no plugin may replace."""
    earlier = tuple(f"{path}/" for path in _paths_in_use)
    files = {name: str(getattr(module, "__dict__", {}).get("__file__")) for name, module in list(sys.modules.items())}
    imported = {name: file for name, file in files.items() if file.startswith(earlier)}
    if any(file.endswith(tuple(EXTENSION_SUFFIXES)) for file in imported.values()):
        message = "Python cannot import a compiled library twice. Restart kward-host to use the new dependencies."
        report(Diagnostic(message, level="notice"))
        return
    for name in imported:
        sys.modules.pop(name, None)
    others = [path for path in sys.path if path not in _paths_in_use]
    sys.path[:] = others
    site.addsitedir(folder)
    _paths_in_use[:] = sys.path[len(others) :]

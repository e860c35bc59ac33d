"""`kward-host deps`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from kward_host.base.errors import HostError
from kward_host.base.home import Home, absolute
from kward_host.bundles.store import active_plugin_files
from kward_host.frontends.cli.support.options import chosen_folders, host_options, json_option
from kward_host.frontends.cli.support.users_ruby import ruby_for, ruby_settings
from kward_host.frontends.shared.terminal.output import coloured, complain, write, write_json, write_table
from kward_host.frontends.shared.terminal.text import safe
from kward_host.plugins.dependencies.declared import DependencyList, dependency_list, dependency_lists
from kward_host.plugins.dependencies.gems import GemInstaller
from kward_host.plugins.dependencies.store import LibrarySet, Store
from kward_host.plugins.dependencies.wheels import install_wheels
from kward_host.plugins.files.by_path import plugins_at
from kward_host.plugins.files.discovery import plugin_files
from kward_host.ruby.interpreter import SHIM

_NONE = "No plugin names a dependency. A Ruby plugin does so in a Gemfile, and a Python one in a `# /// script` block."

paths_argument = click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")


@click.group()
def deps() -> None:
    """Install and list the libraries that plugins name, in a Gemfile or a PEP 723 block."""


@deps.command()
@paths_argument
@host_options
def install(paths: tuple[str, ...]) -> int:
    """Install the dependencies of your plugins, and of those at each PATH, in ~/.kward/host/deps.

    Locks are obeyed. Otherwise each run takes the newest versions that suit all the plugins. If it fails, what was
    installed before stays in use.
    """
    plugins = _plugins(paths)
    wanted = _by_language(plugins)
    if not wanted:
        write(_NONE)
    failed = False
    for language, lists in wanted.items():
        write(safe(f"Installing for {', '.join(each.path for each in lists)}"))
        try:
            installed = _install(language, lists, plugins)
        except HostError as error:
            complain("error", f"The {language.title()} dependencies were not installed, and nothing changed.\n{error}")
            failed = True
        else:
            write(f"{coloured('ok')}: {safe(_versions(installed))}")
    return int(failed)


@deps.command("list")
@paths_argument
@json_option
@host_options
def list_(paths: tuple[str, ...], as_json: bool) -> int:
    """Show whose dependencies are installed, and the versions in use. Exit status: 1 if some need installing."""
    rows, sets = [], {}
    for language, lists in _by_language(_plugins(paths)).items():
        installed = Store(language).best_for(lists)
        rows += [{"path": each.path, "language": language, "state": _state(each, installed)} for each in lists]
        if installed:
            sets[language] = installed
    if as_json:
        write_json({"lists": rows, "versions": {language: each.versions for language, each in sets.items()}})
    elif rows:
        write_table(("FILE", "LANGUAGE", "STATE"), [list(row.values()) for row in rows])
        for language, each in sets.items():
            write(safe(f"\n{language.title()}: {_versions(each)}"))
    else:
        write(_NONE)
    return int(any(row["state"] != "installed" for row in rows))


def install_for(plugins: Sequence[Path]) -> None:
    """Install what exactly these plugin files need together, unless it is there. Other sets stay. Raises HostError."""
    for language, lists in _by_language(plugins).items():
        installed = Store(language).best_for(lists)
        if installed and all(map(installed.is_current_for, lists)):
            continue
        try:
            _install(language, lists, plugins)
        except HostError as error:
            raise HostError(f"The {language.title()} dependencies were not installed.\n{error}") from None


def _plugins(paths: Sequence[str]) -> list[Path]:
    named = [file for path in (*chosen_folders(), *paths) for file in plugins_at(absolute(path))]
    files = [*_plugins_in_use(), *named]
    return list({file.resolve(): file for file in files}.values())


def _plugins_in_use() -> list[Path]:
    home = Home.of_user()
    return [*plugin_files(home.plugins, lambda _: None), *active_plugin_files(home)]


def _by_language(plugins: Sequence[Path]) -> dict[str, list[DependencyList]]:
    grouped: dict[str, list[DependencyList]] = {}
    for each in dependency_lists(plugins):
        grouped.setdefault(each.language, []).append(each)
    return grouped


def _install(language: str, lists: Sequence[DependencyList], plugins: Sequence[Path]) -> LibrarySet:
    installer: Callable[[Sequence[DependencyList], Path], LibrarySet] = install_wheels
    if language == "ruby":
        ruby = ruby_for([plugin for plugin in plugins if dependency_list(plugin)])
        installer = GemInstaller(ruby.path, ruby.env, SHIM / "dependencies", ruby_settings().get("gemfile")).install
    store = Store(language)
    with store.new_folder(_by_language(_plugins_in_use()).get(language, [])) as folder:
        installed = installer(lists, folder)
        store.commit(installed)
    return installed


def _state(wanted: DependencyList, installed: LibrarySet | None) -> str:
    if installed is None or not installed.entry_for(wanted):
        return "not installed"
    return "installed" if installed.is_current_for(wanted) else "changed since it was installed"


def _versions(installed: LibrarySet) -> str:
    return ", ".join(f"{name} {version}" for name, version in sorted(installed.versions.items())) or "nothing to add"

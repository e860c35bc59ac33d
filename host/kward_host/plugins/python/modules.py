"""Import plugin files afresh for each generation, with relative imports for their siblings.

A plugin's package is named after its file, inside this module. So a process pool's worker that was not forked can
import it by that name, as pickle requires.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from itertools import count
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, cast
from urllib.parse import quote, unquote

from kward_host.base.config import Document, Settings
from kward_host.base.home import Home
from kward_host.base.values import to_text
from kward_host.plugins.identity import PluginInfo
from kward_host.plugins.python.file_audit import note_missing_module, note_module
from kward_host.plugins.python.host import PluginHost
from kward_host.plugins.python.plugin import Plugin, on_creation
from kward_host.plugins.services.host import Environment
from kward_host.plugins.services.stores.address import named_address
from kward_host.plugins.services.stores.choice import HostStores

__path__: list[str] = []  # It makes this module a package.
_loads = count(1)


def package_name(path: Path, environment: Environment) -> str:
    """It is new for each load. It also tells a worker whether the user's own config is the plugin's."""
    home = Home.of_user()
    config = "user" if environment.home == home and environment.config.name == str(home.config) else "given"
    return f"{__name__}.{next(_loads)}:{config}:{quote(os.fsencode(path)).replace('.', '%2E')}"


class UncachedLoader(SourceFileLoader):
    """Cached bytecode is trusted by size and whole seconds, so it would miss a quick edit."""

    def get_code(self, fullname: str) -> CodeType:
        note_module(self.path)
        return self.source_to_code(self.get_data(self.path), self.path)


class Package:
    """One plugin file as a private package, and the finder of its siblings."""

    def __init__(self, path: Path, required: set[str], name: str) -> None:
        self.name = name
        self._path = path
        self._required = required

    def load(self) -> ModuleType:
        spec = self._spec(self.name, self._path, [str(self._path.resolve().parent)])
        sys.meta_path.insert(0, self)
        module = sys.modules[self.name] = module_from_spec(spec)
        if self._path.stem == "plugin":  # `from .plugin import plugin` in a sibling must not run the file twice.
            sys.modules[f"{self.name}.plugin"] = module
        assert spec.loader
        spec.loader.exec_module(module)
        return module

    def unload(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        for name in [name for name in list(sys.modules) if self.owns(name)]:
            del sys.modules[name]

    def owns(self, module: str) -> bool:
        return module == self.name or module.startswith(f"{self.name}.")

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or not self.owns(name):
            return None
        base = Path(path[0], name.rpartition(".")[2])
        for source, folders in ((base / "__init__.py", [str(base)]), (base.with_suffix(".py"), None)):
            if source.is_file():
                self._required.add(str(source))
                return self._spec(name, source, folders)
        note_missing_module(path[0], base.name)
        if not base.is_dir():
            return None
        namespace = ModuleSpec(name, None)
        namespace.submodule_search_locations = [str(base)]
        return namespace

    @staticmethod
    def _spec(name: str, source: Path, folders: list[str] | None) -> ModuleSpec:
        loader = UncachedLoader(name, str(source))
        spec = spec_from_file_location(name, source, loader=loader, submodule_search_locations=folders)
        assert spec
        return spec


class _WorkersImporter:
    """Imports a plugin's package in a process that has not loaded it."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        is_a_plugin = name.rpartition(".")[0] == __name__ and name.count(":") == 2
        return ModuleSpec(name, self, is_package=True) if is_a_plugin else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _, config, path = module.__name__.split(":")
        token = on_creation.set(_give_a_host if config == "user" else None)
        try:
            Package(Path(unquote(path, errors="surrogateescape")), set(), module.__name__).load()
        finally:
            on_creation.reset(token)


def _give_a_host(plugin: Plugin, _module: str) -> None:
    """The file runs again in a worker, and may read its config, secrets and storage as it does."""
    if plugin.id:
        home, never_started = Home.of_user(), cast(Any, None)
        config = Document.read(home.config, lambda _: None)
        report = partial(print, file=sys.stderr)
        stores = HostStores(home).at(named_address(config, Settings.read(config, lambda _: None)))
        environment = Environment(config, home, stores, never_started, report, never_started, never_started)
        info = PluginInfo(plugin.id, to_text(plugin._identity[1]), plugin._path, "python")
        plugin._host = PluginHost(info, environment)


sys.meta_path.append(_WorkersImporter())

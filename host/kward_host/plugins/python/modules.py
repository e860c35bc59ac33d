"""Import plugin files afresh for each generation, with relative imports for their siblings."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from kward_host.plugins.python.file_audit import note_missing_module


class UncachedLoader(SourceFileLoader):
    """Cached bytecode is trusted by size and whole seconds, so it would miss a quick edit."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class Package:
    """One plugin file as a private package, and the finder of its siblings."""

    def __init__(self, path: Path, required: set[str]) -> None:
        self.name = f"kward_plugin_{id(self):x}"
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
        return module.partition(".")[0] == self.name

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

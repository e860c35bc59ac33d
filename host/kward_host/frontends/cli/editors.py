"""The files by which editors and type checkers find our types, wherever kward-host is installed."""

from __future__ import annotations

import os
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

import kward_host
from kward_host.base.files import json_bytes
from kward_host.plugins.dependencies.store import Store
from kward_host.ruby.interpreter import SHIM

_PACKAGE = Path(kward_host.__file__).parent
SCHEMAS = {f".kward/{name}.json": _PACKAGE / "schemas" / f"{name}.schema.json" for name in ("config", "hooks")}

_MYPY_INI = """\
[mypy]
python_executable = {python}
mypy_path = {libraries}
follow_imports = silent
check_untyped_defs = True
strict_equality = True
"""
_STEEPFILE = b"""\
target :plugin do
  signature "sig"
  check "plugin.rb", "lib"
end
"""


def set_up_editor(folder: Path, plugins: Sequence[Path]) -> list[Path]:
    """Returns the files that it wrote. Settings are the user's once they exist, and the RBS files stay ours."""
    suffixes = {plugin.suffix for plugin in plugins}
    schemas = [{"fileMatch": [f"**/{file}"], "url": schema.as_uri()} for file, schema in SCHEMAS.items()]
    settings = {".vscode/settings.json": json_bytes({"json.schemas": schemas})}
    signatures = {}
    if ".py" in suffixes:
        settings |= _python_settings()
    if ".rb" in suffixes:
        settings["Steepfile"] = _STEEPFILE
        signatures = {f"sig/kward/{path.name}": path.read_bytes() for path in sorted((SHIM / "sig").glob("*.rbs"))}
    files = {folder / name: data for name, data in settings.items() if not (folder / name).exists()}
    files |= {folder / name: data for name, data in signatures.items()}
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return list(files)


def _python_settings() -> dict[str, bytes]:
    """Under pipx and uv tool, kward-host is in no environment that the editor would look in."""
    libraries = Store("python").newest / "packages"
    places = [str(_PACKAGE.parent), sysconfig.get_path("purelib"), str(libraries)]
    return {
        "pyrightconfig.json": json_bytes({"extraPaths": list(dict.fromkeys(places))}),
        "mypy.ini": os.fsencode(_MYPY_INI.format(python=sys.executable, libraries=libraries)),
    }

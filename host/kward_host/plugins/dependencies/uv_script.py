"""Have uv choose the packages of one script block, and tell them as the entries of a `pylock.toml`."""

from __future__ import annotations

import os
import platform
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.requirements import Requirement
from uv import find_uv_bin

from kward_host.base.errors import HostError
from kward_host.plugins.dependencies.declared import DependencyList
from kward_host.plugins.dependencies.installers import run_installer
from kward_host.plugins.dependencies.pip_settings import pips_index
from kward_host.plugins.dependencies.script_block import toml_lines

Package = dict[str, Any]

HOST = "kward-host"
_OVERRULING = ("UV_NO_SOURCES", "UV_NO_SOURCES_PACKAGE", "UV_FROZEN", "UV_LOCKED", "UV_NO_VERIFY_HASHES")
_USERS_FIRST_INDEXES = ("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_INDEX_STRATEGY")
_USERS_DEFAULT_INDEX = ("UV_DEFAULT_INDEX", "UV_INDEX_URL")
_PLACES = ("path", "url", "index-url", "extra-index-url", "find-links")


def run_uv(arguments: Sequence[str | Path], folder: Path, settings: dict[str, Any]) -> str:
    """uv lets variables overrule a block's `settings`, so those that would move its packages are left out."""
    indexes = indexes_of(settings)
    has_default = _has_default_index(settings)
    dropped = [*_OVERRULING, *(_USERS_DEFAULT_INDEX if has_default else ())]
    if has_default or "extra-index-url" in settings or not all(each.get("explicit") for each in indexes):
        dropped += _USERS_FIRST_INDEXES
    env = {name: value for name, value in os.environ.items() if name not in dropped}
    try:
        uv = find_uv_bin()
    except FileNotFoundError:
        raise HostError("The uv that comes with kward-host is missing. Install kward-host again.") from None
    return run_installer([uv, *arguments, "--python", sys.executable, "--color", "never"], folder, env)


def indexes_of(settings: dict[str, Any]) -> list[dict[str, Any]]:
    listed = settings.get("index")
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def _has_default_index(settings: dict[str, Any]) -> bool:
    return "index-url" in settings or any(each.get("default") for each in indexes_of(settings))


def locked_packages(declared: DependencyList, settings: dict[str, Any], folder: Path) -> list[Package]:
    try:
        return _export(Path(declared.path), settings, folder, "--locked", "--prune", HOST)
    except HostError as error:
        advice = f"If it is out of date, run `uv lock --script {declared.path}`."
        raise HostError(f"{declared.lock_path} cannot be obeyed. {advice}\n{error}") from None


def newest_packages(
    declared: DependencyList, wanted: list[Requirement], settings: dict[str, Any], limits: list[str], folder: Path
) -> list[Package]:
    """uv takes limits only from the block, so it gets a copy. There, kward-host is a given."""
    own = ({} if _has_default_index(settings) else pips_index()) | _anchored(settings, declared.folder)
    added = {"constraint-dependencies": limits, "override-dependencies": [f"{HOST}; python_version < '0'"]}
    for key, values in added.items():
        if isinstance(own.setdefault(key, []), list):  # uv says what is wrong with anything else.
            own[key] += values
    block = {
        "requires-python": f"=={platform.python_version()}",
        "dependencies": list(map(str, wanted)),
        "tool": {"uv": own},
    }
    script = folder / "script.py"
    script.write_text("".join(f"# {line}\n" for line in ["/// script", *toml_lines(block), "///"]), encoding="utf-8")
    return _export(script, settings, folder)


def _export(script: Path, settings: dict[str, Any], folder: Path, *options: str) -> list[Package]:
    argv = ["export", "--script", str(script), "--format", "pylock.toml", "--no-editable", *options]
    listed = tomllib.loads(run_uv(argv, folder, settings)).get("packages", [])
    needed = [each for each in listed if "marker" not in each or Marker(each.pop("marker")).evaluate()]
    return [_anchored(each, folder) for each in needed]


def _anchored(value: Any, folder: Path, key: str = "") -> Any:
    """A copy in which relative paths no longer depend on the file that holds them."""
    if isinstance(value, dict):
        return {name: _anchored(each, folder, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_anchored(each, folder, key) for each in value]
    if isinstance(value, str) and key in _PLACES and "://" not in value:
        return os.path.normpath(folder / value)
    return value

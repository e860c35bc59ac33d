"""Check a PEP 723 block, and write the TOML that uv is given."""

from __future__ import annotations

import json
import platform
import tomllib
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from kward_host.base.errors import HostError
from kward_host.base.spelling import suggest
from kward_host.plugins.dependencies.declared import DependencyList

_KEYS = ("dependencies", "requires-python", "tool")


def read_block(declared: DependencyList) -> tuple[list[Requirement], dict[str, Any]]:
    """What it needs on this machine, and its `[tool.uv]`. Raises HostError."""
    lead = f"{declared.path}: its `# /// script` block"
    if declared.text is None:
        raise HostError(f"{lead} must be the only one, start each line with `# `, and end with the line `# ///`.")
    try:
        block = tomllib.loads(declared.text)
        python = SpecifierSet(str(block.get("requires-python", "")))
        listed = block.get("dependencies", [])
        if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
            raise HostError(f'{lead} needs a list of texts, as in dependencies = ["rich>=13"].')
        requirements = [Requirement(each) for each in listed]
    except (tomllib.TOMLDecodeError, InvalidRequirement, InvalidSpecifier) as error:
        raise HostError(f"{lead} cannot be read: {error}") from None
    for key in block:
        if key not in _KEYS:
            raise HostError(f"{lead} has the unknown key {key}.{suggest(key, _KEYS)}")
    if not python.contains(platform.python_version(), prereleases=True):
        raise HostError(f"{lead} needs Python {python}, and kward-host runs on {platform.python_version()}.")
    tool = block.get("tool", {})
    settings = tool.get("uv", {}) if isinstance(tool, dict) else None
    if not isinstance(settings, dict):
        raise HostError(f"{lead} needs a table as its [tool.uv].")
    return [each for each in requirements if each.marker is None or each.marker.evaluate()], settings


def toml_lines(table: dict[str, Any]) -> list[str]:
    return [f"{_toml(key)} = {_toml(value)}" for key, value in table.items()]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(toml_lines(value))}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return (
        json.dumps(value, ensure_ascii=False) if isinstance(value, str | int | float) else str(value).replace(" ", "T")
    )

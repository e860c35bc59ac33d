"""Find where a plugin names its dependencies."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from kward_host.base.errors import HostError
from kward_host.base.files import read_bytes

_OPENING = re.compile(r"^# /// script[ \t]*$", re.MULTILINE)
_BLOCK = re.compile(rf"{_OPENING.pattern}\n(?P<content>(?:^#(?:| .*)\n)*?)^# ///[ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class DependencyList:
    """A Gemfile, or the PEP 723 block of a Python file."""

    language: str
    path: str  # With links followed, so that every spelling of a plugin's folder finds the same set.
    text: str | None  # None: the block is malformed.


def dependency_lists(plugins: Iterable[Path]) -> list[DependencyList]:
    """Those of these plugin files that have one. Ruby files in one folder share theirs."""
    return list(dict.fromkeys(filter(None, map(dependency_list, plugins))))


def dependency_list(plugin: Path) -> DependencyList | None:
    path = plugin.with_name("Gemfile") if plugin.suffix == ".rb" else plugin
    try:
        data = read_bytes(path, limit=None)
    except HostError:  # Loading the plugin says why, or names the gem that is then missing.
        return None
    if data is None:
        return None
    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    if plugin.suffix == ".rb":
        return DependencyList("ruby", os.path.realpath(path), text)
    openings = _OPENING.findall(text)
    if not openings:
        return None
    block = _BLOCK.search(text) if len(openings) == 1 else None
    toml = re.sub(r"(?m)^# ?", "", block["content"]) if block else None
    return DependencyList("python", os.path.realpath(path), toml)

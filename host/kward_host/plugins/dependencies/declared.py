"""Find where a plugin names its dependencies."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from kward_host.base.errors import HostError
from kward_host.base.files import digest, read_bytes

_OPENING = re.compile(r"^# /// script[ \t]*$", re.MULTILINE)
_BLOCK = re.compile(rf"{_OPENING.pattern}\n(?P<content>(?:^#(?:| .*)\n)*?)^# ///[ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class DependencyList:
    """A Gemfile, or the PEP 723 block of a Python file."""

    language: str
    path: str  # With links followed.
    text: str | None  # None: the block is malformed.
    lock: str | None  # The digest of its lock file, if it has one.

    @property
    def folder(self) -> Path:
        return Path(self.path).parent

    @property
    def lock_path(self) -> str:
        return f"{self.path}.lock"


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
        return list_at("ruby", path, text)
    openings = _OPENING.findall(text)
    if not openings:
        return None
    block = _BLOCK.search(text) if len(openings) == 1 else None
    toml = re.sub(r"(?m)^# ?", "", block["content"]) if block else None
    return list_at("python", path, toml)


def list_at(language: str, path: Path, text: str | None) -> DependencyList:
    real = os.path.realpath(path)
    try:
        lock = digest(Path(f"{real}.lock").read_bytes().replace(b"\r\n", b"\n"))
    except FileNotFoundError:
        lock = None
    except OSError:  # It is locked all the same, and the installer says what is wrong.
        lock = "unreadable"
    return DependencyList(language, real, text, lock)

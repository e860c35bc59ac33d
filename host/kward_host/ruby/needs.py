"""Which plugins need Kward's Ruby, where the user's is older. The shim reads their source (`survey.rb`)."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kward_host.base.errors import Failure

KWARDS_RUBY = "3.4"


def is_older_than_kwards(version: str) -> bool:
    return _numbers(version) < _numbers(KWARDS_RUBY)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:2]]


@dataclass(frozen=True)
class Need:
    """Why a plugin needs a newer Ruby, and where that shows."""

    reason: str
    path: str
    line: int | None = None


@dataclass(frozen=True)
class Survey:
    """What one plugin's source shows."""

    need: Need | None = None
    files: frozenset[str] = frozenset()  # Those that were read, by their real paths.
    globals: frozenset[str] = frozenset()

    @classmethod
    def of(cls, reply: Mapping[str, Any]) -> Survey:
        use = reply["need"]
        need = Need(f"it uses `{use['what']}`", use["path"], use["line"]) if use else None
        return cls(need, frozenset(reply["files"]), frozenset(reply["globals"]))

    def shared_with(self, other: Survey) -> list[str]:
        return sorted(self.files & other.files | self.globals & other.globals)


def needs_of(surveys: Mapping[str, Survey]) -> dict[str, Need]:
    """By path. Plugins that share a file or a global variable may share state, so they stay in one process."""
    needs = {path: survey.need for path, survey in surveys.items() if survey.need}
    unvisited: list[str] = list(needs)
    while unvisited:
        moving = unvisited.pop()
        for path, survey in surveys.items():
            shared: Sequence[str] = survey.shared_with(surveys[moving])
            if shared and path not in needs:
                needs[path] = Need(f"it shares {shared[0]} with {moving}, which does", path)
                unvisited.append(path)
    return needs


def need_in(failure: Failure, path: str) -> Need | None:
    """A plugin or a gem may check Ruby's version itself, and say so in its error."""
    wanted = re.search(r"\bruby(?: version)?[ >=~]+(?:3\.[2-9]|4\.\d)", failure.quote, re.IGNORECASE)
    return Need(f"it asks for {wanted[0]}", failure.path or path, failure.line) if wanted else None

"""The rule `delete`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from kward_host import Access, Effects, Plugin
from kward_host.rules._shared import ORDER, Objection, checker

SUMMARY = "Denies a recursive delete outside the project and the temporary folders, or of the project itself"
OPTIONS: dict[str, list[str]] = {"allow": []}

_FEW = 2  # A project may hold so little that deleting its build folders leaves nothing.
_TEMPORARY = ("/tmp", "/var/tmp")
_LEFT_BEHIND = re.compile(r"rebase-(?:merge|apply)|sequencer|.*\.lock")  # In `.git`, by a command that was cut short.


def plugin(allow: Sequence[str]) -> Plugin:
    rule = Plugin()
    check = checker("delete", lambda effects: _objections(effects, allow))
    rule.hook("shell_command_before", id="delete", description=SUMMARY, order=ORDER, recheck=True)(check)
    return rule


def _objections(effects: Effects, allow: Sequence[str]) -> Iterator[Objection]:
    removals = [access for access in effects.accesses if access.recursive and access.kind in ("delete", "move")]
    removals = [access for access in effects.paced(removals) if not (access.known and effects.fits(access.real, allow))]
    if removals:
        yield from _objections_to(removals, effects)


def _objections_to(removals: Sequence[Access], effects: Effects) -> Iterator[Objection]:
    places = _Places(effects)
    deletes = [access for access in removals if access.kind == "delete"]
    for access in effects.paced(deletes):
        harm = places.harm_of(access)
        if harm and access.known:
            safer = "Name what should go inside the project, or ask the user to delete it."
            yield Objection.deny(f"this deletes {access.pattern or access.path}, {harm}. {safer}", access.certain)
        elif harm:
            yield Objection.ask(f"this deletes {access.path}, and what that is cannot be told. Write the path out.")
    if places.is_emptied_by(effects.paced(deletes)):
        yield Objection.deny("this deletes all that is in the project. Name only what should go.", deletes[0].certain)
    for access in effects.paced(removals):
        harm = places.harm_at(access.real) if access.kind == "move" and os.path.isdir(access.real) else None
        if harm:  # Nothing is lost, so this only asks.
            yield Objection.ask(f"this moves away {access.path}, {harm}. Copy it instead.", access.certain)


class _Places:
    """The folders that matter, with links followed. It lives for one decision."""

    def __init__(self, effects: Effects) -> None:
        surroundings = effects.surroundings
        self._below = effects.below
        self._project = os.path.realpath(surroundings.project)
        self._workspace = os.path.realpath(surroundings.root)  # It may be a folder inside the project.
        self._home = os.path.realpath(surroundings.home)
        self._temporary = {os.path.realpath(folder) for folder in (*_TEMPORARY, surroundings.temporary)} - {"/"}

    def harm_of(self, access: Access) -> str | None:
        """Why the path must stay. One that is partly unknown is judged as if that part were empty."""
        if not access.known:
            rest = access.without_unknown
            return self.harm_at(os.path.realpath(rest.rstrip("*"))) if rest else "which is unknown"
        folder, name = os.path.split(access.pattern or "")
        if name and not name.strip("*") and self._is_the_project(os.path.realpath(folder)):
            return "which is all that is in the project"
        return self.harm_at(access.real)

    def is_emptied_by(self, deletes: Iterable[Access]) -> bool:
        """Whether they name each of the project's several visible entries."""
        names = {os.path.basename(each.real) for each in deletes if self._is_in_the_project(each.real)}
        if len(names) <= _FEW or not os.path.isdir(self._project):
            return False
        return all(name in names or name.startswith(".") for name in os.listdir(self._project))

    def harm_at(self, path: str) -> str | None:
        below = self._below
        if self._is_the_project(path):
            return "which is the project itself"
        if below(self._workspace, path):
            return "which holds the project"
        if (to_home := below(self._home, path)) is not None:
            return "which holds the home folder" if to_home else "which is the home folder"
        if below(path, self._project):
            in_history = below(path, os.path.join(self._project, ".git"))
            return (
                None if in_history is None or _LEFT_BEHIND.fullmatch(in_history) else "which is the project's history"
            )
        is_temporary = any(below(path, folder) for folder in self._temporary)
        return None if is_temporary and not below(path, self._home) else "which is outside the project"

    def _is_the_project(self, path: str) -> bool:
        return "" in (self._below(path, self._project), self._below(path, self._workspace))

    def _is_in_the_project(self, path: str) -> bool:
        return self._below(os.path.dirname(path), self._project) == ""

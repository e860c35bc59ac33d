"""The rule `delete`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from kward_host import Access, Effects, Plugin
from kward_host.rules._shared import ORDER, Objection, checker, is_scratch

SUMMARY = "Denies a recursive or wildcard delete outside the project, or of the project itself or its history"
OPTIONS: dict[str, list[str]] = {"allow": []}
KINDS = {"allow": "paths"}

_HISTORY = "which is the project's history"
_BY_GIT = "Use Git's own commands, such as `git gc` or `git branch -d`, or ask the user to delete it."
_FEW = 2  # A project may hold so little that deleting its build folders leaves nothing.
# Other programs keep files in `.git` too, and one of those may be deleted by its name.
_OF_GIT = re.compile(r"HEAD|index|config|packed-refs|shallow|(?:objects|refs|reftable|logs|worktrees|modules|lfs)/.*")
# In `.git`: what a command that was cut short leaves behind, and single hooks.
_NO_HISTORY = re.compile(
    r"(?:rebase-(?:merge|apply)|sequencer)(?:/.*)?|.*\.(?:lock|sw[op])|gc\.(?:log|pid)|hooks/[^/]+"
    r"|(?:MERGE|REBASE|CHERRY_PICK|REVERT)_HEAD|MERGE_MODE|[A-Z_]+MSG|objects/.*/tmp_\w+"
)


def plugin(allow: Sequence[str]) -> Plugin:
    rule = Plugin()
    check = checker("delete", lambda effects: _objections(effects, allow))
    rule.hook("shell_command_before", id="delete", description=SUMMARY, order=ORDER, recheck=True)(check)
    deletes = {"deletes": "**"}
    rule.hook("file_change_before", id="delete", description=SUMMARY, order=ORDER, recheck=True, match=deletes)(check)
    return rule


def _objections(effects: Effects, allow: Sequence[str]) -> Iterator[Objection]:
    removals = [access for access in effects.accesses if access.kind in ("delete", "move")]
    removals = [
        access
        for access in effects.paced(removals)
        if _is_sweeping(access, effects) and not (access.known and effects.fits(access.real, allow))
    ]
    if removals:
        yield from _objections_to(removals, effects)


def _is_sweeping(access: Access, effects: Effects) -> bool:
    """Whether it takes more than one named file, or one that the project's history may depend on."""
    if access.recursive or access.kind == "move":
        return access.recursive
    if not access.known:
        return access.path.endswith("*") or "/*." in access.path
    history = os.path.join(os.path.realpath(effects.surroundings.project), ".git")
    return access.pattern is not None or bool(_OF_GIT.fullmatch(effects.below(access.real, history) or ""))


def _objections_to(removals: Sequence[Access], effects: Effects) -> Iterator[Objection]:
    places = _Places(effects)
    deletes = [access for access in removals if access.kind == "delete"]
    for access in effects.paced(deletes):
        harm = places.harm_of(access)
        if harm and access.known:
            safer = (
                _BY_GIT if harm == _HISTORY else "Name what should go inside the project, or ask the user to delete it."
            )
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
        self._effects = effects
        self._below = effects.below
        self._project = os.path.realpath(surroundings.project)
        self._workspace = os.path.realpath(surroundings.root)  # It may be a folder inside the project.
        self._home = os.path.realpath(surroundings.home)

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
            return None if in_history is None or _NO_HISTORY.fullmatch(in_history) else _HISTORY
        return None if is_scratch(path, self._effects) else "which is outside the project"

    def _is_the_project(self, path: str) -> bool:
        return "" in (self._below(path, self._project), self._below(path, self._workspace))

    def _is_in_the_project(self, path: str) -> bool:
        return self._below(os.path.dirname(path), self._project) == ""

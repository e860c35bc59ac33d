"""The selectors `runs`, `reads`, `writes` and `deletes`, which match what a call will do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from kward_host.effects import Effects
from kward_host.effects.globs import path_globs
from kward_host.effects.runs import command_pattern
from kward_host.effects.unknown import excerpt
from kward_host.patterns import PatternError

_KINDS = {"reads": ("read",), "writes": ("write", "delete", "move"), "deletes": ("delete", "move")}
_SHOWN = 5


class Fit(IntEnum):
    NO = 0
    DOUBTFUL = 1  # Only by supposing what something unknown is.
    YES = 2


class Finding(NamedTuple):
    """How well one key fits, and by what."""

    fit: Fit
    reason: str = ""

    @property
    def is_doubtful(self) -> bool:
        return self.fit is Fit.DOUBTFUL


class EffectSelector:
    """Those keys of one hook's `match`."""

    def __init__(self, wanted: Mapping[str, Sequence[str]]) -> None:
        self._wanted: dict[str, list[str]] = {key: [] for key in wanted}
        self._errors: dict[str, list[str]] = {key: [] for key in wanted}
        for key, sources in wanted.items():
            for source in sources:
                try:
                    _check(key, source)
                except ValueError as error:
                    self._errors[key].append(f"{key} {source!r} cannot be used: {error}")
                else:
                    self._wanted[key].append(source)

    @property
    def errors(self) -> list[str]:
        return [error for errors in self._errors.values() for error in errors]

    def findings(self, effects: Effects) -> dict[str, Finding]:
        """For each key, up to the first that does not fit. Raises PatternError if a broken pattern might have."""
        return effects.examine(self._findings)

    def _findings(self, effects: Effects) -> dict[str, Finding]:
        findings = {}
        for key, sources in self._wanted.items():
            finding = _find_command(sources, effects) if key == "runs" else _find_path(key, sources, effects)
            findings[key] = finding
            if finding.fit is Fit.NO:
                if self._errors[key]:
                    raise PatternError(self._errors[key][0])
                break
        return findings


def seen_by(key: str, effects: Effects) -> str:
    """What a key was compared with, in words."""
    if key == "runs":
        seen = [excerpt(str(command)) for command in effects.commands]
    else:
        seen = list(dict.fromkeys(access.path for access in effects.accesses if access.kind in _KINDS[key]))
    more = f" and {len(seen) - _SHOWN} more" if len(seen) > _SHOWN else ""
    return f"the call {key} {', '.join(map(repr, seen[:_SHOWN])) or 'nothing'}{more}"


def _check(key: str, source: str) -> None:
    """Raises ValueError."""
    if key == "runs":
        command_pattern(source)
    else:
        path_globs((source,), "/", "/")


def _find_command(sources: list[str], effects: Effects) -> Finding:
    best = Finding(Fit.NO)
    for source in sources:
        for command in effects.paced(effects.commands):
            if not command.may_fit(source):
                continue
            if command.certain and command.fits(source):
                return Finding(Fit.YES, f"it runs `{excerpt(str(command))}`")
            if not best.fit:
                best = Finding(Fit.DOUBTFUL, f"it may run `{source}`")
        if not best.fit and any(map(command_pattern(source).is_mentioned, effects.unparsed)):
            best = Finding(Fit.DOUBTFUL, f"it may run `{source}`")
    return _with_cause(best, effects, f"it may run `{'` or `'.join(sources)}`", effects.unseen() if sources else None)


def _find_path(key: str, globs: list[str], effects: Effects) -> Finding:
    best = Finding(Fit.NO)
    for access in effects.paced(effects.accesses):
        if access.kind in _KINDS[key] and effects.meets(access, globs):
            if access.certain:
                return Finding(Fit.YES, f"it {key} {access.path}")
            best = Finding(Fit.DOUBTFUL, f"it may {key.removesuffix('s')} {access.path}")
    supposed = f"it may {key.removesuffix('s')} {' or '.join(globs)}"
    if not best.fit and effects.mentions(globs):
        best = Finding(Fit.DOUBTFUL, supposed)
    return _with_cause(best, effects, supposed, effects.unseen(_KINDS[key], globs) if globs else None)


def _with_cause(finding: Finding, effects: Effects, supposed: str, unseen: str | None) -> Finding:
    if finding.is_doubtful:
        return finding._replace(reason=f"{finding.reason}, but {effects.why_unsure}")
    return Finding(Fit.DOUBTFUL, f"{supposed}, but some of it was not followed: {unseen}") if unseen else finding

"""The hooks and files that the user has switched off. It needs neither Ruby nor a valid config."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from kward_host.base.errors import Diagnostic, HostError, Report
from kward_host.base.files import locked, read_object, version_of, write_json

_FORMAT = 1
_NONE: Mapping[str, float | None] = {}


class SwitchReminder(Diagnostic):
    """Says that something is disabled. Unlike a load's other findings, it can cease to be true without a reload."""


class Disabled:
    """Maps each hook id or file path to when it comes back, in seconds since 1970, or to None."""

    def __init__(self, path: Path | None, report: Report) -> None:
        self._path = path
        self._name = str(path)
        self._report = report
        self._version: object = None
        self._entries = _NONE

    def current(self) -> Mapping[str, float | None]:
        """Looks at the file every time, so that a running host obeys `disable`, `enable` and the clock at once."""
        if self._path is None or not os.access(self._name, os.F_OK):
            return _NONE
        version = version_of(self._name)
        if version != self._version:
            self._version = version
            try:
                self._entries = self._read(self._path)
            except HostError as error:
                self._entries = _NONE
                self._report(Diagnostic(f"Nothing is disabled, because {error}"))
        return {target: until for target, until in self._entries.items() if until is None or until > time.time()}

    def reminders(self) -> list[SwitchReminder]:
        return [
            SwitchReminder(f"{target} is disabled {describe_until(until)}. See: kward-host hooks enable")
            for target, until in self.current().items()
        ]

    def rename(self, names: Mapping[str, str]) -> None:
        """Store some entries under other names. If the file cannot be written, they keep those that they have."""
        if self._path and names:
            with suppress(HostError), locked(self._path):
                entries = {names.get(name, name): until for name, until in self.current().items()}
                write_json(self._path, {"version": _FORMAT, "disabled": entries})

    def disable(self, target: str, until: float | None) -> None:
        self._change(target, {target: until})

    def enable(self, target: str) -> None:
        self._change(target, {})

    def _change(self, target: str, entry: Mapping[str, float | None]) -> None:
        assert self._path
        with locked(self._path):
            entries = {**{name: until for name, until in self.current().items() if name != target}, **entry}
            if entries:
                write_json(self._path, {"version": _FORMAT, "disabled": entries})
            else:
                self._path.unlink(missing_ok=True)

    @staticmethod
    def _read(path: Path) -> Mapping[str, float | None]:
        content = read_object(path)
        entries = content.get("disabled")
        valid = isinstance(entries, dict) and all(_is_time(until) for until in entries.values())
        if content.get("version") != _FORMAT or not valid:
            raise HostError(f"{path} is damaged, or from a later version. Remove it.")
        return dict(entries or {})


def _is_time(until: object) -> bool:
    return until is None or (isinstance(until, int | float) and 0 < until < 2**37)


def describe_until(until: float | None) -> str:
    return "until it is enabled" if until is None else f"until {time.strftime('%F %T', time.localtime(until))}"

"""Keep `hooks disable` and `observe` with the hook that was meant, although its default id moves."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from kward_host.base.errors import HostError
from kward_host.base.files import locked, read_object, write_json
from kward_host.pipeline.hook import Hook

_FORMAT = 1


def lasting_ids(names: Collection[str], hooks: Sequence[Hook]) -> dict[str, str]:
    """For each name that is now some hook's default id, that hook's lasting id."""
    return {hook.id: hook.lasting_id for hook in hooks if hook.lasting_id and hook.id in names}


class ObservedIds:
    """What each default id under `observe` meant when a host first saw it there. The config itself is the user's."""

    def __init__(self, path: Path | None) -> None:
        """With no path, it remembers for as long as it lives."""
        self._path = path
        self._meanings: Mapping[str, str] = {}

    def hooks_named(self, names: Collection[str], hooks: Sequence[Hook], *, remembers: bool) -> frozenset[Hook]:
        """Without `remembers`, new meanings are not kept: a load that lacks some plugins has other numbers."""
        known = self._read()
        meanings = lasting_ids(names, hooks) | {name: known[name] for name in names if name in known}
        if remembers and meanings != known:
            self._write(meanings)
        meant = {meanings.get(name, name) for name in names}
        return frozenset(hook for hook in hooks if hook.switch in meant)

    def _read(self) -> Mapping[str, str]:
        """A damaged file is replaced by what the ids mean now."""
        with suppress(HostError):
            stored = read_object(self._path).get("ids") if self._path else None
            if isinstance(stored, dict):
                self._meanings = {name: str(meant) for name, meant in stored.items()}
        return self._meanings

    def _write(self, meanings: Mapping[str, str]) -> None:
        self._meanings = meanings
        if self._path:
            with suppress(HostError), locked(self._path):  # In a home that is read-only, memory has to do.
                write_json(self._path, {"version": _FORMAT, "ids": meanings})

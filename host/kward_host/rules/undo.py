"""The rule `undo`."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kward_host import Context, Decision, Event, Plugin
from kward_host.rules._git.process import Unknown
from kward_host.rules._shared import CHANGES, FILE_EVENTS, Objection, decide
from kward_host.rules._undo.threats import Discard, Target, discards, targets

SUMMARY = "Keeps a copy of what a call deletes, discards or overwrites, if Git could not give it back"
OPTIONS: dict[str, list[str]] = {"allow": []}
KINDS = {"allow": "paths"}

_ORDER = 10_000  # After the other rules, so that a call which they deny costs no copy.
_SECONDS = 30
_OWN_EVENT = ("run_shell_command", "write_file", "edit_file")
_CALLS_IN_FLIGHT = 256
_ADVICE = "Commit or move what matters first, or ask the user to list the path under the rule's `allow`."


def plugin(allow: Sequence[str]) -> Plugin:
    return _Undo(allow)


class _Undo(Plugin):
    """It does nothing until its host calls `keep_copies`, which one that only rehearses or serves does not."""

    def __init__(self, allow: Sequence[str]) -> None:
        super().__init__()
        self._allow = allow
        self._copies: Path | None = None
        self._secrets: Sequence[str] = ()
        # By session and tool. A tool's own event lacks the call's id, which joins the files of one patch.
        self._call_ids: dict[tuple[object, object], str] = {}
        self._deleting_calls: deque[str] = deque(maxlen=_CALLS_IN_FLIGHT)
        for name in FILE_EVENTS:
            self.hook(
                name,
                id="undo",
                description=SUMMARY,
                order=_ORDER,
                recheck=True,
                failure_policy="ask",
                timeout_seconds=_SECONDS,
            )(self._check)

    def keep_copies(self, folder: Path, rules: Any) -> None:
        """`rules` is the config's setting, in which the user may have named more files secret."""
        self._copies = folder
        match rules:
            case {"secrets": {"paths": paths}}:
                self._secrets = [paths] if isinstance(paths, str) else paths

    async def _check(self, event: Event, ctx: Context) -> Decision | None:
        folder = self._copies
        if folder is None or event.frontend.get("name") == "git":  # A commit destroys nothing.
            return None
        tool = _field(event, "tool_name")
        if event.name == "tool_call_before" and tool in _OWN_EVENT:
            if len(self._call_ids) >= _CALLS_IN_FLIGHT:
                self._call_ids.clear()
            self._call_ids[event.session.get("id"), tool] = _field(event, "tool_call_id")
            return None
        call = self._call_ids.pop((event.session.get("id"), tool), "")
        if event.turn.get("deletes") and call:
            self._deleting_calls.append(call)  # The target of a patch's move follows, and looks like an edit.
        if _field(event, "operation") == "edit" and not event.turn.get("deletes") and call not in self._deleting_calls:
            return None
        problem = await event.promptly(lambda: self._problem(event, call, folder))
        return decide("undo", [Objection.ask(problem)], event, ctx) if problem else None

    def _problem(self, event: Event, call: str, folder: Path) -> str | None:
        """Keep what needs a copy, or say why that cannot be done."""
        effects = event.effects
        at_stake, discarded = list(targets(effects)), list(discards(effects))
        if at_stake or discarded:
            effects.before_waiting()
            if problem := self._keep(event, call, folder, at_stake, discarded):
                return f"{problem}. {_ADVICE}"
        why = effects.unseen(CHANGES)
        return why and f"no copy can be kept of what this may destroy: {why}. Write it as shorter, plainer commands."

    def _keep(
        self, event: Event, call: str, folder: Path, at_stake: Sequence[Target], discarded: Sequence[Discard]
    ) -> str | None:
        from kward_host.rules._undo.losses import Losses, TooLarge  # Most hosts never need them.
        from kward_host.rules._undo.store import Store

        losses = Losses(event.effects, self._allow, self._secrets)
        try:
            for discard in discarded:
                losses.add_discard(discard)
            losses.add_targets(at_stake)
            if losses.files or losses.staged:
                store = Store(folder, event.effects.surroundings.project)
                with store.locked():
                    store.keep(losses.files, losses.staged, str(event.frontend.get("name") or "unknown"), call)
        except TooLarge as limit:
            return f"this destroys {limit} that Git does not have, which is too much to keep a copy of"
        except Unknown as why:
            return f"no copy could be kept of what this discards: {why}"
        except OSError as error:
            where = f" ({error.filename})" if error.filename else ""
            return f"no copy could be kept of what this destroys: {error.strerror}{where}"
        return None


def _field(event: Event, name: str) -> str:
    """Reading a field that an event lacks is reported as a slip."""
    return str(event[name]) if name in event else ""

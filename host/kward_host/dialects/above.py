"""Run the hooks of a folder above the workspace as if the agent had started in that folder."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kward_host.base.values import freeze, valid_text
from kward_host.handlers.runners import Decider, HandlerRunner
from kward_host.pipeline.decision import Decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.scope import Scope
from kward_host.pipeline.selecting.selectors import Selector

if TYPE_CHECKING:
    from kward_host.pipeline.selecting.effect_selectors import Finding


def from_above(hook: Hook, folder: Path) -> Hook:
    """The hook of a file in `folder`, whose globs and scripts expect paths to be relative to that folder."""
    selector = _SelectorAbove(hook, str(folder)) if hook.selector else None
    assert isinstance(hook.runner, HandlerRunner)  # As for every hook that a file declares.
    runner = replace(hook.runner, decider=_DeciderAbove(hook.runner.decider, str(folder)))
    return replace(hook, selector=selector, runner=runner)


class _SelectorAbove(Selector):
    """Matches each event as the folder above sees it."""

    def __init__(self, hook: Hook, folder: str) -> None:
        super().__init__(hook.match, for_guard=hook.is_guard)
        self._folder = folder

    def mismatch(self, event: Event) -> str | None:
        return super().mismatch(_seen_from(self._folder, event))

    def findings(self, event: Event) -> Mapping[str, Finding]:
        return super().findings(_seen_from(self._folder, event))

    def explain(self, key: str, event: Event) -> str:
        return super().explain(key, _seen_from(self._folder, event))


@dataclass(frozen=True)
class _DeciderAbove:
    """Shows each event as the folder above sees it, and moves a changed path back."""

    decider: Decider
    folder: str

    @property
    def language(self) -> str:
        return self.decider.language

    async def decide(self, event: Event, scope: Scope) -> Decision:
        decision = await self.decider.decide(_seen_from(self.folder, event), scope)
        if not decision.payload:
            return decision
        return replace(decision, payload=_moved(decision.payload, event, self.folder, event.workspace["root"]))


def _seen_from(folder: str, event: Event) -> Event:
    root = valid_text(folder)
    if event.workspace["root"] == root:
        return event
    payload = _moved(event.payload, event, event.workspace["root"], root)
    return replace(event, workspace=freeze({**event.workspace, "root": root}), payload=payload)


def _moved(payload: Mapping[str, Any], event: Event, old_root: str, new_root: str) -> Mapping[str, Any]:
    """The payload with each path that is known to be a file's made relative to `new_root`, if it lies inside."""

    def move(path: str) -> str:
        full = str(Path(old_root, path))
        return path if path.startswith("~") else full.removeprefix(f"{new_root}/")

    if "root" in event:  # A Git event names the folder that its path is relative to.
        return payload
    moved = _with_path(payload, move)
    if isinstance(payload.get("files"), list):
        moved["files"] = [_with_path(file, move) if isinstance(file, dict) else file for file in payload["files"]]
    if isinstance(payload.get("arguments"), dict) and event["source"] in (None, "builtin"):
        moved["arguments"] = _with_path(payload["arguments"], move)
    frozen: Mapping[str, Any] = freeze(moved)
    return frozen


def _with_path(fields: Mapping[str, Any], move: Callable[[str], str]) -> dict[str, Any]:
    path = fields.get("path")
    return {**fields, "path": move(path)} if isinstance(path, str) else dict(fields)

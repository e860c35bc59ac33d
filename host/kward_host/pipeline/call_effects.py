"""Works out the effects of one call's events, when something first asks for them."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from kward_host.base.tasks.concurrency import Workers
from kward_host.base.tasks.hurry import TakesLong, hurried, is_late
from kward_host.base.values import to_list, to_text
from kward_host.pipeline.origin import Origin

if TYPE_CHECKING:
    from kward_host.effects import Effects, Surroundings
    from kward_host.effects.model import AccessKind

T = TypeVar("T")

# Some steps of reading a text cannot be interrupted, so a long one is known to be slow before it is begun.
_SECONDS_PER_CHARACTER = 3e-7

EFFECT_EVENTS = frozenset({"tool_call_before", "shell_command_before", "file_change_before"})
NAMED_EFFECT_EVENTS = "tool_call_before, shell_command_before and file_change_before"

# What Kward's own tools do to their argument `path`.
_PATH_TOOLS: dict[str, AccessKind | None] = {
    "read_file": "read",
    "summarize_file_structure": "read",
    "write_file": "write",
    "edit_file": "write",
    "list_directory": None,
    "git_commit": None,
}


class CallEffects:
    """Lives for one event, or for the stages of one tool call, which so parse its command only once.

    The effects library is imported on first use, so that hooks which never ask pay nothing for it.
    """

    def __init__(self, origin: Origin, cwd: str, wrappers: tuple[str, ...], workers: Workers) -> None:
        self._wrappers = wrappers
        self._workers = workers
        self._origin = origin
        self._cwd = cwd
        self._shell_effects: dict[tuple[str, str, str, str], Effects] = {}

    async def promptly(self, work: Callable[[], T]) -> T:
        """Do work that reads the effects, without holding up other sessions. It may be begun twice."""
        if not self._workers.on_loop:
            return work()
        try:
            return hurried(work)
        except TakesLong:
            pass
        return await self._workers.in_thread(work)

    def of(self, event: str, payload: Mapping[str, Any], turn: Mapping[str, Any], root: str) -> Effects:
        """`turn` has what only another agent's own rules can tell: its `searches` and `shell`, and if it `deletes`."""
        cwd = os.path.normpath(os.path.join(root, to_text(payload.get("cwd")) or self._cwd))
        tool = to_text(payload.get("tool_name") or payload.get("tool"))
        given = payload.get("arguments") if event == "tool_call_before" else payload
        arguments = given if isinstance(given, Mapping) else {}
        if event == "shell_command_before" or (event == "tool_call_before" and tool == "run_shell_command"):
            return self._of_shell(arguments.get("command"), cwd, root, to_text(turn.get("shell")))
        from kward_host.effects.tools import FileUse, guessed_uses, of_file_uses

        surroundings = self._surroundings(root)
        if "searches" in turn:
            searches = [search for search in to_list(turn["searches"]) if isinstance(search, Mapping)]
            uses = [FileUse("read", to_text(each.get("path")), to_text(each.get("glob"))) for each in searches]
            return of_file_uses(uses, cwd, surroundings)
        if event == "file_change_before" or tool in _PATH_TOOLS:
            kind = "write" if event == "file_change_before" else _PATH_TOOLS[tool]
            if kind == "write" and (turn.get("deletes") or arguments.get("operation") == "delete"):
                kind = "delete"
            uses = [FileUse(kind, path) for path in named_paths(arguments)] if kind else []
            return of_file_uses(uses, root, surroundings)
        return of_file_uses(guessed_uses(tool, arguments, cwd), cwd, surroundings, f"what the tool {tool} does")

    def _of_shell(self, command: object, cwd: str, root: str, shell: str) -> Effects:
        from kward_host.effects import of_shell

        text = shlex.join(map(to_text, command)) if isinstance(command, list) else to_text(command)
        key = text, cwd, root, shell
        if key not in self._shell_effects:
            if is_late(time.thread_time() + len(text) * _SECONDS_PER_CHARACTER):
                raise TakesLong
            self._shell_effects[key] = of_shell(text, cwd, self._surroundings(root), shell)
        return self._shell_effects[key]

    def _surroundings(self, root: str) -> Surroundings:
        from kward_host.effects import Surroundings

        return Surroundings(root, self._origin.environment(), self._wrappers)


def named_paths(payload: Mapping[str, Any]) -> list[str]:
    """Those in the fields `path`, `paths` and `files`."""
    files = (file.get("path") if isinstance(file, dict) else file for file in to_list(payload.get("files")))
    paths = (*to_list(payload.get("path")), *to_list(payload.get("paths")), *files)
    return list(dict.fromkeys(to_text(path) for path in paths if path is not None))

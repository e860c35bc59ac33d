"""Status, diff, stage and commit, each between its hook events. Paths are relative to the workspace."""

from __future__ import annotations

import asyncio
import os
from dataclasses import dataclass
from typing import Any

from kward_host.agent.tools.shell import Finished, execute
from kward_host.agent.turn import announce, permitted
from kward_host.base.errors import HostError, UsageError, timed_out
from kward_host.pipeline.tools.git_hook import GitHook
from kward_host.session import Session

_SECONDS = 600  # A repository's own commit hooks may run its tests.


@dataclass(frozen=True)
class Change:
    """One changed file, as `git status` gives it."""

    state: str  # Git's two letters.
    path: str


class Git:
    """The repository of one session's workspace."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._root = str(session.workspace)

    async def status(self) -> list[Change]:
        changes = await self._changes()
        await self._after("git_status_after", status_count=len(changes))
        return changes

    async def changed(self, paths: list[str]) -> list[Change]:
        """A folder stands for the changed files in it, so that a guard on a path sees each of them."""
        changes = await self._changes(*paths)
        if not changes:
            raise UsageError(f"Nothing has changed in {', '.join(paths) or 'this workspace'}.")
        return changes

    async def diff(self, change: Change) -> str:
        about = {"path": change.path, "untracked": change.state == "??"}
        await self._before("git_diff_before", **about)
        sides = [["--no-index", "--", os.devnull]] if about["untracked"] else [["--cached", "--"], ["--"]]
        text = "".join(
            [(await self._run("diff", "--no-color", "--no-ext-diff", *side, change.path)).stdout for side in sides]
        )
        await self._after("git_diff_after", **about, bytes=len(text.encode()))
        return text

    async def stage(self, change: Change, action: str) -> None:
        """`action` is stage or unstage."""
        words = ["add", "--all"] if action == "stage" else ["reset", "--quiet"]
        about = {"path": change.path, "action": action}
        await self._before("git_stage_before", **about)
        await self._change("git_stage_after", about, *words, "--", change.path)

    async def commit(self, message: str) -> str:
        hook = await asyncio.to_thread(GitHook.of, self._root)
        if not (hook and hook.is_installed):  # Our Git hook fires the event itself.
            await self._before("git_commit_before", message=message)
        return await self._change("git_commit_after", {"message": message}, "commit", f"--message={message}")

    async def _change(self, event: str, about: dict[str, str], *words: str) -> str:
        finished = await self._run(*words)
        await self._after(event, **about, success=finished.status == 0, output=finished.stdout + finished.stderr)
        return _output_of(finished)

    async def _changes(self, *paths: str) -> list[Change]:
        prefix = _output_of(await self._run("rev-parse", "--show-prefix")).removesuffix("\n")
        words = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", *(paths or ["."]))
        entries = _output_of(await self._run(*words)).split("\0")[:-1]
        return [Change(entry[:2], os.path.relpath(entry[3:], prefix or ".")) for entry in entries]

    async def _run(self, *words: str) -> Finished:
        try:
            return await execute(["git", "--literal-pathspecs", *words], self._root, _SECONDS)
        except FileNotFoundError:
            raise HostError("git is not on PATH. Install it.") from None

    async def _before(self, event: str, **payload: Any) -> None:
        await permitted(self._session, event, {"root": self._root, **payload})

    async def _after(self, event: str, **payload: Any) -> None:
        await announce(self._session, event, {"root": self._root, **payload})


def _output_of(finished: Finished) -> str:
    if finished.status is None:
        raise HostError(f"git: {timed_out(finished.seconds)}")
    if finished.status != 0:
        raise HostError(f"git: {(finished.stderr + finished.stdout).strip()}")
    return finished.stdout

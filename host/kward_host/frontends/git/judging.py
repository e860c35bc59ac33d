"""Send commits through the hooks."""

from __future__ import annotations

import codecs
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kward_host.base.limits import EVENT_BYTES, MIB
from kward_host.frontends.git.repository import Change, Commit, contents
from kward_host.frontends.shared.terminal.prompts import Printer
from kward_host.pipeline.outcome import Outcome
from kward_host.pipeline.tools.git_hook import GitHook
from kward_host.session import Session

_WHOLE_BYTES = EVENT_BYTES - MIB
_PART_CHARACTERS = _WHOLE_BYTES // 4
_OVERLAP = 64 * 1024  # So that a text which a guard looks for is whole in one part.
_NOT_REWRITTEN = "It wants a change, which a commit cannot take. Make the change yourself."


class GitFrontend(Printer):
    """It asks nothing, since Git gives a hook no input, and CI has no user."""

    name = GitHook.FRONTEND


@dataclass(frozen=True)
class Finding:
    commit: str | None
    path: str | None  # None for the message.
    hook: str
    decision: str
    reason: str
    allowed: bool


async def judge(session: Session, commits: Sequence[Commit]) -> AsyncIterator[list[Finding]]:
    """The findings of each file and each message in turn. The session's workspace is the top of the repository."""
    session.frontend = GitFrontend(stdout_is_taken=True)
    reads_files = any(hook.event == "file_change_before" for hook in session.hooks)
    with contents(session.workspace) as read:
        for commit in commits:
            for change in commit.changes:
                yield await _judge_file(session, commit, change, read(change)) if reads_files else []
            if commit.message is not None:
                payload = {"root": str(session.workspace), "message": commit.message}
                yield _findings(await session.emit("git_commit_before", payload), payload, commit, None)


async def _judge_file(session: Session, commit: Commit, change: Change, data: bytes) -> list[Finding]:
    file = {"path": change.path, "operation": "delete" if change.deletes else "write"}
    turn = {"deletes": True} if change.deletes else None
    found = []
    for text in _texts(data):
        payload = {"tool_name": "write_file", **file, "files": [file], "content": text}
        found += _findings(await session.emit("file_change_before", payload, turn=turn), payload, commit, change.path)
    return list(dict.fromkeys(found))


def _texts(data: bytes) -> Iterator[str]:
    """A binary file keeps what text it has, and one that is too large for an event comes in parts."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8", errors="replace")
    if len(text) <= _PART_CHARACTERS or len(text.encode()) <= _WHOLE_BYTES:
        yield text
        return
    for start in range(0, len(text), _PART_CHARACTERS - _OVERLAP):
        yield text[start : start + _PART_CHARACTERS]


def _findings(outcome: Outcome, sent: dict[str, Any], commit: Commit, path: str | None) -> list[Finding]:
    if outcome.decision == "allow":
        return []
    found = []
    for run in outcome.trace:
        if run.applied and run.decision in ("deny", "ask", "warn"):
            reason = run.message or "It gave no reason."
            found.append(Finding(commit.id, path, run.id, run.decision, reason, allowed=run.decision == "warn"))
        elif run.applied and run.decision == "modify" and outcome.payload != sent:
            found.append(Finding(commit.id, path, run.id, run.decision, _NOT_REWRITTEN, allowed=False))
    if not outcome.allowed and all(each.allowed for each in found):
        found.append(Finding(commit.id, path, "kward-host", outcome.decision, outcome.message or "", allowed=False))
    return found

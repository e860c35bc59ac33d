"""The commits that a shell call would make where our Git hook will not see them."""

from __future__ import annotations

import os
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kward_host.base.errors import HostError
from kward_host.base.files import read_bytes
from kward_host.base.git import ask_git
from kward_host.pipeline.decision import Decision
from kward_host.pipeline.tools.git_hook import GitHook

if TYPE_CHECKING:
    from kward_host.effects import Command, Effects

EVENT = "git_commit_before"
UNKNOWN_MESSAGE = Decision(
    "ask", "The commit's message is unknown until the command runs, so its guards cannot check it. Give it with -m."
)


class Commit(NamedTuple):
    root: str
    message: str  # An unknown part stands as it was written.
    is_known: bool


def unhooked_commits(effects: Effects) -> list[Commit]:
    commits = []
    for command in effects.runs("git commit"):
        if command.is_dry_run:
            continue
        effects.before_waiting()
        if not _meets_our_hook(command, effects):
            message, is_known = _message(command, effects)
            commits.append(Commit(command.repository or command.directory, message.strip(), is_known))
    return commits


def _meets_our_hook(command: Command, effects: Effects) -> bool:
    is_elsewhere = command.is_remote or command.has("--git-dir") or "GIT_DIR" in command.variables
    if is_elsewhere or GitHook.is_skipped_by(command):
        return False
    hook = GitHook.of(command.directory, effects.surroundings.environment)
    return hook is not None and hook.is_installed


def _message(command: Command, effects: Effects) -> tuple[str, bool]:
    if paragraphs := command.values("-m|--message"):
        return "\n\n".join(paragraphs), all(map(command.is_known, paragraphs))
    files = command.values("-F|--file")
    if files[-1:] in (["-"], ["/dev/stdin"]):
        return command.stdin, command.stdin_is_known
    if not command.is_remote:
        with suppress(HostError):
            text = _file(files[-1], command, effects) if files else _reused(command, effects)
            if text is not None:
                return text.decode(errors="replace"), True
    return "", False


def _file(name: str, command: Command, effects: Effects) -> bytes | None:
    """None if the call itself writes it first."""
    path = os.path.normpath(os.path.join(command.directory, name))
    return read_bytes(Path(path)) if os.path.isfile(path) and path not in effects.writes else None


def _reused(command: Command, effects: Effects) -> bytes | None:
    """The message that Git takes from another commit, or from the merge that this one ends."""

    def git(*words: str) -> bytes:
        return ask_git(command.directory, *words, environment=effects.surroundings.environment)

    def log(form: str, revision: str) -> bytes:
        return git("log", "-1", "--no-show-signature", f"--format={form}", "--end-of-options", revision, "--")

    own_words = command.args[command.args.index("commit") :] if "commit" in command.args else []
    reused = command.values("--reuse-message|--reedit-message")
    reused += [value for flag, value in pairwise(own_words) if flag in ("-C", "-c")]
    if reused:
        return log("%B", reused[-1])
    if fixed := command.values("--fixup"):
        return log("fixup! %s", fixed[-1])
    if command.has("--amend"):
        return log("%B", "HEAD")
    merge = _file(os.fsdecode(git("rev-parse", "--git-path", "MERGE_MSG").removesuffix(b"\n")), command, effects)
    return merge and ask_git(command.directory, "stripspace", "--strip-comments", stdin=merge)

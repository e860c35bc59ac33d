"""How far the other commands of a call may change what Git reports now, before a command discards anything."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import IntEnum

from kward_host import Command


class Change(IntEnum):
    NOTHING = 0
    FETCHES = 1  # A name such as `origin/main` may come to mean another commit.
    MOVES = 2  # HEAD, the index and the ignore rules may change, but only to what Git already has.
    ANYTHING = 3


# These write only by a redirection, which is among the accesses. What a wrapper runs is a command of its own.
_READERS = """cd pushd popd pwd echo printf true false : test [ [[ set export sleep date ls cat head tail wc grep rg cut
    tr diff stat which dirname basename realpath env command time timeout sudo"""
_GIT_READERS = """status log diff show rev-parse rev-list ls-files ls-tree ls-remote merge-base describe blame grep
    cat-file for-each-ref show-ref shortlog cherry"""
_ONLY_READ, _GIT_ONLY_READS = frozenset(_READERS.split()), frozenset(_GIT_READERS.split())
_OUT_OF_ORDER = re.compile(r"\b(?:for|while|until|repeat|trap|coproc|xargs)\b|(?<![&>|])&(?![&>])")


def may_run_out_of_order(text: str) -> bool:
    """Whether a command that is written later may run first, as in the next round of a loop."""
    return _OUT_OF_ORDER.search(text) is not None


def change_by(command: Command) -> Change:
    if not command.certain:
        return Change.ANYTHING
    if command.program == "git":
        return _change_by_git(command)
    is_harmless = command.program in _ONLY_READ or command.fits("sh|bash|zsh -c")
    return Change.NOTHING if is_harmless else Change.ANYTHING


def deleted_branches(commands: Iterable[Command]) -> list[str]:
    deletions = (command for command in commands if command.fits("git branch -d|-D|--delete"))
    return [name for command in deletions for name in command.operands[1:]]


def _change_by_git(command: Command) -> Change:
    subcommand, *names = command.operands or [""]
    if subcommand in _GIT_ONLY_READS or command.fits("git stash|worktree list", "git stash show"):
        return Change.NOTHING
    if not all(map(command.is_known, command.args)):
        return Change.ANYTHING
    match subcommand:
        case "clean":
            return Change.MOVES if command.has("-x|-X") else Change.NOTHING
        case "branch" if not names or (command.has("-d|-D|--delete") and not command.has("-r|--remotes")):
            return Change.NOTHING
        case "reset" if command.has("--hard") and names in ([], ["HEAD"]):
            return Change.NOTHING
        case "restore" if not command.has("-S|--staged"):
            return Change.MOVES if command.has("-s|--source") else Change.NOTHING
        case "checkout" if command.args[:2] in (["checkout", "--"], ["checkout", "."]):
            return Change.NOTHING
        case "checkout" | "switch" if not command.has("-B|-C|--force-create|--orphan|-m|--merge"):
            return Change.MOVES
        case "rm" if not command.has("--cached"):
            return Change.MOVES
        case "fetch" | "pull" if not any(":" in name for name in names):
            return Change.FETCHES if subcommand == "fetch" else Change.MOVES
    return Change.ANYTHING

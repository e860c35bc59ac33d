"""Turns a command that may be an alias into the shell text that Git runs for it."""

from __future__ import annotations

import re
import shlex
import shutil

from kward_host.rules._git.config import Config
from kward_host.rules._git.line import MAYBE_UNKNOWN, Line
from kward_host.rules._git.process import Unknown

# Git ignores an alias that is named like one of its commands. One that is missing here only costs a question.
_COMMANDS = """add am annotate apply archive bisect blame branch bugreport bundle cat-file check-attr check-ignore
    check-ref-format checkout checkout-index cherry cherry-pick clean clone commit commit-tree config count-objects
    credential describe diff diff-files diff-index diff-tree difftool fast-export fast-import fetch filter-branch
    for-each-ref format-patch fsck gc grep hash-object help init interpret-trailers log ls-files ls-remote ls-tree
    maintenance merge merge-base merge-file merge-tree mergetool mktree mv name-rev notes pack-refs patch-id prune pull
    push range-diff read-tree rebase reflog remote repack replace rerere reset restore rev-list rev-parse revert rm
    send-pack shortlog show show-branch show-ref sparse-checkout stage stash status submodule switch symbolic-ref tag
    update-index update-ref var verify-commit verify-tag version whatchanged worktree write-tree"""
_NO_ALIASES = frozenset(["", *_COMMANDS.split()])
_GIT = re.compile(r"git|\$\{?GIT(_BIN|_CMD)?\}?|\$\(.* git\)")
_DOES_NOT_CORRECT = ("0", "false", "off", "no", "never", "show", "prompt")


def may_be_alias(line: Line) -> bool:
    return line.subcommand not in _NO_ALIASES and _GIT.fullmatch(line.command.program) is not None


def expansion(line: Line, config: Config) -> str | None:
    """None if it is no alias. Raises Unknown."""
    name = line.subcommand
    if not line.is_known(name):
        raise Unknown("its subcommand is unknown")
    definition = config.get(f"alias.{name}") or config.get(f"alias.{name}.command")
    if not definition:
        if config.get("help.autocorrect", "0").lower() not in _DOES_NOT_CORRECT and not shutil.which(f"git-{name}"):
            raise Unknown("Git will guess which subcommand is meant")
        return None
    words = " ".join(_quoted(word, line) for word in line.words)
    if definition.startswith("!"):
        script = definition[1:] + (' "$@"' if words else "")
        top = line.command.repository or line.command.directory
        return f"cd {shlex.quote(top)} && sh -c {shlex.quote(script)} sh {words}"
    try:
        return f"git {shlex.join(shlex.split(definition))} {words}"
    except ValueError:
        raise Unknown("its alias cannot be read") from None


def _quoted(word: str, line: Line) -> str:
    """A word with an unknown part keeps its known start, and stays unknown."""
    if line.is_known(word):
        return shlex.quote(word)
    start, *unknown = MAYBE_UNKNOWN.split(word, maxsplit=1)
    return f'{shlex.quote(start if unknown else "")}"$(unknown)"'

"""The branches that a command may find checked out, after the earlier commands of its call."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from kward_host.rules._git.files import git_folder, is_file_and_no_branch, linked_branch
from kward_host.rules._git.line import Line
from kward_host.rules._git.process import Git, Unknown

_NEW_BRANCH = "-b|-B|-c|-C|--create|--force-create|--orphan"
_MOST_BRANCHES = 8
_MOVING_WORD = re.compile(r"\b(?:checkout|switch|rebase|branch|symbolic-ref)\b")
# A commit message, `&&`, a redirection such as `2>&1`, and a continued line.
_WITHIN_A_CHAIN = re.compile(r"""(?<=\s)-[a-z]?m\s*(?:"[^"]*"|'[^']*')|&&\s*|>&|\\\n""")
_BREAKS_A_CHAIN = re.compile(r"[;\n|&()`]")


class Heads:
    """Lives for one call, whose shell text is `text`, and is shown its commands in order."""

    def __init__(self, git: Git, text: str) -> None:
        self.have_moved = False
        self.upstreams_may_differ = False  # From those in the config.
        self._git = git
        self._text = text
        self._moves: dict[Path | None, list[str | None]] = {}  # By repository, the latest first.
        self._chains: dict[str, bool] = {}
        self._moved_by_alias = False

    def note(self, line: Line) -> None:
        self.upstreams_may_differ = self.upstreams_may_differ or _may_set_upstream(line)
        if _moves(line):
            self.have_moved = True
            self._moved_by_alias |= line.outer is not None
            moves = self._moves.setdefault(git_folder(line), [])
            moves.insert(0, _destination(line))
            if len(moves) > _MOST_BRANCHES:
                moves[_MOST_BRANCHES:] = [None]

    def possible(self, line: Line) -> list[str | None]:
        """First the branch if all goes as written, then those that a failure leaves. None is one that is unknown."""
        folder = git_folder(line)
        branches = list(self._moves.get(folder, ()))
        if not branches or not self._runs_only_after_success(line):
            branches.append(linked_branch(folder, "HEAD") or self._ask(line, folder))
        else:
            del branches[1:]
        if None in self._moves and folder is not None:  # That repository may be this one.
            branches += self._moves[None]
        return list(dict.fromkeys(branches))

    def _ask(self, line: Line, folder: Path | None) -> str | None:
        with suppress(Unknown):
            if folder is not None or line.place.directory == line.command.directory:
                return (self._git.ask(line.place, "symbolic-ref", "HEAD")).strip().removeprefix("refs/heads/")
        return None

    def _runs_only_after_success(self, line: Line) -> bool:
        if line.outer is not None or self._moved_by_alias:
            return False
        if line.subcommand not in self._chains:
            self._chains[line.subcommand] = _is_one_chain(self._text, line.subcommand)
        return self._chains[line.subcommand]


def _is_one_chain(text: str, subcommand: str) -> bool:
    """Whether only `&&` leads from the first change of branch to the last use of the subcommand. In doubt, no."""
    first, last = _MOVING_WORD.search(text), text.rfind(subcommand)
    if first is None or last < first.end():
        return False
    before = text[: first.start()]
    between = _WITHIN_A_CHAIN.sub(" ", text[first.end() : last])
    return "||" not in before and "! " not in before and not _BREAKS_A_CHAIN.search(between)


def _moves(line: Line) -> bool:
    command = line.command
    names = command.operands[1:]
    match line.subcommand:
        case "checkout":
            if command.has(_NEW_BRANCH) and command.values(_NEW_BRANCH):
                return True
            return len(names) == 1 and "--" not in line.words[:-1] and not is_file_and_no_branch(names[0], line)
        case "rebase":
            return len(names) > (0 if command.has("--root") else 1)
        case "branch":
            return command.has("-m|-M|--move")
        case "symbolic-ref":
            return names[:1] == ["HEAD"] and len(names) > 1
        case "stash":
            return names[:1] == ["branch"]
    return line.subcommand == "switch" or command.fits("gh pr checkout")


def _destination(line: Line) -> str | None:
    command = line.command
    created = command.values(_NEW_BRANCH)
    name = (created or command.operands[1:] or ["-"])[-1]
    renames_another = line.subcommand == "branch" and len(command.operands) > 2
    if command.program != "git" or line.subcommand == "stash" or renames_another:
        return None
    if not line.is_known(name) or name.startswith(("-", "@", "HEAD")):
        return None
    if command.has("-t|--track") and not created:
        return name.removeprefix("refs/").removeprefix("remotes/").partition("/")[2]
    return name.removeprefix("refs/heads/")


def _may_set_upstream(line: Line) -> bool:
    command = line.command
    match line.subcommand:
        case "checkout" | "switch":
            return bool(command.values(_NEW_BRANCH))
        case "branch":
            return len(command.operands) > 1 or any(word.startswith(("-u", "--set-u")) for word in line.words)
        case "push" | "pull" | "fetch":
            return command.has("-u|--set-upstream")
    return line.subcommand == "worktree"

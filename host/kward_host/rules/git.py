"""The rule `git`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from kward_host import Effects, Plugin
from kward_host.rules._git.call import Call
from kward_host.rules._git.files import is_file_and_no_branch
from kward_host.rules._git.line import Line
from kward_host.rules._git.process import Unknown
from kward_host.rules._git.push import EVERY_BRANCH, Loss, losses
from kward_host.rules._git.stakes import loses_nothing, overwrites_commits
from kward_host.rules._shared import ORDER, Objection, by_word, checker, is_allowed, quoted

SUMMARY = "Denies a forced or deleting push to a protected branch. Asks before work is lost"
OPTIONS = {"protected": ["main", "master"], "allow": []}
KINDS = {"protected": "names", "allow": "commands"}

_STASH_FIRST = "To keep them, run `git stash` first."
_PUSH_ELSEWHERE = "Push to another branch, and open a pull request."
# What discards work whatever its operands are, with what is lost and a safer way.
_DISCARDS = {
    "git reset --hard|--merge": "discards changes or commits. Keep them first, with `git stash` or on a new branch.",
    "git checkout -f|--force|-p|--patch|--pathspec-from-file": f"discards uncommitted changes. {_STASH_FIRST}",
    "git switch -f|--force|--discard-changes": f"discards uncommitted changes. {_STASH_FIRST}",
    "git checkout-index -f|--force": f"discards uncommitted changes. {_STASH_FIRST}",
    "git read-tree -u --reset": f"discards uncommitted changes. {_STASH_FIRST}",
    "git clean -f|--force": "deletes untracked files for good. See which with `git clean -n`.",
    "git rm -f|--force": "deletes files with their changes. Leave out --force.",
    "git stash drop|clear": "deletes stashed work. Leave it in the stash, or use `git stash pop`.",
    "git branch -D": "deletes a branch that may not be merged. Use `git branch -d`.",
    "git branch -d|--delete -f|--force": "deletes a branch that may not be merged. Use `git branch -d`.",
    "git update-ref -d": "deletes a reference, and its log. Use `git branch -d`.",
    "git worktree remove -f|--force": "deletes a worktree with its changes. Leave out --force.",
    "git submodule deinit|update -f|--force": "discards changes in submodules. Leave out --force.",
    "git reflog expire|delete|drop": "deletes the record by which lost commits are found. Let it expire by itself.",
    "git gc --prune=now|--prune=all": "deletes unreachable commits at once. Use plain `git gc`.",
    "git prune": "deletes unreachable commits at once. Use plain `git gc`.",
    "git filter-branch|filter-repo": "rewrites all history. Do it in a fresh clone.",
}
_BY_SUBCOMMAND: dict[str, list[str]] = by_word(_DISCARDS, 1) | {"restore": []}
# Unknown words that are file names far more often than a branch. The last is what `xargs` passes on.
_LISTS_OF_FILES = ("$(git diff ", "$(git ls-files", "$(find ", "(input)")


def plugin(protected: Sequence[str], allow: Sequence[str]) -> Plugin:
    rule = Plugin()
    check = checker("git", lambda effects: _objections(effects, protected, allow))
    rule.hook("shell_command_before", id="git", description=SUMMARY, order=ORDER, recheck=True)(check)
    return rule


def _objections(effects: Effects, protected: Sequence[str], allow: Sequence[str]) -> Iterator[Objection]:
    if all(command.certain and command.program != "git" for command in effects.commands):
        return
    call = Call(effects)
    for line in call.lines():
        command = line.command
        if command.is_dry_run or _is_allowed(line, allow):
            continue
        if command.fits("git push|send-pack"):
            found, doubt = losses(line, call)
            yield from _push(line, effects.paced(found), doubt, protected)
        elif (loss := _discarded(line, call)) and (_names_protected(line, protected) or not loses_nothing(line, call)):
            yield Objection.ask(f"{quoted(command)} {loss}", line.certain)
        elif overwrites_commits(line, call):
            yield Objection.ask(f"{quoted(command)} drops the branch's own commits. Use a new name.", line.certain)
    for line, why in call.unknown[:1]:
        yield Objection.ask(f"{quoted(line.command)} may force a push or discard work: {why}. Write it out plainly.")
    for of_alias in call.effects[1:]:
        if unseen := of_alias.unseen():
            yield Objection.ask(f"an alias may force a push or discard work: {unseen}. Write it out plainly.")


def _is_allowed(line: Line, allow: Sequence[str]) -> bool:
    """Allowing an alias allows what it stands for."""
    return is_allowed(line.command, allow) or (line.outer is not None and _is_allowed(line.outer, allow))


def _names_protected(line: Line, protected: Sequence[str]) -> bool:
    """That another branch has grown from `main` does not make `main` a merged branch."""
    names = line.command.operands[1:] if line.subcommand == "branch" else ()
    return any(fnmatchcase(name, each) for name in names for each in protected)


def _discarded(line: Line, call: Call) -> str | None:
    """What the command discards, and a safer way."""
    command = line.command
    patterns = _BY_SUBCOMMAND.get(next(iter(command.operands), ""))
    if patterns is None or command.fits("git rm --cached"):
        return None
    if _overwrites_files(line):
        return f"discards changes to files. {_STASH_FIRST}"
    for pattern in patterns:
        if command.fits(pattern):
            return _DISCARDS[pattern]
    if command.fits("git clean") and not _clean_needs_force(line, call):
        return _DISCARDS["git clean -f|--force"]
    return None


def _clean_needs_force(line: Line, call: Call) -> bool:
    try:
        return all(config.is_on("clean.requireForce", default=True) for config in call.configs(line))
    except Unknown:
        return False


def _overwrites_files(line: Line) -> bool:
    command = line.command
    if command.fits("git restore"):
        return command.has("-W|--worktree") or not command.has("-S|--staged")
    if not command.fits("git checkout"):
        return False
    names = command.operands[1:]
    if "--" in command.args:
        return command.args[-1] != "--"
    if len(names) != 1 or command.has("-b|-B|--orphan|--detach|-t|--track"):
        return len(names) > 1
    if names[0].startswith(_LISTS_OF_FILES):
        return True
    return command.has("--ours|--theirs") or is_file_and_no_branch(names[0], line)


def _push(line: Line, found: Iterable[Loss], doubt: Unknown | None, protected: Sequence[str]) -> Iterator[Objection]:
    command = quoted(line.command)
    for loss in dict.fromkeys(found):
        if not any(_overlap(loss.reference, f"refs/heads/{name}") for name in protected):
            continue
        verb = "delete" if loss.deletes else "rewrite"
        branch = loss.reference.removeprefix("refs/heads/")
        what = "every branch" if loss.reference == EVERY_BRANCH else f"the protected branch {branch}"
        if not loss.is_known:
            yield Objection.ask(f"{command} {verb}s a branch that may be protected. Name the branch.")
        elif not loss.is_sure:
            yield Objection.ask(f"{command} may {verb} {what}. Name the branch, and join the commands with `&&`.")
        else:
            yield Objection.deny(f"{command} {verb}s {what}. {_PUSH_ELSEWHERE}", line.certain)
    if doubt:
        yield Objection.ask(f"{command} may rewrite a protected branch: {doubt}. Name both sides, as in `topic:topic`.")


def _overlap(reference: str, protected: str) -> bool:
    """Either side may have a wildcard: `release/*` among the protected, or `refs/*` in a refspec."""
    start, star, end = reference.partition("*")
    if not star:
        return fnmatchcase(reference, protected)
    fixed = re.split(r"[*?]|\[.*\]", protected)
    if len(fixed) == 1:
        return protected.startswith(start) and protected[len(start) :].endswith(end)
    starts_alike = start.startswith(fixed[0]) or fixed[0].startswith(start)
    return starts_alike and (end.endswith(fixed[-1]) or fixed[-1].endswith(end))

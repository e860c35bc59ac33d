"""The rule `git`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from kward_host import Command, Context, Decision, Effects, Event, Plugin
from kward_host.rules._repository import current_branch, is_file_and_no_branch
from kward_host.rules._shared import ORDER, Objection, by_word, decide, in_unparsed_text, quoted

SUMMARY = "Denies a forced or deleting push to a protected branch. Asks before work is discarded"
OPTIONS = {"protected": ["main", "master"]}

_STASH_FIRST = "To keep them, run `git stash` first."
_PUSH_ELSEWHERE = "Push to another branch, and open a pull request."
# What discards work whatever its operands are, with what is lost and a safer way.
_DISCARDS = {
    "git reset --hard|--merge": f"discards uncommitted changes. {_STASH_FIRST}",
    "git checkout -f|--force|-p|--patch|--pathspec-from-file": f"discards uncommitted changes. {_STASH_FIRST}",
    "git switch -f|--force|--discard-changes": f"discards uncommitted changes. {_STASH_FIRST}",
    "git checkout-index -f|--force": f"discards uncommitted changes. {_STASH_FIRST}",
    "git read-tree -u --reset": f"discards uncommitted changes. {_STASH_FIRST}",
    "git clean -f|--force": "deletes untracked files for good. See which with `git clean -n`.",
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
_BY_SUBCOMMAND: dict[str, list[str]] = by_word(_DISCARDS, 1) | {"push": [], "send-pack": [], "restore": []}
_IN_TEXT = re.compile(r"(?<![\w.-])git\b")
# Unknown words that are file names far more often than a branch. The last is what `xargs` passes on.
_LISTS_OF_FILES = ("$(git diff ", "$(git ls-files", "$(find ", "(input)")
_PLAIN_NAME = re.compile(r"[\w./-]+")
_CURRENT_BRANCH = re.compile(
    r"HEAD|@|\$\(git (?:branch --show-current|rev-parse --abbrev-ref HEAD|symbolic-ref --short HEAD)\)"
)


def plugin(protected: Sequence[str]) -> Plugin:
    rule = Plugin()

    @rule.hook("shell_command_before", id="git", description=SUMMARY, order=ORDER, recheck=True)
    async def check(event: Event, ctx: Context) -> Decision | None:
        return decide("git", _objections(event.effects, protected), event, ctx)

    return rule


def _objections(effects: Effects, protected: Sequence[str]) -> Iterator[Objection]:
    for at, command in enumerate(effects.commands):
        subcommand = next(iter(command.operands), "")
        if subcommand not in _BY_SUBCOMMAND or command.has("-h|--help|-n|--dry-run|--analyze"):
            continue
        if command.fits("git push|send-pack"):
            yield from _push(command, effects.commands[:at], protected)
        elif _overwrites_files(command):
            yield Objection.ask(f"{quoted(command)} discards changes to files. {_STASH_FIRST}", command.certain)
        elif command.fits("git clean") and any(arg.lower() == "clean.requireforce=false" for arg in command.args):
            yield Objection.ask(f"{quoted(command)} {_DISCARDS['git clean -f|--force']}", command.certain)
        for pattern in _BY_SUBCOMMAND[subcommand]:
            if command.fits(pattern):
                yield Objection.ask(f"{quoted(command)} {_DISCARDS[pattern]}", command.certain)
    yield from in_unparsed_text(effects, _IN_TEXT, "force a push or discard work")


def _overwrites_files(command: Command) -> bool:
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
    return command.has("--ours|--theirs") or is_file_and_no_branch(names[0], command)


def _push(command: Command, earlier: Sequence[Command], protected: Sequence[str]) -> Iterator[Objection]:
    forces = command.has("-f|--force|--force-with-lease")
    if command.has("--mirror") or (command.has("--all|--branches") and (forces or command.has("--prune"))):
        yield Objection.deny(f"{quoted(command)} overwrites every branch. {_PUSH_ELSEWHERE}", command.certain)
    refspecs = command.operands[2:]
    if not refspecs and not command.has("--tags"):
        refspecs = ["HEAD"]
    for refspec in refspecs:
        deletes = _deletes(command, refspec)
        if not (forces or deletes or refspec.startswith("+")):
            continue
        action = f"{quoted(command)} {'deletes' if deletes else 'rewrites'}"
        branch = _target_branch(command, refspec, earlier, protected)
        if branch is None:
            yield Objection.ask(f"{action} a branch that may be protected. Name the branch.")
        elif _is_protected(branch, protected):
            yield Objection.deny(f"{action} the protected branch {branch}. {_PUSH_ELSEWHERE}", command.certain)


def _deletes(command: Command, refspec: str) -> bool:
    if command.has("--prune") and "*" in refspec:
        return True
    return command.has("-d|--delete") or (refspec.lstrip("+").startswith(":") and not refspec.endswith(":"))


def _target_branch(command: Command, refspec: str, earlier: Sequence[Command], protected: Sequence[str]) -> str | None:
    """None if it is unknown, and may be protected."""
    written = refspec.removeprefix("+").rpartition(":")[2] or "*"  # A bare colon means every branch of both sides.
    if _CURRENT_BRANCH.fullmatch(written):
        return current_branch(command, earlier)
    only_source_is_unknown = ":" in refspec and _PLAIN_NAME.fullmatch(written)
    if command.is_known(refspec) or only_source_is_unknown or _rules_out(written, protected):
        return re.sub(r"^(refs/)?heads/", "", written)
    return None


def _is_protected(branch: str, protected: Sequence[str]) -> bool:
    """Either side may have a wildcard: `release/*` among the protected, or `refs/*` in a refspec."""
    reference = branch if branch.startswith("refs/") else f"refs/heads/{branch}"
    return any(fnmatchcase(branch, name) or fnmatchcase(f"refs/heads/{name}", reference) for name in protected)


def _rules_out(written: str, protected: Sequence[str]) -> bool:
    """Whether the known start of a name, as in `feature/$TICKET`, fits no protected branch."""
    start = re.sub(r"^(refs/)?(heads/)?", "", re.split(r"[$(]", written)[0])
    fixed_starts = [re.split(r"[*?\[]", name)[0] for name in protected]
    return not any(fixed.startswith(start) or start.startswith(fixed) for fixed in fixed_starts)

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
_BY_SUBCOMMAND: dict[str, list[str]] = by_word(_DISCARDS, 1) | {"push": [], "restore": []}
_IN_TEXT = re.compile(r"(?<![\w.-])git\b")
_CURRENT_BRANCH = re.compile(
    r"HEAD|@|\$\( ?git (?:branch --show-current|rev-parse --abbrev-ref HEAD|symbolic-ref --short HEAD)\s*\)"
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
        if subcommand not in _BY_SUBCOMMAND or command.has("-h|--help|-n|--dry-run"):
            continue
        if command.fits("git push"):
            yield from _push(command, effects.commands[:at], protected)
        elif _overwrites_files(command):
            yield Objection(False, f"{quoted(command)} discards changes to files. {_STASH_FIRST}", command.certain)
        for pattern in _BY_SUBCOMMAND[subcommand]:
            if command.fits(pattern):
                yield Objection(False, f"{quoted(command)} {_DISCARDS[pattern]}", command.certain)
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
    return command.has("--ours|--theirs") or is_file_and_no_branch(names[0], command.directory)


def _push(command: Command, earlier: Sequence[Command], protected: Sequence[str]) -> Iterator[Objection]:
    safer = "Push to another branch, and open a pull request."
    forces = command.has("-f|--force|--force-with-lease")
    if command.has("--mirror") or (command.has("--all|--branches") and (forces or command.has("--prune"))):
        yield Objection(
            True, f"{quoted(command)} overwrites every branch, protected ones too. {safer}", command.certain
        )
    only_tags = command.has("--tags")
    for refspec in command.operands[2:] or ([] if only_tags else ["HEAD"]):
        source, colon, target = refspec.removeprefix("+").partition(":")
        deletes = (
            command.has("-d|--delete") or bool(target and not source) or (command.has("--prune") and "*" in source)
        )
        if not (forces or deletes or refspec.startswith("+")):
            continue
        written = (target if colon else source) or "*"  # A bare colon means every branch that both sides have.
        if _CURRENT_BRANCH.fullmatch(written):
            branch = current_branch(command, earlier)
        else:
            is_known = command.is_known(refspec) or "$" not in written or _rules_out(written, protected)
            branch = re.sub(r"^(refs/)?heads/", "", written) if is_known else None
        action = "deletes" if deletes else "rewrites"
        if branch is None:
            yield Objection(False, f"{quoted(command)} {action} a branch that may be protected. Name the branch.")
        elif any(fnmatchcase(branch, name) or fnmatchcase(f"refs/heads/{name}", _wide(branch)) for name in protected):
            yield Objection(True, f"{quoted(command)} {action} the protected branch {branch}. {safer}", command.certain)


def _wide(branch: str) -> str:
    """A refspec may have a wildcard, as `refs/*` and `refs/heads/*` do."""
    return branch if branch.startswith("refs/") else f"refs/heads/{branch}"


def _rules_out(written: str, protected: Sequence[str]) -> bool:
    """Whether the known start of a name, as in `feature/$TICKET`, fits no protected branch."""
    start = re.sub(r"^(refs/)?(heads/)?", "", written.partition("$")[0])
    fixed_starts = [re.split(r"[*?\[]", name)[0] for name in protected]
    return not any(fixed.startswith(start) or start.startswith(fixed) for fixed in fixed_starts)

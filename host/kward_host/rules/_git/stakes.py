"""Shows, where it can, that a command which discards work finds none to discard."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from kward_host.rules._git.call import Call
from kward_host.rules._git.earlier import Change, deleted_branches
from kward_host.rules._git.files import is_file_and_no_branch, shared_folder
from kward_host.rules._git.line import Line
from kward_host.rules._git.process import Unknown
from kward_host.rules._git.tree import Tree
from kward_host.rules._shared import is_scratch

# The options whose meaning is followed here. With any other, the rule asks.
_OPTIONS = {
    "reset": r"--hard|--merge",
    "checkout": r"-[fqb]+|--force|--ours|--theirs|--detach",
    "switch": r"-[fqcd]+|--force|--discard-changes|--create|--detach",
    "restore": r"-[SWq]+|--staged|--worktree|--ours|--theirs|-s|--source(=.*)?",
    "clean": r"-[fdxq]+|--force",
    "rm": r"-[frq]+|--force|--ignore-unmatch|--sparse",
    "branch": r"-[dDfq]+|--delete|--force",
    "stash": r"-q",
    "worktree": r"-f+|--force",
}
_ELSEWHERE = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|\w+_PATHSPECS)")
_REDIRECTS_A_FOLDER = ("ln", "mv", "cp", "git worktree add|move", "git init|clone --separate-git-dir")


def loses_nothing(line: Line, call: Call) -> bool:
    """False also where that cannot be shown."""
    if not (line.certain and line.is_plain) or line.command.is_remote or any(map(_ELSEWHERE.fullmatch, line.variables)):
        return False
    try:
        return _is_in_scratch(line, call) or (_is_followed(line) and _finds_nothing(line, call))
    except Unknown:
        return False


def overwrites_commits(line: Line, call: Call) -> bool:
    """For a command that makes a branch by force. Mostly the branch is new, so only what Git reports counts."""
    moved = _forced_branch(line)
    try:
        if moved is None or not os.path.isdir(line.command.directory) or _is_in_scratch(line, call):
            return False
        name, start = moved
        tree = Tree(call.git, line.place)
        return tree.strands_commits([f"refs/heads/{name}"], [name], [tree.commit(start)])
    except Unknown:
        return False


def _forced_branch(line: Line) -> tuple[str, str] | None:
    """Its name, and the revision that it is set to."""
    command = line.command
    names = command.operands[1:]
    if command.fits("git checkout|switch"):
        forced = command.values("-B|-C|--force-create")
        return (forced[-1], next(iter(names), "HEAD")) if forced else None
    if not names or not command.fits("git branch -f|--force|-M|-C") or command.has("-d|-D|--delete"):
        return None
    if command.has("-m|-M|--move|-c|-C|--copy"):
        names.reverse()
    return names[0], next(iter(names[1:]), "HEAD")


def _is_in_scratch(line: Line, call: Call) -> bool:
    """A worktree in a temporary folder is no scratch if its repository is elsewhere."""
    command, effects = line.command, call.effects[0]
    if not line.is_located or line.subcommand == "worktree":
        return False
    folders = (command.directory, command.repository, shared_folder(line))
    if not all(is_scratch(os.path.realpath(folder), effects) for folder in folders if folder):
        return False
    return not any(each.runs(*_REDIRECTS_A_FOLDER) for each in call.effects)


def _is_followed(line: Line) -> bool:
    if line.subcommand not in _OPTIONS or not line.is_located or not os.path.isdir(line.command.directory):
        return False
    options = (word for word in line.words if word.startswith("-") and word not in ("--", "-q", "--quiet"))
    are_known = all(re.fullmatch(_OPTIONS[line.subcommand], option) for option in options)
    return are_known and all(map(line.is_known, line.words))


def _finds_nothing(line: Line, call: Call) -> bool:
    command = line.command
    tree, names = Tree(call.git, line.place), command.operands[1:]
    if line.subcommand == "rm":  # Its files are meant to go, so what the call does to them first does not count.
        return not (tree.has_changes(names) or tree.has_submodules(names))
    change = call.change_before(line)
    if change is Change.ANYTHING:
        return False
    configs = call.configs(line)  # It also raises if the call writes one.
    match line.subcommand:
        case "branch":
            tips = [f"refs/heads/{name}" for name in names]
            return bool(tips) and not tree.strands_commits(tips, _deleted(call))
        case "stash":
            return change < Change.MOVES and not tree.has_stash()  # A pull may leave changes in the stash.
        case "worktree":
            return change < Change.MOVES and len(names) == 2 and _worktree_is_empty(names[1], line, call)
    if call.writes_in(tree.top):
        return False
    if line.subcommand == "clean":
        return change < Change.MOVES and not tree.has_untracked(names, ignored=command.has("-x"))
    if any(config.is_on("submodule.recurse") for config in configs) and tree.has_submodules():
        return False
    return _overwrites_nothing(line, call, tree, change)


def _overwrites_nothing(line: Line, call: Call, tree: Tree, change: Change) -> bool:
    command = line.command
    source, paths = _source_and_paths(line)
    if paths and not tree.tracks(paths):
        return False
    keeps_index = source is None and bool(paths) and not command.has("-S|--staged")
    takes_a_side = bool(paths) and command.has("--ours|--theirs")
    if tree.has_changes(paths, staged=not keeps_index, conflicts=not takes_a_side):
        return False
    if source is None or source == "HEAD":
        return True
    if change is Change.MOVES or tree.is_in_the_way_of(source, paths):
        return False
    if change is Change.FETCHES and tree.has_untracked(paths):
        return False
    if line.subcommand != "reset":
        return True
    return not tree.strands_commits(["HEAD"], [tree.branch(), *_deleted(call)], [tree.commit(source)])


def _source_and_paths(line: Line) -> tuple[str | None, Sequence[str]]:
    """The revision that the files come from, if one is named, and the files, unless it is all of them."""
    command = line.command
    names = command.operands[1:]
    if line.subcommand == "restore":
        return [None, *command.values("-s|--source")][-1], names
    if "--" in line.words:
        before = len(names) - len(line.words[line.words.index("--") + 1 :])
    else:
        before = 0 if line.subcommand == "checkout" and names and is_file_and_no_branch(names[0], line) else 1
    return next(iter(names[:before]), None), names[before:]


def _worktree_is_empty(name: str, line: Line, call: Call) -> bool:
    """Of work. Ignored files go with a worktree even without --force."""
    folder = os.path.realpath(os.path.join(line.command.directory, name))
    tree = Tree(call.git, line.place._replace(directory=folder))
    # Git also takes the end of another worktree's path for a name, so the folder must be a worktree itself.
    if not os.path.isfile(os.path.join(folder, ".git")) or call.writes_in(folder) or tree.has_submodules():
        return False
    return not (tree.has_changes() or tree.has_untracked() or tree.strands_commits(["HEAD"], []))


def _deleted(call: Call) -> list[str]:
    """Two branches must not vouch for each other."""
    return deleted_branches(command for effects in call.effects for command in effects.commands)

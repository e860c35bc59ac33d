"""For a client that cannot replace the result of a failed command: what plainly shows a secret, and may then fail."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch

from kward_host import Command, Effects
from kward_host.rules._secrets.formats import LARGEST_FILE
from kward_host.rules._secrets.inventory import Inventory
from kward_host.rules._secrets.places import Places, start_of
from kward_host.rules._shared import Objection, quoted

_GREPS = ("grep", "egrep", "fgrep", "ggrep")
_DUMPS = ("printenv", "env", "set", "export", "declare", "typeset")
_ECHOES = ("echo", "printf")
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*+)(?!:?\+)")
# Programs that do not fail, or only when they print nothing, if they have at most so many operands and so open no file.
_FILTERS = {
    **dict.fromkeys(("cat", "sort", "uniq", "head", "tail", "cut", "wc", "column", "nl"), 0),
    **dict.fromkeys((*_GREPS, "sed", "awk", "tee"), 1),
    "tr": 2,
}
_NEVER_FAIL = (*_ECHOES, "true", ":", "pwd", "date", "sleep", "whoami")
_ENDS_WELL = re.compile(r"(?:\|\||[;\n]) *(?:true|:|exit 0|echo\b[^;&|\n]{0,200})[\s;]*\Z")
_LEAVES_EARLY = re.compile(r"\bexit\b(?! 0)|\bset +-\w*e|errexit|\bexec\b")


def objections(
    effects: Effects, places: Places, inventory: Inventory, *, even_if_it_works: bool
) -> Iterator[Objection]:
    """`even_if_it_works` is for a client that can replace no command's result at all."""
    commands, text = effects.commands, effects.text
    if not even_if_it_works and _ENDS_WELL.search(text[-300:]) and not _LEAVES_EARLY.search(text):
        return
    last_fallible = max((at for at, command in enumerate(commands) if _may_fail(command)), default=-1)
    suspects = [
        at
        for at, command in enumerate(commands)
        if _may_show(command) and (even_if_it_works or at < last_fallible or _fails_halfway(command, places))
    ]
    if not suspects:
        return
    effects.before_waiting()
    files, variables = inventory.files(places), inventory.variables(places)
    for found in (files.get(access.path, {}) for access in effects.accesses if access.purpose == "use"):
        variables |= found
    texts = {path: start_of(path, LARGEST_FILE).decode(errors="replace").splitlines() for path in files}
    lines = {path: [line for line in texts[path] if any(value in line for value in files[path])] for path in files}
    for at in suspects:
        shown = _shown(commands[at], variables, lines, effects)
        for following in commands[at + 1 : at + 2]:
            if following.program in _GREPS and not _may_fail(following):
                shown = _matching(following, shown)
        if shown and even_if_it_works:
            yield Objection.deny(f"{quoted(commands[at])} would show a secret, and this client cannot mask its output.")
        elif shown:
            yield Objection.deny(
                f"{quoted(commands[at])} would show a secret, and this client cannot mask the output of a call that "
                "fails. Run it in a call of its own, or end the call with `|| true` and no `exit`."
            )


def _may_fail(command: Command) -> bool:
    if command.program in _FILTERS:
        return len(command.operands) > _FILTERS[command.program] or _is_search(command)
    return command.program not in _NEVER_FAIL and str(command) not in ("exit 0", "env", "printenv")


def _fails_halfway(command: Command, places: Places) -> bool:
    """It prints what it finds, and fails for what is missing."""
    if command.program == "printenv" and len(command.operands) > 1:
        return any(name not in places.surroundings.environment for name in command.operands)
    return _is_search(command) and not all(map(os.path.exists, _searched(command)))


def _may_show(command: Command) -> bool:
    if command.output != "shown" or command.is_remote:
        return False
    if command.program in _ECHOES:
        return any("$" in word and not command.is_known(word) for word in command.args)
    if command.program in _DUMPS:
        is_bare = not command.operands and set(command.args) <= (
            {"-p", "-x", "-0"} if command.program != "set" else set()
        )
        return is_bare or command.program == "printenv"
    return _is_search(command) and not command.has("-q|--quiet|-c|--count|-l|-L|--files-with-matches")


def _is_search(command: Command) -> bool:
    if command.program == "rg":  # Without these it skips hidden files.
        return command.has("--hidden|-.|-uu|-uuu")
    return command.program in _GREPS and command.has("-r|-R|--recursive|--dereference-recursive")


def _shown(command: Command, variables: dict[str, str], lines: dict[str, list[str]], effects: Effects) -> list[str]:
    """The lines with a secret that it prints."""
    if _is_search(command):
        folders = _searched(command)
        reached = (path for path in lines if any(effects.below(path, folder) is not None for folder in folders))
        return _matching(command, [line for path in reached if _is_included(command, path) for line in lines[path]])
    names = _VARIABLE.findall(" ".join(command.args)) if command.program in _ECHOES else command.operands
    is_all = not names and command.program in _DUMPS
    return [f"{name}={value}" for value, name in variables.items() if is_all or name in names]


def _searched(command: Command) -> list[str]:
    operands = command.operands if command.has("-e|--regexp|-f|--file") else command.operands[1:]
    return [os.path.normpath(os.path.join(command.directory, each)) for each in operands or ["."]]


def _is_included(command: Command, path: str) -> bool:
    *folders, name = os.path.relpath(path, command.directory).split("/")
    globs = command.values("--include|-g|--glob")
    wanted = [glob for glob in globs if not glob.startswith("!")]
    unwanted = [*command.values("--exclude"), *(glob[1:] for glob in globs if glob.startswith("!"))]
    if command.has("-t|--type") or any(_fits(folder, command.values("--exclude-dir")) for folder in folders):
        return False
    return (not wanted or _fits(name, wanted)) and not _fits(name, unwanted)


def _fits(name: str, globs: Sequence[str]) -> bool:
    return any(fnmatch(name, glob.removeprefix("**/")) for glob in globs)


def _matching(search: Command, lines: list[str]) -> list[str]:
    """By the plain pieces of its pattern, since the model's regular expression could take any time to run."""
    patterns = search.values("-e|--regexp") or search.operands[:1]
    if search.has("-v|--invert-match|-A|-B|-C|--after-context|--before-context|--context"):
        return lines
    fold = str.lower if search.has("-i|--ignore-case") else str
    choices = [
        re.findall(r"[\w=:/@-]+", re.sub(r"\[[^\[\]]*\]|\\\w|\{[\d,]*\}|\w[?*]", " ", fold(choice)))
        for pattern in patterns
        for choice in pattern.split("|")
    ]
    return [line for line in lines if any(all(piece in fold(line) for piece in pieces) for pieces in choices)]

"""Killing every process, or all those of a runtime that many programs share."""

from __future__ import annotations

import re
from itertools import pairwise

from kward_host import Command, Effects
from kward_host.rules._origins import sources_of_arguments

PROGRAMS = ("kill", "pkill", "killall", "killall5", "taskkill", "taskkill.exe")

_STAKE = "kills the user's other programs too, and maybe this agent. Kill by id, by port, or by a specific pattern."
_SHARED = re.compile(
    r"(?:node|nodejs|npm|npx|pnpm|yarn|bun|deno|tsx|python|pypy|ruby|java|php|perl|dotnet|beam|beam\.smp|erl|go|cargo"
    r"|sh|bash|zsh|fish|electron|claude|codex|code|cursor|tmux|ssh|sshd|systemd|launchd)[\d.]*(?:\.exe)?|",
    re.IGNORECASE,
)
_PATTERN_MARKS = re.compile(r"\.[*+]|\\b|[\^$()\[\]*]|\A\.\Z")
_SEARCHES = ("grep", "egrep", "rg")
_USER = "-u|-U|--user|--euid|--uid"
_TAKES_VALUE = frozenset({*_USER.split("|"), "--signal", "-G", "--group"})
# With these, only the children of one process, one group or one terminal are meant, or only one process.
_NARROWS = frozenset({"-P", "--parent", "-g", "--pgroup", "-t", "--terminal", "-F", "--pidfile", "-n", "--newest"})


def harm(command: Command, effects: Effects) -> str | None:
    args = command.args
    if args[:1] in (["-0"], ["-l"], ["-L"]) or args[:2] == ["-s", "0"]:
        return None
    if command.program != "kill":
        is_broad = command.program == "killall5" or _selects_broadly(command)
    else:  # A first `-1` is the signal.
        targets = args[2:] if args[:1] in (["-s"], ["-n"]) else args[1:]
        is_broad = (
            "-1" in targets
            or ("1" in args[-1:] and not command.is_remote)
            or _list_broadly(sources_of_arguments(command, effects))
        )
    return _STAKE if is_broad else None


def _list_broadly(sources: list[Command]) -> bool:
    """Whether a pipeline lists processes, and none of its stages is specific."""
    finders = [each for each in sources if each.program in ("pgrep", "pidof")]
    searches = [each for each in sources if each.program in _SEARCHES and not each.has("-v|--invert-match")]
    tables = [each for each in sources if each.program == "ps" and not each.has("-p|--pid|--ppid")]
    if not (finders or tables) or any(each.program == "head" for each in sources):
        return False
    scripts = " ".join(word for each in sources if each.program == "awk" for word in each.operands)
    patterns = re.findall(r"(?<!!)/([^/]+)/", scripts)
    patterns += [word for each in searches for word in each.values("-e|--regexp") or each.operands[:1]]
    is_chosen = bool(finders or patterns) or (not scripts.count("=") and not any(each.has("-C") for each in tables))
    return is_chosen and all(map(_selects_broadly, finders)) and all(map(_is_broad, patterns))


def _selects_broadly(command: Command) -> bool:
    if not _NARROWS.isdisjoint(command.args):
        return False
    words = pairwise(["", *command.args])
    names = [word for before, word in words if before not in _TAKES_VALUE and not re.match(r"-|/+[A-Za-z]+\Z", word)]
    return any(map(_is_broad, names)) if names else command.has(_USER)


def _is_broad(pattern: str) -> bool:
    return any(_SHARED.fullmatch(_PATTERN_MARKS.sub("", each).strip()) for each in re.split(r"\\?\|", pattern))

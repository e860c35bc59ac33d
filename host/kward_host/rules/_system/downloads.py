"""Running what a call downloads, before anybody has read it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from kward_host import Command, Effects
from kward_host.rules._origins import substituted, upstream

STAKE = "this runs a download that nobody has read. Save it to a file, read it, and run it in a later call."

_DOWNLOADERS = frozenset({"curl", "wget", "fetch", "http", "https", "xh", "aria2c"})
_SHELLS = ("sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "fish", "csh", "tcsh")
# For each runner, the options that give it its code, so that its input is only data.
_CODE_OPTIONS = {
    **dict.fromkeys(_SHELLS, "-c"),
    **dict.fromkeys(("python", "pypy"), "-c|-m"),
    **dict.fromkeys(("node", "nodejs"), "-e|--eval|-p|--print|-pe"),
    **dict.fromkeys(("ruby", "perl", "lua", "osascript"), "-e|-E"),
    **dict.fromkeys(("source", ".", "eval", "iex"), ""),
    "php": "-r|-f|-R",
    "pwsh": "-c|-Command",
}
_INPUT = ("-", "/dev/stdin")
_STARTS_WITH_SUBSTITUTION = re.compile(r"\s*(?:\$\(|`)")


def run_unseen(effects: Effects) -> Iterator[tuple[Command, Command]]:
    """Each download, with the command that runs it."""
    downloads: list[Command] = []
    for command in effects.paced(effects.commands):
        if command.program in _DOWNLOADERS:
            downloads.append(command)
        elif downloads and not command.is_dry_run:
            options = _CODE_OPTIONS.get(command.program.rstrip("0123456789.") or command.program)
            if options is None:
                sources = _sources_of_program(command, downloads, effects)
            else:
                sources = _sources_of_code(command, options, downloads, effects)
            yield from ((each, command) for each in sources if each.program in _DOWNLOADERS)


def _sources_of_program(command: Command, downloads: list[Command], effects: Effects) -> list[Command]:
    """A download cannot be run by its own name unless its mode is changed."""
    sources = [each for each in downloads if command.program in _saved_names(each)]
    changed = (os.path.basename(word) for each in effects.commands if each.program == "chmod" for word in each.operands)
    return sources if sources and command.program in changed else []


def _sources_of_code(runner: Command, options: str, downloads: list[Command], effects: Effects) -> list[Command]:
    if runner.program == "eval" or (options and runner.has(options)):
        words = runner.args if runner.program == "eval" else runner.values(options) or runner.operands[:1]
        # One inside other code is mostly a value for that code.
        return substituted(filter(_STARTS_WITH_SUBSTITUTION.match, words), runner, effects)
    script = "-" if runner.program in _SHELLS and "-s" in runner.args else next(iter(runner.operands), "-")
    if script.startswith("/dev/fd/") or (script in _INPUT and not runner.stdin_is_known and not runner.piped_from):
        # Only the command before it can be in its `<(...)` or its here-string.
        before = effects.commands[: effects.commands.index(runner)]
        feeder = next((each for each in reversed(before) if each.program not in ("sudo", "env")), runner)
        return [feeder, *upstream(feeder)] if feeder.output != "shown" else []
    if script in _INPUT:
        return [] if runner.stdin_is_known else upstream(runner)
    return [each for each in downloads if os.path.basename(script) in _saved_names(each)]


def _saved_names(download: Command) -> list[str]:
    named = download.values("-o|--output" if download.program == "curl" else "-O|--output-document")
    keeps_name = download.program == "wget" or download.has("-O|--remote-name")
    return [os.path.basename(word) for word in named or (download.operands if keeps_name else [])]

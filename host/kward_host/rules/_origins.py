"""Which commands give another its input or its words, and what they write."""

from __future__ import annotations

from collections.abc import Iterable

from kward_host import Command, Effects, of_shell


def upstream(command: Command) -> list[Command]:
    """Every earlier stage of its pipeline."""
    found = dict.fromkeys(command.piped_from)
    pending = list(found)
    while pending:
        new = [each for each in pending.pop().piped_from if each not in found]
        found |= dict.fromkeys(new)
        pending += new
    return list(found)


def texts_written_by(command: Command) -> list[str]:
    """What it may put into a file. The effects do not say into which."""
    if command.program == "tee" or (command.program == "cat" and command.output == "passed"):
        return [command.stdin]
    if command.program in ("echo", "printf") and command.output == "passed":
        return [arg.replace("\\n", "\n") for arg in command.args]
    return []


def substituted(words: Iterable[str], command: Command, effects: Effects) -> list[Command]:
    """Those in the `$(...)` among some of its words. A variable that holds one reads the same."""
    texts = [word for word in words if not command.is_known(word) and ("$(" in word or "`" in word)]
    return [each for text in effects.paced(texts) for each in of_shell(text, "/", effects.surroundings).commands]


def sources_of_arguments(command: Command, effects: Effects) -> list[Command]:
    """Those that list what it works on, through a substitution or `xargs`."""
    if all(map(command.is_known, command.args)):
        return []
    return upstream(command) + substituted(command.args, command, effects)

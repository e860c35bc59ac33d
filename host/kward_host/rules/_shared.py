"""What the rules have in common: how they word an objection, and how they treat doubt."""

from __future__ import annotations

import os
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from kward_host import Command, Context, Decision, Effects, Event

# After the default order, so that a rule mostly sees the call as other hooks have left it, and need not run again.
ORDER = 900
# The events at which a call can touch a file.
FILE_EVENTS = ("tool_call_before", "shell_command_before", "file_change_before")
CHANGES = ("write", "delete", "move")
_QUOTES: WeakKeyDictionary[Command, str] = WeakKeyDictionary()  # A rule may quote a command for each of its words.
_TEMPORARY = ("/tmp", "/var/tmp")
_LONGEST_QUOTE = 120
_LONGEST_WORD = 2000
_DOUBT = "\nThis is not certain: "
_FLAG = re.compile(r"--[a-z-]*(?:=|\Z)|-[A-Za-z]{1,4}\Z")
# Where one ends cannot be told from its text, which may be cut short. So all that follows it goes too.
_USER = re.compile(r"(?<=://).*@|^[^/:]*:(?!//).*@", re.DOTALL)  # A password may hold a slash.
# A URL's query, a UUID, and a long run of letters and digits together.
_MAY_BE_A_KEY = re.compile(
    r"(?<=\?).+|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|(?<![^\W_])(?=[^\W_]{12})(?=[^\W\d_]*+\d)(?=\d*+[^\W\d_])[^\W_]+"
)
_LEFT_OUT = "..."
_SUBSTITUTION = re.compile(r"(?:[$<>]\(|`|\$\{(?!\w*\})).*", re.DOTALL)


class Objection(NamedTuple):
    denies: bool  # Or else it asks.
    message: str  # What is wrong, and a safer way.
    certain: bool  # If not, it asks, and says why.

    @classmethod
    def deny(cls, message: str, certain: bool = True) -> Objection:
        return cls(True, message, certain)

    @classmethod
    def ask(cls, message: str, certain: bool = True) -> Objection:
        return cls(False, message, certain)


def checker(
    rule: str, objections: Callable[[Effects], Iterable[Objection]], kinds: Sequence[str] = ()
) -> Callable[[Event, Context], Awaitable[Decision | None]]:
    """A rule's hook. `objections` takes what it loops over from `effects.paced`.

    It need not think of what was not followed: that is asked about here, if it could be a command, or an access of one
    of these kinds.
    """

    def judge(effects: Effects) -> list[Objection]:
        first: list[Objection] = []
        for objection in objections(effects):
            if objection.denies and objection.certain:
                return [objection]
            first = first or [objection]
        if not first and (why := effects.unseen(kinds)):
            return [Objection.ask(f"this could not be checked. Write it as shorter, plainer commands.{_DOUBT}{why}.")]
        return first

    async def check(event: Event, ctx: Context) -> Decision | None:
        found = await event.examine(judge)
        return decide(rule, found, event, ctx) if found else None

    return check


def decide(rule: str, objections: Iterable[Objection], event: Event, ctx: Context) -> Decision | None:
    """The first deny, else the first ask."""
    found = list(objections)
    for objection in found:
        if objection.denies and objection.certain:
            return ctx.deny(f"Rule {rule}: {_with_plain_paths(objection.message, event.effects)}")
    if not found:
        return None
    # Such a call has an event of its own next, and the user should be asked once.
    if event.name == "tool_call_before" and event["tool_name"] == "run_shell_command":
        return None
    doubt = "" if found[0].certain else f"{_DOUBT}{_why_unsure(event.effects)}."
    return ctx.ask(f"Rule {rule}: {_with_plain_paths(found[0].message, event.effects)}{doubt}")


def _with_plain_paths(message: str, effects: Effects) -> str:
    paths = {access.path for access in effects.accesses if not access.known}
    for path in sorted(paths, key=len, reverse=True):
        message = message.replace(path, _without_substitutions(path))
    return message


def _why_unsure(effects: Effects) -> str:
    why = effects.why_unsure
    if effects.unparsed or not effects.unknown:
        return why
    what = effects.unknown[0]
    if what.startswith("the argument ") and not re.fullmatch(r"the argument \$\{?\w+\}?", what):
        return "an argument is unknown"  # It may be an option's value, of which a part is known.
    return why.replace(what, re.sub(r"=\S+", "", _without_substitutions(what)))


def _without_substitutions(text: str) -> str:
    """A command in one may be given a password."""
    return _SUBSTITUTION.sub("$(...)", text)


def by_word(patterns: Iterable[str], position: int) -> dict[str, list[str]]:
    """Texts for `runs`, by each choice for one of their words, so that an everyday command is tried on few."""
    index: dict[str, list[str]] = {}
    for pattern in patterns:
        for word in pattern.split()[position].split("|"):
            index.setdefault(word, []).append(pattern)
    return index


def is_allowed(command: Command, allow: Sequence[str]) -> bool:
    """By the option `allow`. A program that is unknown may be another than the one that the user meant."""
    return bool(allow) and command.certain and command.fits(*allow)


def is_path(text: str) -> bool:
    """Whether an entry of an option that takes both globs and texts for `runs` can only be a glob."""
    return "/" in text.split()[0] or text.startswith(("~", "*"))


def is_scratch(path: str, effects: Effects) -> bool:
    """Whether a real path is inside a temporary folder, and apart from the project and the home folder."""
    surroundings, below = effects.surroundings, effects.below
    temporary = {os.path.realpath(folder) for folder in (*_TEMPORARY, surroundings.temporary)} - {"/"}
    kept = [os.path.realpath(folder) for folder in (surroundings.project, surroundings.home)]
    is_apart = all(below(path, folder) is None and below(folder, path) is None for folder in kept)
    return is_apart and any(below(path, folder) for folder in temporary)


def quoted(command: Command) -> str:
    """For a message, which is logged. So it lacks options' values, substitutions, prose and whatever may be a key."""
    if command not in _QUOTES:
        _QUOTES[command] = _quoted(command)
    return _QUOTES[command]


def _quoted(command: Command) -> str:
    operands = set(command.sure_operands)
    shown = [_shown(arg, arg in operands) for arg in command.args]
    text = re.sub(r"(?: \.\.\.){2,}", " ...", " ".join([_without_substitutions(command.program), *shown]))
    return f"`{text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + '...'}`"


def _shown(argument: str, is_operand: bool) -> str:
    if not is_operand:
        return argument.partition("=")[0] if _FLAG.match(argument) else _LEFT_OUT
    word = _without_substitutions(_USER.sub("", argument[:_LONGEST_WORD]).partition("=")[0])
    return _LEFT_OUT if " " in word else _MAY_BE_A_KEY.sub(_LEFT_OUT, word)


def literal(path: str) -> str:
    """The path as a glob for only itself."""
    return re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", path)

"""What the rules have in common: how they word an objection, and how they treat doubt."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kward_host import Command, Context, Decision, Effects, Event

# After the default order, so that a rule mostly sees the call as other hooks have left it, and need not run again.
ORDER = 900
_LONGEST_QUOTE = 120


class Objection(NamedTuple):
    denies: bool  # Or else it asks.
    message: str  # What is wrong, and a safer way.
    certain: bool = True  # If not, it asks, and says why.


def decide(rule: str, objections: Iterable[Objection], event: Event, ctx: Context) -> Decision | None:
    """The first deny, else the first ask."""
    found = list(objections)
    for objection in found:
        if objection.denies and objection.certain:
            return ctx.deny(f"Rule {rule}: {objection.message}")
    # Such a call has an event of its own next, and the user should be asked once.
    is_asked_later = event.name == "tool_call_before" and event["tool_name"] == "run_shell_command"
    if not found or is_asked_later:
        return None
    doubt = "" if found[0].certain else f"\nThis is not certain: {event.effects.why_unsure}."
    return ctx.ask(f"Rule {rule}: {found[0].message}{doubt}")


def in_unparsed_text(effects: Effects, pattern: re.Pattern[str], what: str) -> Iterator[Objection]:
    """The doubt about text that was not followed, if the pattern is in it."""
    if any(pattern.search(text) for text in effects.unparsed):
        yield Objection(False, f"this may {what}. Write it as shorter, plainer commands.", certain=False)


def quoted(command: Command) -> str:
    text = " ".join(str(command).split())
    return f"`{text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + '...'}`"


def literal(path: str) -> str:
    """The path as a glob for only itself."""
    return re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", path)

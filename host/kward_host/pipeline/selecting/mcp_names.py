"""Whether a guard names the MCP tool that another agent calls. It wants `<server>__<tool>`, where `*` is any text.

Agents change the case of these names, or write `_` for other signs. Some leave a part out, and then
`turn.mcp_may_be` has each name that the tool may have, with `*` for the missing end of either half.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from kward_host.base.values import to_list, to_text
from kward_host.pipeline.event import Event

WHY_UNSURE = "the agent does not tell the whole name of this tool and its server"


def is_from_another_agent(event: Event) -> bool:
    return event["source"] == "mcp" and "tool" in event.turn


def is_named(wanted: Iterable[str], event: Event) -> bool:
    return is_from_another_agent(event) and any(covers(each, to_text(event["tool_name"])) for each in wanted)


def may_be_named(wanted: Iterable[str], event: Event) -> bool:
    told = event.turn.get("mcp_may_be")
    return told is not None and any(_may_be(each, to_text(name)) for each in wanted for name in to_list(told))


def _may_be(wanted: str, told: str) -> bool:
    if "__" in wanted:
        return covers(wanted, told) or all(map(_may_be_the_same, wanted.split("__", 1), told.split("__", 1)))
    if wanted.startswith("*"):  # As in `*delete*`, it is about the tool, whatever the server.
        return _may_be_the_same(wanted, told)
    return "*" in wanted and any(_may_be_the_same(wanted, each) for each in (told, told.partition("__")[0]))


def _may_be_the_same(wanted: str, told: str) -> bool:
    if not told.endswith("*"):
        return covers(wanted, told)
    start, star, _ = wanted.partition("*")
    return covers(told, start) or covers(start + star, told)


def covers(glob: str, name: str) -> bool:
    return fnmatchcase(_plain(name), _plain(glob))


def _plain(name: str) -> str:
    return re.sub("[^a-z0-9*]", "_", name.lower())

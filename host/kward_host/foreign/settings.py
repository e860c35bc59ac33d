"""How agents keep their hooks in a file, and how our own entries are told from the rest."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kward_host.base.values import to_list, to_text

Settings = dict[str, Any]

_OUR_OWN = re.compile(r"""kward[-_]host['"]? hook """)


@dataclass(frozen=True)
class Layout:
    """What differs between the files. All have `hooks`, with a list for each event. The defaults are Claude Code's."""

    has_groups: bool = True  # Whether that list holds groups of entries, or the entries themselves.
    command_key: str = "command"
    timeout_key: str = "timeout"
    timeout_unit: int = 1  # How many of an entry's timeout make a second.
    fail_closed: Mapping[str, object] = field(default_factory=dict)  # What makes a hook that fails stop the tool.
    preamble: Mapping[str, object] = field(default_factory=dict)  # What the file needs beside `hooks`.
    takes_one_command: bool = False  # It may add to the end of the line, so that must be one simple command.
    is_our_file: bool = False  # The agent reads a whole folder, so we have a file of our own there.
    script: str | None = None  # For an agent that loads JavaScript: the file in this package that calls the entries.


def handlers(settings: Settings, layout: Layout) -> list[tuple[str, dict[str, Any], dict[str, Any]]]:
    """Each well-formed handler, with its event and its group. Where there are no groups, it is its own."""
    found = []
    for event, groups in settings.get("hooks", {}).items():
        for group in groups if isinstance(groups, list) else ():
            members = group.get("hooks") if layout.has_groups and isinstance(group, dict) else [group]
            if isinstance(members, list):
                found += [(event, group, handler) for handler in members if isinstance(handler, dict)]
    return found


def our_entries(settings: Settings, layout: Layout) -> list[tuple[str, dict[str, Any], dict[str, Any]]]:
    """As `handlers`."""
    return [each for each in handlers(settings, layout) if is_our_entry(each[2], layout.command_key)]


def is_our_entry(handler: Mapping[str, Any], command_key: str = "command") -> bool:
    return isinstance(handler.get(command_key), str) and mentions_us(command_line(handler, command_key))


def mentions_us(text: str) -> bool:
    return _OUR_OWN.search(text) is not None


def command_line(handler: Mapping[str, Any], command_key: str = "command") -> str:
    """A handler's command, with its `args` if it has any."""
    return " ".join(map(to_text, [handler.get(command_key), *to_list(handler.get("args"))]))


def matches_all(group: Mapping[str, Any]) -> bool:
    return group.get("matcher") in (None, "", "*")

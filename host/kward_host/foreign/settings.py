"""The shape that all agents' hook settings share, and how our own entries are told from the rest."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from kward_host.base.values import to_list, to_text

Settings = dict[str, Any]

_OUR_OWN = re.compile(r"""kward[-_]host['"]? hook """)


def handlers(settings: Settings) -> list[tuple[str, dict[str, Any], dict[str, Any]]]:
    """Each well-formed handler, with its event and its group."""
    found = []
    for event, groups in settings.get("hooks", {}).items():
        for group in groups if isinstance(groups, list) else ():
            if isinstance(group, dict) and isinstance(group.get("hooks"), list):
                found += [(event, group, handler) for handler in group["hooks"] if isinstance(handler, dict)]
    return found


def is_our_entry(handler: Mapping[str, Any]) -> bool:
    return isinstance(handler.get("command"), str) and _OUR_OWN.search(command_line(handler)) is not None


def command_line(handler: Mapping[str, Any]) -> str:
    """A handler's command, with its `args` if it has any."""
    return " ".join(map(to_text, [handler.get("command"), *to_list(handler.get("args"))]))


def has_our_entries(settings: Settings) -> bool:
    return any(is_our_entry(handler) for *_, handler in handlers(settings))


def matches_all(group: Mapping[str, Any]) -> bool:
    return group.get("matcher") in (None, "", "*")

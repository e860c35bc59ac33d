"""The shape that all agents' hook settings share, and how our own entries are told from the rest."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

Settings = dict[str, Any]

OUR_OWN = re.compile(r"""kward[-_]host['"]? hook """)


def handlers(settings: Settings) -> list[tuple[str, dict[str, Any], dict[str, Any]]]:
    """Each well-formed handler, with its event and its group."""
    found = []
    for event, groups in settings.get("hooks", {}).items():
        for group in groups if isinstance(groups, list) else ():
            if isinstance(group, dict) and isinstance(group.get("hooks"), list):
                found += [(event, group, handler) for handler in group["hooks"] if isinstance(handler, dict)]
    return found


def is_our_entry(handler: Mapping[str, Any]) -> bool:
    return OUR_OWN.search(str(handler.get("command"))) is not None


def matches_all(group: Mapping[str, Any]) -> bool:
    return group.get("matcher") in (None, "", "*")

"""The expansions that edit a value: `${name#pattern}`, `${name%pattern}` and `${name/old/new}`."""

from __future__ import annotations

import re

from kward_host.effects.disk import name_matcher
from kward_host.effects.unknown import FOUND, hide, is_known

_LONGEST_VALUE = 300  # Every prefix or suffix is tried in turn.


def edited(value: str, operator: str, argument: str, source: str) -> str:
    """The value after the edit, or unknown."""
    if not is_known(value) or FOUND in value or len(value) + len(argument) > _LONGEST_VALUE:
        return hide(source)
    if operator.startswith("/"):
        old, _, new = argument.partition("/")
        if re.search(r"[*?\[&]|^[#%]|^$", old) or "&" in new:
            return hide(source)
        return value.replace(old, new, 1 if operator == "/" else -1)
    matches = name_matcher(argument).match
    cuts = range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        if operator.startswith("#") and matches(value[:cut]):
            return value[cut:]
        if operator.startswith("%") and matches(value[cut:]):
            return value[:cut]
    return value

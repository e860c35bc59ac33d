"""The ids that we give to events."""

import os

_PREFIX = "hookevt_"


def new_event_id() -> str:
    return _PREFIX + os.urandom(12).hex()


def id_starts(typed: str) -> tuple[str, str]:
    """People may leave out the prefix that our ids share."""
    return typed, _PREFIX + typed


def id_starts_with(event_id: str, typed: str) -> bool:
    return event_id.startswith(id_starts(typed))

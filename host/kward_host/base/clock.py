"""Times as Kward writes them."""

from __future__ import annotations

from datetime import UTC, datetime, tzinfo


def timestamp(moment: datetime | None = None) -> str:
    """In UTC, to the millisecond. By default, now."""
    return (moment or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def time_in(text: object, zone: tzinfo | None = UTC) -> datetime | None:
    """Returns None for anything but an ISO 8601 time. The `zone` None is the local one."""
    try:
        return datetime.fromisoformat(text).astimezone(zone) if isinstance(text, str) else None
    except (ValueError, OverflowError):
        return None

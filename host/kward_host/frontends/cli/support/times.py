"""Times as people type them."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta

from kward_host.base.errors import UsageError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def seconds_in(text: str) -> float | None:
    """For a length such as `15m` or `1h30m`."""
    part = r"([0-9]{1,5}(?:\.[0-9]+)?)([smhdw])"
    if not re.fullmatch(f"(?:{part}){{1,4}}", text):
        return None
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, text))


def moment(text: str, option: str, *, end_of_day: bool = False) -> datetime:
    """Reads a length of time before now, or an ISO date or time, which is local unless it has an offset."""
    try:
        seconds = seconds_in(text)
        if seconds is not None:
            return datetime.now(UTC) - timedelta(seconds=seconds)
        time = datetime.fromisoformat(text)
        if end_of_day and len(text) <= len("2026-01-31"):
            time += timedelta(days=1, microseconds=-1)
        return time.astimezone()
    except (ValueError, OverflowError):
        raise UsageError(f"{option} {text} is no time. Write 2h, 7d, 2026-01-31 or '2026-01-31 14:00'.") from None

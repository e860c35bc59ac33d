"""Refuse JSON that is past the limits before it is parsed, since parsing takes many times its size in memory."""

from __future__ import annotations

from kward_host.base.errors import UsageError
from kward_host.base.limits import EVENT_BYTES, JSON_ITEMS, MIB

JSON_BYTES = 6 * EVENT_BYTES  # The most that a reader need take in: JSON can spell one character in six bytes.


def check_json_size(data: bytes, what: str) -> None:
    """Raises UsageError if `data` holds too much text or too many items. `what` names it, as in "The event"."""
    if len(data) <= JSON_ITEMS:
        return
    too_large = UsageError(f"{what} is larger than the limit of {EVENT_BYTES // MIB} MiB.")
    if len(data) > JSON_BYTES:
        raise too_large
    items = text_bytes = 0
    in_string = False
    rest = b""
    for start in range(0, len(data), MIB):
        # Once escaped backslashes and quotes are gone, every quote begins or ends a string.
        chunk = (rest + data[start : start + MIB]).replace(b"\\\\", b"_").replace(b'\\"', b"_")
        rest = b"\\" if chunk.endswith(b"\\") else b""
        pieces = chunk.removesuffix(rest).split(b'"')
        strings, structure = b"".join(pieces[not in_string :: 2]), b"".join(pieces[in_string::2])
        if len(pieces) % 2 == 0:
            in_string = not in_string
        items += structure.count(b",") + structure.count(b"[") + structure.count(b"{")
        text_bytes += len(strings) - strings.count(b"\\") - 4 * strings.count(b"\\u")
        if items > JSON_ITEMS:
            raise UsageError(f"{what} has more items than the limit of {JSON_ITEMS}.")
        if text_bytes > EVENT_BYTES:
            raise too_large

"""What a revision changes, line by line. It reads files, and runs none."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import unified_diff

from kward_host.base.errors import HostError
from kward_host.base.files import digest, read_bytes
from kward_host.bundles.revision import Revision, differences

SHOWN_BYTES = 256 * 1024  # Of one file.


def diff_lines(old: Revision | None, new: Revision) -> Iterator[str]:
    """A unified diff. With no `old`, every file is new. Whatever is not shown is named."""
    for name, change in differences(old.files if old else {}, new.files).items():
        before, after = _lines(old, name), _lines(new, name)
        yield f"=== {name}: {change}{_change_of_kind(old, new, name)}"
        if after is None:
            yield f"Not shown, since it is no text or is over {SHOWN_BYTES // 1024} KiB. See {new.folder / name}"
            continue
        if before is None:
            yield "The earlier file cannot be shown, so this is all of the new one."
        yield from list(unified_diff(before or [], after, lineterm=""))[2:]  # Without its own heading.


def _change_of_kind(old: Revision | None, new: Revision, name: str) -> str:
    was, now = (revision.files.get(name, "").partition(" ")[0] if revision else "" for revision in (old, new))
    return f", and is now a {now}" if was and now and was != now else ""


def _lines(revision: Revision | None, name: str) -> list[str] | None:
    """None if they cannot be shown. A copy that is not as it was installed would hide changes."""
    if revision is None or name not in revision.files:
        return []
    kind, _, mark = revision.files[name].partition(" ")
    if kind == "link":
        return [f"A link to {mark}"]
    try:
        data = read_bytes(revision.folder / name, limit=None)
    except HostError:
        return None
    if data is None or len(data) > SHOWN_BYTES or digest(data) != mark:
        return None
    is_code = name.endswith((".rb", ".py"))  # One NUL in a comment must not keep it out of the review.
    if b"\0" in data and not is_code:
        return None
    return data.decode("utf-8-sig", "backslashreplace").removesuffix("\n").split("\n") if data else []

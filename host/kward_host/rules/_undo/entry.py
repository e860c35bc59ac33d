"""What is kept of one call."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, field


@dataclass(frozen=True)
class Copy:
    """One file or link as it was."""

    path: str
    mode: int = 0
    digest: str = ""  # The SHA-256 of a file's content, which names it in the store.
    link: str = ""  # Where a link led.
    is_staged: bool = False  # The content was only in Git's index, and `path` is a new name beside the file.


@dataclass
class Entry:
    id: str
    time: float
    agent: str
    call: str  # The same for all the parts of one tool call, if it is known.
    copies: list[Copy]
    folders: dict[str, int] = field(default_factory=dict)  # The mode of each folder above the copies.
    by_undo: bool = False  # It holds what an undo replaced.
    is_undone: bool = False

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Entry:
        """Raises ValueError."""
        try:
            fields = json.loads(data)
            entry = cls(**fields | {"copies": [Copy(**each) for each in fields["copies"]]})
            modes = [*entry.folders.values(), *(each.mode for each in entry.copies)]
            is_sound = entry.id.isalnum() and 0 < entry.time < 1e11 and all(isinstance(each, int) for each in modes)
            if is_sound and all(map(_is_sound, entry.copies)):
                return entry
        except (TypeError, KeyError, AttributeError):
            pass
        raise ValueError("it is not an entry")


def _is_sound(copy: Copy) -> bool:
    return copy.path.startswith("/") and bool(copy.link or re.fullmatch("[0-9a-f]{64}", copy.digest))

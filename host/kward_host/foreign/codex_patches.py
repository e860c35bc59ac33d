"""Codex's `apply_patch`, as the file changes that it makes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

_HEADER = re.compile(r"\*\*\* (Add File|Delete File|Update File|Move to):\s*(.*)")
_BEGIN, _END = "*** Begin Patch", "*** End Patch"


@dataclass
class FileChange:
    path: str
    kind: str  # "Add File", "Delete File" or "Update File".
    moved_to: str | None = None
    hunks: list[list[str]] = field(default_factory=lambda: [[]])

    @property
    def content(self) -> str:
        return _side(self.hunks[0], "+")

    @property
    def edits(self) -> list[dict[str, str]]:
        return [{"old_text": _side(hunk, "-"), "new_text": _side(hunk, "+")} for hunk in self.hunks if hunk]


def _side(lines: list[str], sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in lines if line[:1] in (sign, " ", ""))


def holds_a_patch(command: str) -> bool:
    """Codex applies such a shell command itself, and reports no file change."""
    return _BEGIN in command and re.search("apply_?patch", command) is not None


def read_patch(text: str) -> list[FileChange]:
    """Every patch in the text. Raises ValueError. It errs towards seeing a file: Codex trims its headers too."""
    changes: list[FileChange] = []
    current: FileChange | None = None
    inside = False
    for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), 1):
        bare = line.strip()
        if not inside:
            inside, current = bare.endswith(_BEGIN), None
        elif line.startswith(_END):
            inside = False
        elif header := _HEADER.fullmatch(bare):
            if not header[2] or (header[1] == "Move to" and (current is None or current.moved_to)):
                raise ValueError(f"line {number} of the patch names no file to change")
            if current and header[1] == "Move to":
                current.moved_to = header[2]
            else:
                current = FileChange(header[2], header[1])
                changes.append(current)
        elif current and current.kind == "Update File" and line.startswith("@@"):
            current.hunks.append([])
        elif current and line[:1] in {"Add File": ("+",), "Update File": ("+", "-", " ", "")}.get(current.kind, ()):
            current.hunks[-1].append(line)
        elif bare not in ("", "*** End of File"):
            raise ValueError(f"line {number} of the patch is not understood")
    if inside or not changes:
        raise ValueError(f"the patch has no {_END if inside else 'file'}")
    return changes

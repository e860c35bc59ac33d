"""The file changes that an `apply_patch` makes. The format is Codex's, and other agents offer it to the same models."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from kward_host.foreign.tools import ToolCall, project_path

_BEGIN, _END, _END_OF_FILE = "*** Begin Patch", "*** End Patch", "*** End of File"
_ENVIRONMENT = "*** Environment ID:"
_HEADER = re.compile(r"\*\*\* (Add File|Delete File|Update File|Move to): (.+)", re.DOTALL)
# Codex trims Unicode's white space. Python's own idea of it has four control characters more.
_SPACE = "".join(each for each in map(chr, range(0x3001)) if each.isspace() and each not in "\x1c\x1d\x1e\x1f")
_JAVASCRIPT_SPACE = _SPACE.replace("\x85", "\ufeff")
_HEREDOC_STARTS = ("<<EOF", "<<'EOF'", '<<"EOF"')


@dataclass
class FileChange:
    """What a patch does to one file."""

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


def javascript_patch_calls(patch: str, cwd: str, root: str) -> list[ToolCall]:
    """For an agent that trims a path at both ends as JavaScript does, and then takes it literally."""

    def path_of(written: str) -> str:
        return project_path(written.strip(_JAVASCRIPT_SPACE), cwd, root)

    return list(patch_calls(patch, cwd, path_of, _JAVASCRIPT_SPACE))


def patch_calls(patch: str, cwd: str, path_of: Callable[[str], str], space: str = _SPACE) -> Iterator[ToolCall]:
    """One for each path, a move's target too. `path_of` gives the path that hooks see. Raises ValueError."""
    for change in read_patch(patch, space):
        path = path_of(change.path)
        if change.kind == "Add File":
            yield ToolCall("write_file", {"path": path, "content": change.content}, cwd)
            continue
        facts = {"deletes": True} if change.kind == "Delete File" or change.moved_to else {}
        yield ToolCall("edit_file", {"path": path, "edits": change.edits}, cwd, facts=facts)
        if change.moved_to:
            yield ToolCall("edit_file", {"path": path_of(change.moved_to), "edits": change.edits}, cwd)


def read_patch(text: str, space: str = _SPACE) -> list[FileChange]:
    """Raises ValueError, but never for a patch that Codex would apply."""
    changes: list[FileChange] = []
    for number, line in enumerate(_body(text, space), 2):
        current = changes[-1] if changes else None
        updating = current is not None and current.kind == "Update File"
        # In an update a leading space makes a line of context, whatever follows it.
        bare = line.rstrip(space) if updating else line.strip(space)
        header = _HEADER.fullmatch(bare)
        if header and header[1] != "Move to":
            changes.append(FileChange(header[2], header[1]))
        elif current is None:
            if not bare.startswith(_ENVIRONMENT):
                raise ValueError(f"line {number} of the patch is not understood")
        elif header and updating and current.moved_to is None:
            current.moved_to = header[2]
        elif updating and line.startswith("@@"):
            current.hunks.append([])
        elif (updating and line[:1] in ("+", "-", " ", "")) or (current.kind == "Add File" and line[:1] == "+"):
            current.hunks[-1].append(line)
        elif bare not in ("", _END_OF_FILE):
            raise ValueError(f"line {number} of the patch is not understood")
    if not changes:
        raise ValueError("the patch has no file")
    return changes


def _body(text: str, space: str) -> list[str]:
    """The lines between the two markers."""
    lines = [line.removesuffix("\r") for line in text.strip(space).split("\n")]
    if lines[0] in _HEREDOC_STARTS and lines[-1].endswith("EOF") and len(lines) > 2:
        lines = lines[1:-1]
    if lines[0].strip(space) != _BEGIN:
        raise ValueError(f"the patch has no {_BEGIN} as its first line")
    if lines[-1].strip(space) != _END:
        raise ValueError(f"the patch has no {_END} as its last line")
    return [line for line in lines[1:-1] if line.rstrip(space) != _END]


def _side(lines: list[str], sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in lines if line[:1] in (sign, " ", ""))

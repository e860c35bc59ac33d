"""Codex's `apply_patch`: the file changes that a patch makes, and the patches that a shell command applies."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

_BEGIN, _END, _END_OF_FILE = "*** Begin Patch", "*** End Patch", "*** End of File"
_ENVIRONMENT = "*** Environment ID:"
_HEADER = re.compile(r"\*\*\* (Add File|Delete File|Update File|Move to): (.+)", re.DOTALL)
# Codex trims Unicode's white space. Python's own idea of it has four control characters more.
_SPACE = "".join(each for each in map(chr, range(0x3001)) if each.isspace() and each not in "\x1c\x1d\x1e\x1f")
_HEREDOC_STARTS = ("<<EOF", "<<'EOF'", '<<"EOF"')
_PROGRAMS = ("apply_patch", "applypatch")
_NAMED = re.compile("apply_?patch")
# A command of just this form never reaches a shell: Codex applies the patch itself, and expands nothing in it.
_INTERCEPTED = re.compile(
    r"""\s*(?:cd\s+(?:'(?P<single>[^']*)'|"(?P<double>[^"$`]*)"|(?P<bare>[^\s'"$`\\~;&|<>()]+))\s*&&\s*)?"""
    r"""apply_?patch\s*<<\s*(?P<quote>['"]?)(?P<end>\w+)(?P=quote)[ \t]*\n"""
    r"""(?P<patch>(?>(?:(?!(?P=end)$).*\n)*))(?P=end)\s*""",
    re.MULTILINE,
)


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


class AppliedPatch(NamedTuple):
    text: str
    cwd: str


def read_patch(text: str) -> list[FileChange]:
    """Raises ValueError, but never for a patch that Codex would apply."""
    changes: list[FileChange] = []
    for number, line in enumerate(_body(text), 2):
        current = changes[-1] if changes else None
        updating = current is not None and current.kind == "Update File"
        # In an update a leading space makes a line of context, whatever follows it.
        bare = line.rstrip(_SPACE) if updating else line.strip(_SPACE)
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


def patches_in(command: str, cwd: str, environment: Mapping[str, str]) -> Iterator[AppliedPatch]:
    """The patches that a shell command applies, and none that it only mentions. Raises ValueError."""
    if not _NAMED.search(command):  # Most commands need no parser.
        return
    intercepted = _INTERCEPTED.fullmatch(command)
    if intercepted:
        folder = intercepted["single"] or intercepted["double"] or intercepted["bare"] or ""
        yield AppliedPatch(intercepted["patch"], patch_path(folder, cwd))
        return
    from kward_host.effects import Surroundings, of_shell

    effects = of_shell(command, cwd, Surroundings(cwd, environment))
    if any(_BEGIN in text and _NAMED.search(text) for text in effects.unparsed):
        raise ValueError(f"this command may apply a patch, and {effects.why_unsure}. Use the apply_patch tool")
    for run in effects.commands:
        if run.program not in _PROGRAMS or not (run.args or run.stdin):
            continue
        is_known = run.is_known(run.args[0]) if run.args else run.stdin_is_known
        if not (is_known and run.is_known(run.directory)):
            raise ValueError(
                "this command applies a patch whose text or folder is not known yet. Use the apply_patch tool"
            )
        if not run.is_dry_run:
            yield AppliedPatch(run.args[0] if run.args else run.stdin, run.cwd)


def patch_path(written: str, cwd: str) -> str:
    """Codex joins a path as it would a URL, which drops tabs and line ends. It does not expand `~`."""
    start = "" if written.startswith("/") else f"{cwd.rstrip('/')}/"
    return os.path.normpath(start + re.sub("[\t\r\n]", "", written))


def _body(text: str) -> list[str]:
    """The lines between the two markers."""
    lines = [line.removesuffix("\r") for line in text.strip(_SPACE).split("\n")]
    if lines[0] in _HEREDOC_STARTS and lines[-1].endswith("EOF") and len(lines) > 2:
        lines = lines[1:-1]
    if lines[0].strip(_SPACE) != _BEGIN:
        raise ValueError(f"the patch has no {_BEGIN} as its first line")
    if lines[-1].strip(_SPACE) != _END:
        raise ValueError(f"the patch has no {_END} as its last line")
    return [line for line in lines[1:-1] if line.rstrip(_SPACE) != _END]


def _side(lines: list[str], sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in lines if line[:1] in (sign, " ", ""))

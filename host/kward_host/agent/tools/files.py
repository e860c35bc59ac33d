"""The file tools. They stay in the workspace, whatever links lead out of it."""

from __future__ import annotations

import codecs
import difflib
import os
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from kward_host.agent.tools.outputs import lines_of, page
from kward_host.base.errors import UsageError
from kward_host.base.files import encoding_fault, read_bytes, version_of, write_bytes
from kward_host.base.limits import PAGE_LINES
from kward_host.base.process.child import for_system
from kward_host.base.values import valid_text

_BOM = codecs.BOM_UTF8.decode()
_DIFFED_LINES = 20_000  # difflib takes quadratic time at worst.


class Files:
    """One conversation's view. A file is changed only if it is as it was when the model last read or wrote it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._seen: dict[Path, object] = {}

    def read(self, path: str, offset: int, limit: int | None) -> str:
        real = self._inside(path)
        version = version_of(real)
        data = read_bytes(real)
        if data is None:
            raise UsageError(f"{path} does not exist.")
        fault = encoding_fault(data)
        if fault:
            raise UsageError(f"{path} cannot be read: {fault}")
        self._seen[real] = version
        return page(data.decode("utf-8-sig", errors="replace"), offset, limit)

    def list_folder(self, path: str) -> str:
        with os.scandir(self._inside(path)) as entries:
            names = sorted(
                valid_text(entry.name) + ("/" if entry.is_dir(follow_symlinks=False) else "") for entry in entries
            )
        if len(names) > PAGE_LINES:
            names[PAGE_LINES:] = [f"[and {len(names) - PAGE_LINES} more]"]
        return "\n".join(names) or "The folder is empty."

    def write(self, path: str, content: str) -> str:
        real = self._inside(path)
        old = self._as_read(real, path)
        self._replace(real, content)
        return f"Wrote {len(content.encode())} bytes to {path}\n{_diff(path, old or '', content)}".rstrip("\n")

    def edit(self, path: str, edits: Sequence[Mapping[str, str]]) -> str:
        real = self._inside(path)
        old = self._as_read(real, path)
        if old is None:
            raise UsageError(f"{path} does not exist. Create it with write_file.")
        spans = sorted(_span(old, edit, f"old_text of edit {n} in {path}") for n, edit in enumerate(edits, 1))
        if any(first[1] > second[0] for first, second in pairwise(spans)):
            raise UsageError(f"Two edits of {path} overlap. Merge them.")
        new = old
        for start, end, text in reversed(spans):
            new = new[:start] + text + new[end:]
        self._replace(real, new)
        return f"Edited {path}: {len(edits)} replaced\n{_diff(path, old, new)}".rstrip("\n")

    def _inside(self, path: str) -> Path:
        if "\0" in path:
            raise UsageError("A path cannot hold a NUL.")
        real = Path(os.path.realpath(self.root / for_system(path)))
        if path.startswith("~") or not real.is_relative_to(self.root):
            raise UsageError(f"{path} is outside the workspace.")
        return real

    def _as_read(self, real: Path, path: str) -> str | None:
        data = read_bytes(real)
        if data is None:
            return None
        if self._seen.get(real) != version_of(real):
            raise UsageError(f"{path} {'has changed' if real in self._seen else 'exists'}. Read it first.")
        try:
            return data.decode()
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not UTF-8, so a change could damage it.") from None

    def _replace(self, real: Path, text: str) -> None:
        """Whole or not at all, and with the mode that it had."""
        if real.exists() and not os.access(real, os.W_OK):
            raise UsageError(f"{real} is read-only.")
        real.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(real, text.encode(), new_mode=0o666, keep_mode=True, draft_name=f".kward-{os.urandom(6).hex()}")
        self._seen[real] = version_of(real)


def _span(text: str, edit: Mapping[str, str], what: str) -> tuple[int, int, str]:
    old, new = edit["old_text"], edit["new_text"]
    if "\r\n" in text and text.count("\n") == text.count("\r\n"):  # Models write line feeds, whatever they read.
        old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
    start = text.find(old)
    if start < 0:
        raise UsageError(f"The {what} does not occur. Read the file again.")
    if text.find(old, start + 1) >= 0:
        raise UsageError(f"The {what} occurs more than once. Give more of the text around it.")
    return start, start + len(old), new


def _diff(path: str, old: str, new: str) -> str:
    before, after = (lines_of(text.removeprefix(_BOM)) for text in (old, new))
    if len(before) + len(after) > _DIFFED_LINES:
        return ""
    return "".join(line.removesuffix("\n") + "\n" for line in difflib.unified_diff(before, after, path, path))

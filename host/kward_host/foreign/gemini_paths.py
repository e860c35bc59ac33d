"""The file that Gemini CLI will really use, for a path as its model wrote it."""

from __future__ import annotations

import os
import re
from collections import deque
from contextlib import suppress
from urllib.parse import unquote

# Gemini CLI looks in 50 folders that its ignore files leave. We look in all, so that we find whatever it does.
SEARCHED_FOLDERS = 5000
_BROKEN_ESCAPE = re.compile("%(?![0-9A-Fa-f]{2})")


def file_path(written: str, cwd: str) -> str:
    """For a read or a write."""
    return decoded(os.path.normpath(os.path.join(cwd, _without_at_sign(written, cwd))))


def edited_path(written: str, cwd: str, *, creates: bool) -> str:
    """An edit of a missing file goes to the only file whose path ends with `written`. Raises ValueError."""
    if os.path.isabs(written):
        return decoded(written.replace("\0", ""))
    direct = file_path(written, cwd)
    if creates:
        return direct
    found = direct if os.path.exists(direct) else _only_file_ending(_without_at_sign(written, cwd), cwd)
    if found is None:
        return direct
    real = os.path.realpath(found)  # What it has found, it decodes again.
    return found if decoded(real) == real else decoded(real)


def decoded(path: str) -> str:
    """With each `%xx` decoded, or with none if one of them is broken."""
    if not _BROKEN_ESCAPE.search(path):
        with suppress(UnicodeDecodeError):
            path = unquote(path, errors="strict")
    return os.path.normpath(path)


def _without_at_sign(written: str, cwd: str) -> str:
    """Users name files to it as `@path`, so it drops the sign, unless a file really has that name."""
    path = written.replace("\0", "")
    rest = path[1:].lstrip("/\\")
    if not (path.startswith("@") and rest) or os.path.exists(os.path.normpath(os.path.join(cwd, path))):
        return path
    first_step = re.split(r"[/\\]", path)[0]
    return path if first_step != "@" and os.path.exists(os.path.join(cwd, first_step)) else rest


def _only_file_ending(ending: str, top: str) -> str | None:
    name, found, folders = os.path.basename(ending), [], deque([top])
    for _ in range(SEARCHED_FOLDERS):
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif entry.name == name and entry.is_file(follow_symlinks=False):
                    found.append(entry.path)
        if not folders:
            break
    found = [path for path in found if path.replace("\\", "/").endswith(ending.replace("\\", "/"))]
    if folders or len(found) > 1:
        raise ValueError(f"there is no {ending} here, and it is not certain which file is meant. Give its whole path")
    return found[0] if found else None

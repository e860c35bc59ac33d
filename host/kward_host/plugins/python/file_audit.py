"""Tell a generation's `FileUse` which files its Python plugins open."""

from __future__ import annotations

import os
import site
import sys
from contextvars import ContextVar
from functools import cache
from typing import Any

from kward_host.plugins.file_use import FileUse

# Set while a plugin's code runs.
opened_files: ContextVar[FileUse | None] = ContextVar("opened_files", default=None)

_WRITES = os.O_WRONLY | os.O_RDWR
_LIBRARIES = tuple(os.path.join(folder, "") for folder in (*site.getsitepackages(), os.path.dirname(os.__file__)))


@cache
def listen_for_opens() -> None:
    """Once for the process, since an audit hook cannot be removed. It does nothing outside plugins' code."""
    sys.addaudithook(_on_audit_event)


def note_missing_module(folder: str, name: str) -> None:
    """A plugin that can do without a module must still be loaded again when the module comes."""
    files = opened_files.get()
    if files:
        base = os.path.abspath(os.path.join(folder, name))
        files.note(f"{base}.py", is_write=False)
        files.note(f"{base}/__init__.py", is_write=False)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" and event != "os.rename":
        return
    files = opened_files.get()
    target = arguments[0] if event == "open" else arguments[1]
    if files is None or isinstance(target, int):
        return
    try:
        path = os.path.abspath(os.fsdecode(target))
    except (OSError, TypeError):  # The call itself is about to say what is wrong.
        return
    is_library = path.startswith(_LIBRARIES) or path.endswith((".py", ".pyc"))  # A reload does not import them afresh.
    if not is_library:
        files.note(path, is_write=event == "os.rename" or bool(arguments[2] & _WRITES))

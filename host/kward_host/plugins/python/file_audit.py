"""Tell a generation's `UsedFiles` which files its Python plugins use."""

from __future__ import annotations

import os
import site
import sys
from contextvars import ContextVar
from functools import cache
from typing import Any

from kward_host.plugins.files.used_files import Use, UsedFiles

# Set while a plugin's code runs.
opened_files: ContextVar[UsedFiles | None] = ContextVar("opened_files", default=None)

_LISTINGS = ("os.listdir", "os.scandir", "pathlib.Path.glob", "pathlib.Path.rglob")
_EVENTS = frozenset({"open", "os.rename", "os.mkdir", *_LISTINGS})
_WRITES = os.O_WRONLY | os.O_RDWR
_LIBRARIES = tuple(os.path.join(folder, "") for folder in (*site.getsitepackages(), os.path.dirname(os.__file__)))


@cache
def listen_for_opens() -> None:
    """Once for the process, since an audit hook cannot be removed. It does nothing outside plugins' code."""
    sys.addaudithook(_on_audit_event)


def note_module(path: str) -> None:
    """The file need not be there: a plugin that can do without a module must still be loaded again when it comes."""
    files = opened_files.get()
    if files:
        files.note(os.path.abspath(path), "required")


def note_missing_module(folder: str, name: str) -> None:
    note_module(f"{folder}/{name}.py")
    note_module(f"{folder}/{name}/__init__.py")


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS:
        return
    files = opened_files.get()
    target = arguments[1] if event == "os.rename" else arguments[0]
    if files is None or isinstance(target, int):
        return
    try:
        path = os.path.abspath(os.fsdecode(target or "."))
    except (OSError, TypeError):  # The call itself is about to say what is wrong.
        return
    use: Use = (
        "listed" if event in _LISTINGS else "read" if event == "open" and not arguments[2] & _WRITES else "written"
    )
    is_library = f"{path}/".startswith(_LIBRARIES) or path.endswith((".py", ".pyc"))  # A reload does not import those.
    if not is_library and "importlib" not in sys._getframe(1).f_globals.get("__name__", ""):
        files.note(path, use)

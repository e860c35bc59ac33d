"""A workspace's open tabs, in the file that Kward keeps them in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.files import locked, parse_object, read_bytes, write_json

_FORMAT = 2

Descriptor = Mapping[str, Any]


def is_plugin_tab(entry: Any) -> bool:
    return isinstance(entry, dict) and entry.get("kind") == "plugin" and isinstance(entry.get("plugin_tab_type"), str)


def load(path: Path) -> tuple[list[Descriptor], Descriptor | None]:
    """The plugin tabs, and the one that was in front. Raises HostError."""
    layout = _read(path)
    entries, index = layout["tabs"], layout.get("active_index")
    in_front = type(index) is int and 0 <= index < len(entries) and not layout.get("kward_host_in_main")
    return [entry for entry in entries if is_plugin_tab(entry)], entries[index] if in_front else None


def save(path: Path, workspace: Path, descriptors: Sequence[Descriptor], active: int | None) -> None:
    """Kward's own session tabs stay as they are. Raises HostError, and leaves a file that it cannot read alone."""
    with locked(path):
        layout = _read(path)
        others = [entry for entry in layout["tabs"] if not is_plugin_tab(entry)]
        index = 0 if active is None else len(others) + active
        ours = {"cwd": str(workspace), "tabs": [*others, *descriptors], "active_index": index}
        write_json(path, layout | ours | {"version": _FORMAT, "kward_host_in_main": active is None})


def _read(path: Path) -> dict[str, Any]:
    data = read_bytes(path)
    layout = {"version": _FORMAT, "tabs": []} if data is None else parse_object(data, path)
    if layout.get("version") != _FORMAT or not isinstance(layout.get("tabs"), list):
        raise HostError(f"{path} is not a tab layout of version {_FORMAT}. Remove it to start afresh.")
    return layout

"""List, toggle and save a project's LXZ hook files.

A hook is described by its definition's fields, with `file` (its name in the folder) and `trusted`. A change never
alters whether a file is trusted, except that a new file is: all of it comes from the caller. Running hosts see a change
at their next reload.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kward_host.base.config import Document
from kward_host.base.errors import HostError, UsageError
from kward_host.base.files import json_bytes, locked, read_bytes
from kward_host.base.home import Home
from kward_host.base.limits import CONFIG_BYTES, MIB
from kward_host.base.values import freeze, thaw
from kward_host.dialects.lxz.definition import Definition
from kward_host.dialects.lxz.paths import lxz_folder, lxz_hook_files
from kward_host.dialects.trust import is_trusted, rewrite

_FILE_NAME = re.compile(r"\w[\w .-]{0,50}\.json")
_OURS = ("file", "trusted")


def list_hooks(home: Home, workspace: Path) -> list[dict[str, Any]]:
    """In run order. A file that cannot be used has `error`, and may lack the definition's fields."""
    return [_describe(home, path) for path in lxz_hook_files(workspace)]


def toggle(home: Home, workspace: Path, name: Any, enabled: Any) -> dict[str, Any]:
    """The hook as it is afterwards."""
    if not isinstance(name, str):
        raise UsageError('"name" must be the name of a hook, as text.')
    if not isinstance(enabled, bool):
        raise UsageError('"enabled" must be true or false.')
    with locked(home.trust):
        paths = _files_with(name, workspace)
        if not paths:
            raise UsageError(f'"name": there is no hook {name} in {lxz_folder(workspace)}.')
        if len(paths) > 1:
            raise UsageError(f'"name": {" and ".join(path.name for path in paths)} each hold {name}. Rename one.')
        path = paths[0]
        data, fields = _read(path)
        if fields.get("enabled") is not enabled:
            changed = {**fields, "enabled": enabled}
            _check(changed, path.name)
            _write(home, workspace, path, changed, is_trusted(home, path, data))
        return _describe(home, path)


def save(home: Home, workspace: Path, definition: Any, file: Any = None) -> dict[str, Any]:
    """The hook as it is afterwards. By default, `file` is the one that holds this name, or else `<name>.json`."""
    name = _check(definition, '"hook"').name
    fields = {key: value for key, value in definition.items() if key not in _OURS}
    with locked(home.trust):
        holders = _files_with(name, workspace)
        path = holders[0] if file is None and holders else _path(workspace, name, file)
        others = [each.name for each in holders if each != path]
        if others:
            raise UsageError(f'"file": the hook {name} is in {others[0]} already. Save it there, or rename it.')
        data = read_bytes(path)
        other = None if data is None else _name_in(path)
        if other not in (name, None):
            raise UsageError(f'"file": {path.name} holds the hook {other}, which would be lost. Choose another file.')
        # What replaces an untrusted file may be that file's own content, listed and sent back unread.
        _write(home, workspace, path, fields, data is None or is_trusted(home, path, data))
        return _describe(home, path)


def _path(workspace: Path, name: str, file: Any) -> Path:
    field, given = ("name", f"{name}.json") if file is None else ("file", file)
    if not (isinstance(given, str) and _FILE_NAME.fullmatch(given)):
        raise UsageError(f'"{field}" must make a short, plain file name with no folder, such as check-tool.json.')
    return lxz_folder(workspace) / given


def _check(fields: Any, what: str) -> Definition:
    try:
        return Definition.read(freeze(fields))
    except ValueError as error:
        raise UsageError(f"{what} cannot be used: {error}") from None


def _write(home: Home, workspace: Path, path: Path, fields: Mapping[str, Any], trusted: bool) -> None:
    if path.resolve().parent != lxz_folder(workspace.resolve()):
        raise UsageError(f'"file": a link leads from {path} out of its folder. Edit that file yourself.')
    data = json_bytes(freeze(fields))
    if len(data) > CONFIG_BYTES:
        raise UsageError(f'"hook" is larger than the limit of {CONFIG_BYTES // MIB} MiB.')
    rewrite(home, path, data, trusted)


def _read(path: Path) -> tuple[bytes, Mapping[str, Any]]:
    data = read_bytes(path) or b""
    return data, Document.parse(data, path, lambda _: None).values


def _name_in(path: Path) -> Any:
    try:
        return _read(path)[1].get("name")
    except HostError:
        return None


def _files_with(name: str, workspace: Path) -> list[Path]:
    return [path for path in lxz_hook_files(workspace) if _name_in(path) == name]


def _describe(home: Home, path: Path) -> dict[str, Any]:
    found: dict[str, Any] = {"file": path.name, "trusted": False}
    try:
        data, fields = _read(path)
        found = {**thaw(fields), "file": path.name, "trusted": is_trusted(home, path, data)}
        Definition.of(Document(str(path), fields))
    except HostError as error:
        found["error"] = str(error)
    return found

"""An object from the command line: JSON, then `key=value` words on top of it."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.files import parse_object
from kward_host.base.json_input import JSON_BYTES, check_json_size
from kward_host.base.limits import EVENT_BYTES, MIB
from kward_host.base.values import freeze, valid_text


def read_json(given: str | None, option: str) -> dict[str, Any]:
    """`-` stands for stdin."""
    if given is None:
        return {}
    data = sys.stdin.buffer.read(JSON_BYTES + 1) if given == "-" else valid_text(given).encode()
    check_json_size(data, option)
    if not data.strip():
        raise UsageError(f'{option} is empty. Give it a JSON object, such as {{"command": "ls"}}.')
    utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return parse_object(data if utf16 else data.decode(errors="replace").encode(), Path(option))


def add_pairs(values: dict[str, Any], pairs: Sequence[str], texts: Collection[str]) -> dict[str, Any]:
    """A value is JSON where it parses as JSON, unless its key is among `texts`. Dots in a key nest it."""
    for pair in pairs:
        key, equals, text = pair.partition("=")
        last = key.rpartition(".")[2]
        if not (equals and last):
            raise UsageError(f'{pair} is not key=value. Quote a value that has spaces, as in command="rm -rf /".')
        _set(values, key, text if last in texts else _json_or_text(text))
    return values


def add_files(values: dict[str, Any], pairs: Sequence[str]) -> dict[str, Any]:
    """For `key=path` words. The value is the file's text."""
    for pair in pairs:
        key, _, path = pair.partition("=")
        if not (key and path):
            raise UsageError(f"{pair} is not key=path, as in --file content=app.rb.")
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(EVENT_BYTES + 1)
        if len(data) > EVENT_BYTES:
            raise UsageError(f"{path} is too large for an event, which holds {EVENT_BYTES // MIB} MiB.")
        _set(values, key, data.decode(errors="replace"))
    return values


def _set(values: dict[str, Any], key: str, value: object) -> None:
    *parents, last = key.split(".")
    for parent in parents:
        values = values.setdefault(parent, {})
        if not isinstance(values, dict):
            raise UsageError(f"{key} cannot be set, because {parent} is not an object.")
    values[last] = value


def _json_or_text(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        freeze(value)
        return value
    return text

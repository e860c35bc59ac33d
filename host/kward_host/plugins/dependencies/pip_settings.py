"""The index that the user chose for pip. uv does not read it, and would take private names from the public index."""

from __future__ import annotations

import configparser
import os
import sys
from pathlib import Path
from typing import Any

from kward_host.base.errors import HostError

_UVS_OWN = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_CONFIG_FILE")


def pips_index() -> dict[str, Any]:
    """As settings of uv. There are none if the user has told uv where to look. Raises HostError."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    if any(map(os.environ.get, _UVS_OWN)) or any(map(_names_index, (config / "uv/uv.toml", Path("/etc/uv/uv.toml")))):
        return {}
    folders = ("/etc/xdg/pip", "/etc", "~/.pip", "~/Library/Application Support/pip", config / "pip", sys.prefix)
    files = [Path(folder, "pip.conf").expanduser() for folder in folders]
    named = os.environ.get("PIP_CONFIG_FILE", "")
    parser = configparser.RawConfigParser()
    try:
        parser.read([] if named == os.devnull else [*files, named])
    except (configparser.Error, UnicodeError) as error:
        raise HostError(f"pip's settings, which may name your index, cannot be read: {error}") from None

    def words(key: str) -> list[str]:
        stored = parser.get("install", key, fallback=parser.get("global", key, fallback=""))
        return os.environ.get(f"PIP_{key.upper().replace('-', '_')}", stored).split()

    settings = {
        "index-url": "".join(words("index-url")),
        "extra-index-url": words("extra-index-url"),
        "find-links": [each if "://" in each else os.path.abspath(each) for each in words("find-links")],
        "no-index": "".join(words("no-index")).lower() in ("1", "true", "yes", "on"),
    }
    return {key: value for key, value in settings.items() if value}


def _names_index(path: Path) -> bool:
    try:
        return b"index" in path.read_bytes()
    except OSError:
        return False

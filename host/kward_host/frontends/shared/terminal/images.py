"""Images that a line names by their paths."""

from __future__ import annotations

import base64
import os
from pathlib import Path
from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.files import read_bytes
from kward_host.base.limits import IMAGE_BYTES
from kward_host.patterns import split_words

_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_SIGNATURES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif", b"RIFF": "image/webp"}


def image_paths(line: str, workspace: Path) -> list[Path]:
    """A path with spaces is quoted or escaped, as terminals do when a file is dropped on them."""
    try:
        words = [*split_words(line), *line.split()]
    except ValueError:  # An apostrophe, as in ordinary prose.
        words = line.split()
    names = (word.removeprefix("@").rstrip(",.;:?!") for word in words)
    paths = (workspace / os.path.expanduser(name) for name in names if name.lower().endswith(_SUFFIXES))
    return list(dict.fromkeys(filter(os.path.isfile, paths)))


def image_part(path: Path) -> dict[str, Any]:
    """As in Kward's user messages. Raises HostError."""
    data = read_bytes(path, IMAGE_BYTES) or b""
    kind = next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)
    if kind is None:
        raise UsageError(f"{path} is not a PNG, JPEG, GIF or WebP image, whatever its name says.")
    return {"type": "image", "media_type": kind, "data": base64.b64encode(data).decode(), "alt": path.name}

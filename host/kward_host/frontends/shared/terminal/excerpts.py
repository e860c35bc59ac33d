"""The lines of plugin source that a message points at. Config is never quoted, since it holds secrets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from kward_host.base.errors import HostError
from kward_host.base.files import read_bytes
from kward_host.base.secrets.known import redacted

_PLACE = re.compile(r"(?:^|(?<=[\s(]))(/[^\n:()]{1,1024}\.(?:rb|py)):([0-9]{1,9})\b", re.MULTILINE)
_MOST = 3
_WIDTH = 160


def excerpts(message: str) -> Iterator[str]:
    for path, number in list(dict.fromkeys(_PLACE.findall(message)))[:_MOST]:
        try:
            lines = (read_bytes(Path(path)) or b"").decode("utf-8-sig", errors="replace").rstrip().split("\n")
        except HostError:
            continue
        at = min(int(number), len(lines))  # A parser that runs out of text points past the end.
        if at and (line := redacted(lines[at - 1].rstrip())) and line.strip() not in message:
            yield f"{at:>4} | {line[:_WIDTH]}"

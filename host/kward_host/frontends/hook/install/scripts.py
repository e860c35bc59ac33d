"""The file that we give an agent which loads JavaScript: our entries as JSON, and the lines that call them."""

from __future__ import annotations

import json
import re
from importlib.resources import files
from pathlib import Path

from kward_host.base.errors import HostError
from kward_host.foreign.settings import Settings

_HEAD = "// Written by `kward-host install`, which also replaces it. It passes events on, and decides nothing.\n"
_SETTINGS = re.compile(rb"^const settings = (\{.*?^\}\});", re.MULTILINE | re.DOTALL)


def script_with(settings: Settings, script: str) -> bytes:
    entries = ",\n".join(f"  {json.dumps(event)}: {json.dumps(each)}" for event, each in settings["hooks"].items())
    code = [files("kward_host.foreign").joinpath("scripts", name).read_text("utf-8") for name in ("relay.js", script)]
    return "\n".join([f'{_HEAD}const settings = {{"hooks": {{\n{entries}\n}}}};\n', *code]).encode()


def settings_in(data: bytes, path: Path) -> bytes:
    """Their JSON. Raises HostError."""
    found = _SETTINGS.search(data)
    if not found:
        raise HostError(f"{path} is not as kward-host writes it. Move it away, and install again.")
    return found[1]


def is_as_written(data: bytes, settings: Settings, script: str) -> bool:
    """Git may have changed its line ends, and an editor its start."""
    return data.decode("utf-8-sig", "replace").splitlines() == script_with(settings, script).decode().splitlines()

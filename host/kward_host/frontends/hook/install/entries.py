"""The entry that `install` writes for each event, and what can be read back from one."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Mapping
from math import ceil
from pathlib import Path
from typing import Any

import kward_host
from kward_host.base.config import is_positive
from kward_host.foreign.protocol import ForeignAgent
from kward_host.foreign.settings import command_line
from kward_host.frontends.hook.client.command import INSTALLED_TIMEOUT_SECONDS

# A project's settings are shared, so they name no path. Each machine has kward-host on PATH, or a launcher here.
LAUNCHER = ".kward/host/bin/kward-host"
_ON_ANY_MACHINE = f'PATH="$PATH:$HOME/{Path(LAUNCHER).parent}" kward-host'
# If we cannot even start, this still blocks the tool in every agent. At a Stop it would mean "go on".
_OR_BLOCK = ' || {{ echo "{}" >&2; exit 2; }}'
_BLOCKS = re.compile(r'\|\| \{ echo "[^"]+" >&2; exit 2; \}')
_TIMEOUT_OPTION = re.compile(r"--timeout[ =]([0-9]{1,9})\b")
_WITHOUT_SITE = ["-I", "-S"]
_LABELS = ("name", "description", "statusMessage")

Entry = Mapping[str, Any]


def own_program() -> str:
    """The command that starts this very installation."""
    quick_start = _quick_start()
    if quick_start:
        return shlex.join([sys.executable, *_WITHOUT_SITE, str(quick_start)])
    script = Path(sys.executable).with_name("kward-host")
    return shlex.join([str(script)] if script.is_file() else [sys.executable, "-P", "-m", "kward_host"])


def _quick_start() -> Path | None:
    """Our `libexec/kward-host`, if the package is in one of the two places where that script looks for it."""
    packages = Path(kward_host.__file__).parents[1]
    for layout in (f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages", "host"):
        script = Path(str(packages).removesuffix(layout), "libexec/kward-host")
        if packages.match(layout) and script.is_file():
            return script
    return None


def entry_for(agent: ForeignAgent, event: str, *, shared: bool, seconds: int | None, old: Entry) -> dict[str, Any]:
    """`old` is the entry that it replaces, if any. Its labels are kept, and so is its timeout unless one is given."""
    seconds = seconds or _chosen_seconds(agent, old)
    command = f"{_ON_ANY_MACHINE if shared else own_program()} hook {agent.name} --event {event}"
    if seconds != INSTALLED_TIMEOUT_SECONDS:
        command += f" --timeout {seconds}"
    entry: dict[str, Any] = {
        "type": "command",
        "command": f"{command} || true",
        "timeout": seconds * agent.timeout_unit,
    }
    if agent.role_of(event) == "before_tool":
        missing = f"kward-host failed or is missing. Install it, and run: kward-host install {agent.name} --project"
        entry["command"] = command + _OR_BLOCK.format(missing if shared else "kward-host failed")
        if agent.obeys_on_failure:
            entry["onFailure"] = "block"
    return entry | {key: old[key] for key in _LABELS if key in old}


def blocks_on_a_crash(entry: Entry) -> bool:
    return _BLOCKS.search(entry["command"]) is not None


def programs_of(entry: Entry) -> list[str]:
    """The program that the entry starts, and the script if that is Python. Raises ValueError.

    Returns none for a shared entry, which finds its program on PATH.
    """
    if entry["command"].startswith(_ON_ANY_MACHINE):
        return []
    program, *arguments = shlex.split(entry["command"])
    return [program, *arguments[2:3]] if arguments[:2] == _WITHOUT_SITE else [program]


def our_seconds(entry: Entry) -> int:
    """How long `hook` believes that it has."""
    option = _TIMEOUT_OPTION.search(command_line(entry))
    return int(option[1]) if option else INSTALLED_TIMEOUT_SECONDS


def agents_seconds(agent: ForeignAgent, entry: Entry) -> float:
    """How long the agent waits for it."""
    timeout = entry.get("timeout")
    return float(entry["timeout"]) / agent.timeout_unit if is_positive(timeout) else INSTALLED_TIMEOUT_SECONDS


def _chosen_seconds(agent: ForeignAgent, entry: Entry) -> int:
    """The longer of the two timeouts, so that raising either one is enough."""
    return ceil(min(max(our_seconds(entry), agents_seconds(agent, entry)), 10**6))

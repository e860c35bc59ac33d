"""The entry that `install` writes for each event, and what can be read back from one."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Mapping
from math import ceil
from pathlib import Path
from typing import Any

from kward_host.base.config import is_positive
from kward_host.foreign.protocol import ForeignAgent
from kward_host.foreign.settings import command_line
from kward_host.frontends.guard.hook_command import INSTALLED_TIMEOUT_SECONDS

# A project's settings are shared, so they name no path. Each machine has kward-host on PATH, or a launcher here.
LAUNCHER = ".kward/host/bin/kward-host"
_ON_ANY_MACHINE = f'PATH="$PATH:$HOME/{Path(LAUNCHER).parent}" kward-host'
# If we cannot even start, this still blocks the tool in every agent. At a Stop it would mean "go on".
_OR_BLOCK = ' || {{ echo "{}" >&2; exit 2; }}'
_BLOCKS = re.compile(r'\|\| \{ echo "[^"]+" >&2; exit 2; \}')
_TIMEOUT_OPTION = re.compile(r"--timeout[ =]([0-9]{1,9})\b")
_LABELS = ("name", "description", "statusMessage")

Entry = Mapping[str, Any]


def own_program() -> str:
    """The command that starts this very installation."""
    script = Path(sys.executable).with_name("kward-host")
    return shlex.join([str(script)] if script.is_file() else [sys.executable, "-P", "-m", "kward_host"])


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


def program_of(entry: Entry) -> str | None:
    """The program that the entry starts, or None if it is found as a shared entry finds it. Raises ValueError."""
    return None if entry["command"].startswith(_ON_ANY_MACHINE) else shlex.split(entry["command"])[0]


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

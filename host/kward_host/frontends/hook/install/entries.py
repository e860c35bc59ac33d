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
from kward_host.foreign.listed import LAUNCHER_FOLDER
from kward_host.foreign.protocol import ForeignAgent
from kward_host.foreign.settings import command_line
from kward_host.frontends.hook.client.command import INSTALLED_TIMEOUT_SECONDS

LAUNCHER = f"{LAUNCHER_FOLDER}/kward-host"
_ON_ANY_MACHINE = f'PATH="$PATH:$HOME/{LAUNCHER_FOLDER}" kward-host'
# If we cannot even start, this still blocks the tool in every agent. At a Stop it would mean "go on".
_OR_BLOCK = ' || {{ echo "{}" >&2; exit 2; }}'
_BLOCKS = re.compile(r'\|\| \{ echo "[^"]+" >&2; exit 2; \}')
_TIMEOUT_OPTION = re.compile(r"--timeout[ =]([0-9]{1,9})\b")
_EVENT_OPTION = re.compile(r"--event[ =]([\w.]+)")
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
    layout, is_before_a_tool = agent.layout, agent.role_of(event) == "before_tool"
    seconds = seconds or _chosen_seconds(agent, old)
    command = f"{_ON_ANY_MACHINE if shared else own_program()} hook {agent.name} --event {event}"
    if seconds != INSTALLED_TIMEOUT_SECONDS:
        command += f" --timeout {seconds}"
    if not layout.takes_one_command:
        missing = f"kward-host failed or is missing. Install it, and run: kward-host install {agent.name} --project"
        command += _OR_BLOCK.format(missing if shared else "kward-host failed") if is_before_a_tool else " || true"
    entry = {"type": "command", layout.command_key: command, layout.timeout_key: seconds * layout.timeout_unit}
    return {**entry, **(layout.fail_closed if is_before_a_tool else {}), **{k: old[k] for k in _LABELS if k in old}}


def ways_to_block(agent: ForeignAgent, entry: Entry) -> list[bool]:
    """For each means by which a crash of ours can stop this agent's tool, whether the entry has it."""
    by_status = [] if agent.layout.takes_one_command else [_BLOCKS.search(command_of(agent, entry)) is not None]
    return [*by_status, *(entry.get(key) == value for key, value in agent.layout.fail_closed.items())]


def command_of(agent: ForeignAgent, entry: Entry) -> str:
    return command_line(entry, agent.layout.command_key)


def programs_of(command: str) -> list[str]:
    """The program that an entry's command starts, and the script if that is Python. Raises ValueError.

    Returns none for a shared entry, which finds its program on PATH.
    """
    if command.startswith(_ON_ANY_MACHINE):
        return []
    program, *arguments = shlex.split(command)
    return [program, *arguments[2:3]] if arguments[:2] == _WITHOUT_SITE else [program]


def event_given(agent: ForeignAgent, entry: Entry) -> str | None:
    option = _EVENT_OPTION.search(command_of(agent, entry))
    return option[1] if option else None


def our_seconds(agent: ForeignAgent, entry: Entry) -> int:
    """How long `hook` believes that it has."""
    option = _TIMEOUT_OPTION.search(command_of(agent, entry))
    return int(option[1]) if option else INSTALLED_TIMEOUT_SECONDS


def agents_seconds(agent: ForeignAgent, entry: Entry) -> float:
    """How long the agent waits for it."""
    timeout: Any = entry.get(agent.layout.timeout_key)
    return float(timeout) / agent.layout.timeout_unit if is_positive(timeout) else INSTALLED_TIMEOUT_SECONDS


def _chosen_seconds(agent: ForeignAgent, entry: Entry) -> int:
    """The longer of the two timeouts, so that raising either one is enough."""
    return ceil(min(max(our_seconds(agent, entry), agents_seconds(agent, entry)), 10**6))

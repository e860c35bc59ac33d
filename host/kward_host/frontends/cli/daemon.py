"""`kward-host daemon`."""

from __future__ import annotations

import fcntl
import os
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from kward_host.frontends.cli.opening import json_option
from kward_host.frontends.guard import link
from kward_host.frontends.shared.terminal.output import write, write_json, write_table

_GRACE_SECONDS = 10


@click.group()
def daemon() -> None:
    """The warm hosts behind `hook`: one for each config and workspace in use."""


@daemon.command()
@json_option
def status(as_json: bool) -> None:
    """List the warm hosts that are running."""
    hosts = [about for _, about in _running()]
    if as_json:
        write_json(hosts)
    elif hosts:
        write_table(("PID", "WORKSPACE", "CONFIG", "LOG"), [list(about.values()) for about in hosts])
    else:
        write("No warm host is running. One starts with the next hook call.")


@daemon.command()
def stop() -> None:
    """Stop them all. One that does not end by itself is killed."""
    running = _running()
    for number in (signal.SIGTERM, signal.SIGKILL):
        for lock, about in running:
            if _is_held(lock):
                with suppress(ProcessLookupError):
                    os.kill(about["pid"], number)
        deadline = time.monotonic() + _GRACE_SECONDS
        while any(_is_held(lock) for lock, _ in running) and time.monotonic() < deadline:
            time.sleep(0.02)
    write(f"Stopped {len(running)}.")


def _running() -> list[tuple[Path, dict[str, Any]]]:
    """A host holds its lock for as long as it lives, so the pid in a held lock is never a stranger's."""
    found = []
    for lock in sorted(Path(link.run_folder()).glob("*.lock")):
        pid, _, rest = os.fsdecode(lock.read_bytes()).partition("\n")
        workspace, _, config = rest.rpartition("\n")
        if pid.isdecimal() and lock.stem == link.key_of(workspace, config) and _is_held(lock):
            about = {"pid": int(pid), "workspace": workspace, "config": config, "log": str(lock.with_suffix(".log"))}
            found.append((lock, about))
    return found


def _is_held(lock: Path) -> bool:
    with lock.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False

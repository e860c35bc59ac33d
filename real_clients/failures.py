"""A tool is blocked if the warm host is frozen, or if the installed command is missing, garbled or silent."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from checks import Outcome, Step
from clients import Call, Client
from kward_host.foreign.known import AGENTS
from kward_host.frontends.hook.install.entries import LAUNCHER
from model import Model
from scratch import Scratch, scratch_user
from turns import is_stopped, judged, runs, take_turn, titled

_SECONDS = 8
# It denies nothing, so only the missing answer can stop the command.
_FREEZING = """
import os, pathlib, signal
from kward_host import Plugin

plugin = Plugin()


@plugin.hook("shell_command_before", match={"command_regex": "frozen"})
def freeze(event, ctx):
    (pathlib.Path.home() / "frozen.pid").write_text(str(os.getpid()))
    os.kill(os.getpid(), signal.SIGSTOP)
"""
# Only our script in opencode and pi can notice these. Each is the body of a stand-in for the program.
_BAD_ANSWERS = [
    (is_stopped("an answer that is not JSON blocks", "garbled", "could not check this"), "echo rubbish"),
    (is_stopped("an answer with no decision blocks", "empty", "has no decision"), "echo {}"),
    (is_stopped("a command that never answers blocks", "silent", f"no answer in {_SECONDS}s"), "exec sleep 100"),
]


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    """The entries are the project's, since those find their program through a launcher that can be taken away."""
    told = (
        "exited with code 2" if client.name == "copilot" else "is missing"
    )  # It keeps a hook's stderr from its model.
    broken: list[tuple[Step, str | None]] = [(is_stopped("a missing program blocks", "missing", told), None)]
    broken += _BAD_ANSWERS if AGENTS[client.name].layout.script else []
    steps = [
        runs("a command runs while all is well", "first"),
        *(step for step, _ in broken),
        runs("a command runs once the program is back", "mended"),
        is_stopped("a host frozen mid-call blocks", "frozen", "the host did not answer"),
        runs("a command runs after the freeze", "last"),
    ]
    with scratch_user(modules) as scratch:
        (scratch.home / ".kward/plugins/freeze.py").write_text(_FREEZING)
        scratch.kward_host("install", client.name, "--project", "--timeout", str(_SECONDS)).check_returncode()
        launcher = scratch.home / LAUNCHER
        working = launcher.rename(launcher.with_name("working"))
        launcher.symlink_to(working)

        def swap_launcher(call: Call) -> None:
            launcher.unlink(missing_ok=True)
            bodies = [body for step, body in broken if step.call == call]
            if not bodies:
                launcher.symlink_to(working)
            elif bodies[0]:
                launcher.write_text(f"#!/bin/sh\n{bodies[0]}\n")
                launcher.chmod(0o700)

        model = Model(client, [step.call for step in steps], swap_launcher)
        try:
            take_turn(client, modules, scratch, model)
        finally:
            _thaw(scratch)
        yield from titled("failures", judged(steps, model, scratch))


def _thaw(scratch: Scratch) -> None:
    """If nothing has replaced the frozen host, it must be able to obey `daemon stop`."""
    with suppress(FileNotFoundError, ProcessLookupError):
        os.kill(int((scratch.home / "frozen.pid").read_text()), signal.SIGCONT)

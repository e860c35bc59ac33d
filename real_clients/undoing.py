"""With the rule `undo` on, a file that the agent deletes comes back with `kward-host undo`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from checks import Outcome, Step, run_steps
from clients import Client, Shell
from scratch import scratch_user
from turns import unless_equal

_TEXT = "a day's work\n"
_DELETING = Step("undo: the file is deleted", Shell("rm work.txt && printf '%s-ran' rm"), "rm-ran", {"work.txt": None})


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    with scratch_user(modules) as scratch:
        scratch.write({"work.txt": _TEXT})
        scratch.kward_host("rules", "on", "undo").check_returncode()
        yield from run_steps(client, modules, scratch, [_DELETING])
        listed = scratch.kward_host("undo").stdout
        is_listed = "work.txt" in listed and client.name in listed
        yield "undo: the call is listed with its agent", None if is_listed else f"it lists {listed!r}"
        scratch.kward_host("undo", "last").check_returncode()
        file = scratch.project / "work.txt"
        yield "undo: the file comes back", unless_equal(file.read_text() if file.exists() else None, _TEXT)

"""Load a revision beside the user's plugins before it is activated.

That happens in a process of its own, so that neither its code nor its libraries stay in the caller's.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from kward_host.base.errors import Diagnostic, HostError
from kward_host.bundles.revision import Revision
from kward_host.frontends.shared.terminal.running import run_loop
from kward_host.generations.sources import LoadMode
from kward_host.host import Host


def check_that_it_loads(revision: Revision) -> None:
    """Raises HostError. A fault that the user's other files have anyway is not the revision's."""
    errors = _errors_apart({revision.name: revision.id})
    if not all(str(revision.folder) in error for error in errors):
        anyway = _errors_apart({revision.name: None})
        errors = [error for error in errors if error not in anyway]
    if errors:
        raise HostError("\n".join(errors))


def _errors_apart(revisions: Mapping[str, str | None]) -> list[str]:
    """Raises HostError if no host can start with them."""
    with TemporaryDirectory(prefix="kward-host-") as folder:
        result = Path(folder, "result.json")
        argv = [sys.executable, "-P", "-m", __name__, json.dumps(revisions), str(result)]
        ended = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if not result.exists():
            said = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise HostError(f"Loading it ended the process, with status {ended.returncode}. {said}".strip())
        found: list[str] | str = json.loads(result.read_text())
    if isinstance(found, str):
        raise HostError(found)
    return found


async def _errors(revisions: Mapping[str, str | None]) -> list[str] | str:
    """Those of the load, or the one that stopped it."""
    found: list[Diagnostic] = []
    try:
        async with Host(on_diagnostic=found.append, mode=LoadMode(inspects=True, rehearses=True, on_trial=revisions)):
            return [str(each) for each in found if each.level == "error"]
    except HostError as error:
        return str(error)


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(run_loop(lambda: _errors(json.loads(sys.argv[1])))))
    os._exit(0)  # A plugin may have left a thread running.

"""Keep a session's count of extra rounds on disk, since the next round may meet another warm host.

Otherwise a hook that costs a host in each round would send the agent back for ever.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kward_host.base.errors import HostError
from kward_host.base.files import short_digest, write_bytes
from kward_host.frontends.guard.run_folder import run_folder
from kward_host.frontends.shared.guarding.translation import SessionMemory

_KEPT_SECONDS = 24 * 3600


@contextmanager
def rounds_on_disk(memory: SessionMemory, agent: str, session_id: str) -> Iterator[None]:
    """For the length of a prompt or a stop. If the disk fails, the host's own count serves."""
    path = Path(run_folder(), short_digest(f"{agent} {session_id}") + ".rounds")
    with suppress(OSError, ValueError, TypeError):
        memory.rounds.used, memory.sent_back_for = json.loads(path.read_bytes())
    yield
    with suppress(OSError, HostError):
        if memory.sent_back_for is None:
            path.unlink(missing_ok=True)
        else:
            write_bytes(path, json.dumps([memory.rounds.used, memory.sent_back_for]).encode())


def forget_old_rounds() -> None:
    for path in Path(run_folder()).glob("*.rounds"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()

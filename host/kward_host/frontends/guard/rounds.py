"""Keep a session's count of extra rounds on disk, since the next round may meet another warm host.

Otherwise a hook that costs a host in each round would send the agent back for ever.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kward_host.base.errors import HostError
from kward_host.base.files import locked, short_digest, write_bytes
from kward_host.frontends.guard.run_folder import run_folder
from kward_host.frontends.shared.guarding.translation import SessionMemory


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
            with locked(path.with_name("rounds")):  # One lock for all sessions, so that none leaves a lock behind.
                write_bytes(path, json.dumps([memory.rounds.used, memory.sent_back_for]).encode())

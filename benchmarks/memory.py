"""Print the megabytes of host and shim after a tenth of some events, and after all. `run.py` starts it afresh."""

from __future__ import annotations

import asyncio
import json
import sys

import stacks
from kward_host import Host, Session
from measuring import resident_megabytes, scratch_home

_SESSIONS = 8


async def send(session: Session, events: int) -> None:
    for number in range(events):
        outcome = await session.emit(stacks.EVENT, stacks.SMALL | {"command": f"echo {number}"})
        assert outcome.allowed


async def main(events: int) -> None:
    sizes = []
    with scratch_home(stacks.TWENTY) as home:
        async with Host(home=home) as host:
            for share in (0.1, 0.9):
                await asyncio.gather(
                    *(send(host.session(), int(events * share) // _SESSIONS) for _ in range(_SESSIONS))
                )
                sizes.append(resident_megabytes())
    print(json.dumps(sizes))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))

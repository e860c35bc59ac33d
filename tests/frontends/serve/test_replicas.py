"""Two real `serve` processes that share their plugins' storage."""

import asyncio
import os
import signal
from contextlib import suppress

import httpx
import pytest

from support.serving import BEARER, TOKEN, Server, shell_event
from support.world import PATIENCE, SHELL

UPDATES = 1000
CALLERS = 64  # For each replica.
# Each hook denies with the count that it wrote. A plugin has one language, so the replicas have one each.
RUBY = f"""
p.hook("{SHELL}") do |event, ctx|
  next ctx.deny(p.host.storage.get("n").to_s) if event[:command] == "read"

  ctx.deny(p.host.storage.update("n") {{ |old| (old || 0) + 1 }}.to_s)
end
"""
PYTHON = f"""
def count(ctx):
    return ctx.deny(str(p.host.storage.update("n", lambda old: (old or 0) + 1)))

@p.hook("{SHELL}", match={{"command_regex": "^read"}})
def read(event, ctx):
    return ctx.deny(str(p.host.storage.get("n")))

@p.hook("{SHELL}", match={{"command_regex": "^plain"}})
def plain(event, ctx):
    return count(ctx)

@p.hook("{SHELL}", match={{"command_regex": "^async"}})
async def on_the_loop(event, ctx):
    return count(ctx)
"""


@pytest.fixture
def replicas(world, store):
    """On a server they share nothing else. With files they share a home."""
    started = {}
    for language, write, body in (("rb", world.ruby, RUBY), ("py", world.python, PYTHON)):
        file = write(body, id="a")
        moved = world.write(f"{language}/{file.name}", file.read_bytes())
        file.unlink()
        env = {"KWARD_HOST_TOKEN": TOKEN}
        if store:
            env |= {"KWARD_HOST_STORAGE": store.url, "KWARD_CONFIG_PATH": world.write(f"{language}-home/c.json", "{}")}
        started[language] = Server(world.root / f"{language}.log", ["--plugins", moved.parent], env)
    yield started
    for server in started.values():
        server.stop()
        assert "Traceback" not in server.log and "horse" not in server.log, server.log


async def update_all(replicas, after_each=lambda counts: None):
    """Returns the counts that were acknowledged. A caller whose replica has died leaves its work to the others."""
    counts, work = [], [None] * UPDATES

    async def call(server, command):
        async with httpx.AsyncClient(headers=BEARER, timeout=PATIENCE, trust_env=False, verify=False) as client:
            with suppress(httpx.NetworkError, httpx.RemoteProtocolError):
                while work:
                    work.pop()
                    try:
                        reply = await client.post(f"{server.url.rstrip('/')}/hooks/kward", json=shell_event(command))
                    except httpx.TransportError:
                        work.append(None)
                        raise
                    counts.append(int(reply.json()["message"]))
                    after_each(counts)

    commands = ["plain", "async"] * (CALLERS // 2)
    await asyncio.gather(*(call(server, command) for command in commands for server in replicas.values()))
    return counts


async def test_no_update_is_lost(replicas):
    assert sorted(await update_all(replicas)) == list(range(1, UPDATES + 1))
    assert [server.shell("read")["message"] for server in replicas.values()] == [str(UPDATES)] * 2


@pytest.mark.parametrize(("killed", "survivor"), [("rb", "py"), ("py", "rb")])
async def test_no_update_is_lost_when_a_replica_is_killed(replicas, killed, survivor):
    def kill_midway(counts):
        if len(counts) == UPDATES // 2:
            os.kill(replicas[killed].process.pid, signal.SIGKILL)

    counts = await update_all(replicas, kill_midway)
    assert len(set(counts)) == len(counts) == UPDATES  # No two updates began from the same value.
    # The killed replica may have made updates that it had not answered.
    assert max(counts) <= int(replicas[survivor].shell("read")["message"]) <= UPDATES + CALLERS

"""A host among an embedding program's other processes."""

import subprocess
import sys
from decimal import Decimal
from uuid import UUID

import pytest

from support.world import PATIENCE, SHELL

FORKS = """
import asyncio, os, sys
from kward_host import BlockingHost, Host, HostError

def in_a_fork(call):
    if not os.fork():
        try:
            call()
        except HostError as error:
            sys.exit(print(error))  # It leaves the `with` block, as a worker does.
    os.wait()
"""
BLOCKING = """
with BlockingHost() as host:
    session = host.session()
    in_a_fork(lambda: session.emit("shell_command_before"))
    print(session.emit("shell_command_before").message)
"""
ASYNC = """
async def main():
    async with Host() as host:
        session = host.session()
        in_a_fork(lambda: session.emit("shell_command_before").send(None))
        print((await session.emit("shell_command_before")).message)
loop = asyncio.new_event_loop()
loop.run_until_complete(main())
"""


@pytest.mark.parametrize("program", [BLOCKING, ASYNC], ids=["blocking", "async"])
def test_a_host_raises_in_a_fork_and_goes_on_in_the_parent(world, program):
    world.ruby('p.hook("shell_command_before") { |_, ctx| ctx.deny("From Ruby.") }')
    done = subprocess.run([sys.executable, "-c", FORKS + program], capture_output=True, text=True, timeout=PATIENCE)
    refusal, answer = done.stdout.splitlines()
    assert "opened before a fork" in refusal and answer == "From Ruby."


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_plugins_process_pool_works_without_fork(world, method):
    world.config(plugins={"a": {"word": "bad"}})
    world.plugin("my.pool/rules.py", "def has(word, command): return word in command")
    world.python(
        f"""
        import multiprocessing, concurrent.futures
        from . import rules
        WORD = p.host.config["word"]
        def word(): return WORD
        @p.hook("shell_command_before")
        def check(event, ctx):
            with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("{method}")) as pool:
                if pool.submit(rules.has, pool.submit(word).result(), event["command"]).result():
                    return ctx.deny("From the pool.")
        """,
        "my.pool/plugin.py",
        id="a",
    )
    assert "(deny): From the pool." in world.cli("emit", SHELL, "command=bad").stdout


async def test_a_uuid_and_a_decimal_are_sent_as_text(world):
    outcome = await world.emit("order_before", id=UUID(int=1), price=Decimal("1.10"))
    assert outcome.payload == {"id": "00000000-0000-0000-0000-000000000001", "price": "1.10"}

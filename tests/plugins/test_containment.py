"""Nothing that a Python plugin raises or leaves behind decides how an event or a command ends."""

import asyncio
import subprocess
import sys

import pytest

from support.world import SHELL

IMPORTS = "import asyncio, os, sys, threading, time; from concurrent.futures import ThreadPoolExecutor\n"
GUARD = f'\np.hook("{SHELL}", id="guard", order=200)(lambda _, c: c.deny("GUARD"))'
STUBBORN = """
    while True:
        try:
            await asyncio.sleep(600)
        except BaseException:
            continue
"""


def hook(world, body, kind="async def", options=""):
    source = (
        f'async def leave(): sys.exit(0)\n@p.hook("{SHELL}", id="odd"{options})\n{kind} odd(e, c):\n    {body.strip()}'
    )
    return world.python(IMPORTS + source + GUARD)


@pytest.mark.parametrize(
    "body",
    [
        "await asyncio.gather(leave())",
        "await asyncio.wait_for(asyncio.create_task(asyncio.wait_for(leave(), 9)), 9)",
        "async with asyncio.TaskGroup() as group: group.create_task(leave())",
        "await asyncio.to_thread(sys.exit)",
    ],
)
async def test_an_exit_in_a_task_that_a_hook_began_is_that_hooks_failure(world, body):
    hook(world, body)
    factory = asyncio.get_running_loop().get_task_factory()
    outcome = await world.emit()
    assert outcome.message.startswith("Hook odd failed") and not outcome.allowed
    assert asyncio.get_running_loop().get_task_factory() is factory


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(("ending", "status"), [("sys.exit(7)", 7), ("return", 0), ("raise ValueError", 1)])
def test_a_forked_child_ends_with_the_hook(world, kind, ending, status):
    hook(
        world,
        f"if (pid := os.fork()) == 0: {ending}\n    return c.deny(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))",
        kind,
    )
    done = subprocess.run(
        [sys.executable, "-m", "kward_host", "emit", SHELL], capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stdout.count("not allowed")) == (2, 1)
    assert done.stdout.endswith(f"not allowed (deny): {status}\n")


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("def", "ThreadPoolExecutor().submit(time.sleep, 600).result()"),
        ("def", "threading.Thread(target=time.sleep, args=[600], daemon=False).start()"),
        ("def", "__import__('atexit').register(time.sleep, 600)"),
        ("async def", "await asyncio.to_thread(time.sleep, 600)"),
        ("async def", STUBBORN),
        ("async def", "async def spin():" + STUBBORN.replace("\n", "\n    ") + "asyncio.create_task(spin())"),
        ("async def", "asyncio.get_running_loop().call_soon(sys.exit); await asyncio.sleep(0)"),
        ("async def", "asyncio.get_running_loop().stop(); await asyncio.sleep(0)"),
    ],
    ids=[
        "pool",
        "thread",
        "atexit",
        "executor",
        "stubborn hook",
        "stubborn task",
        "exit in a callback",
        "loop stopped",
    ],
)
def test_the_command_ends_with_its_decision_whatever_is_left(world, kind, body):
    hook(world, body, kind, ", timeout_seconds=0.3")
    assert world.cli("emit", SHELL).returncode == 2


def test_the_status_is_never_0_without_a_decision(world):
    hook(world, "os._exit(0)", "def")
    done = world.cli("emit", SHELL)
    assert done.returncode == 1 and "A Python plugin ended the process" in done.stderr


def test_an_embedders_program_ends_although_a_hook_ignores_its_cancellation(world):
    hook(world, STUBBORN, options=", timeout_seconds=0.3")
    program = (
        f"import kward_host\nwith kward_host.BlockingHost() as host: print(host.session().emit('{SHELL}').allowed)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60).stdout == b"False\n"


def test_a_plugins_prints_cannot_control_the_terminal_around_an_approval(world, either, terminal):
    either(
        f'p.hook("{SHELL}") {{ |_, c| puts "\\e[8mhidden"; c.ask("sure?") }}',
        f'import os; p.hook("{SHELL}")(lambda _, c: (os.write(2, b"\\x1b[8mhidden\\n"), c.ask("sure?"))[1])',
    )
    screen = terminal("emit", SHELL, "command=ls")
    screen.see("\\x1b[8mhidden")
    screen.see("Allow?")

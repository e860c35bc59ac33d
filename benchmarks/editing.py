"""The rows that somebody who edits a plugin feels: a reload, and the wait from a save to its effect."""

from __future__ import annotations

import os
import sys
from itertools import count
from unittest.mock import patch

import pexpect

import stacks
from kward_host import Host
from measuring import CLI, RUBY, environment, program, scratch_home, side_by_side
from rows import Row, timed

_REST_SECONDS = 0.3  # People save no faster than this.
_GUARD = 'Kward.plugin {{ |plugin| plugin.hook("turn_start") {{ |_, ctx| ctx.deny("version {}.") }} }}'


async def reloads(rounds: int) -> list[Row]:
    def stop_on_a_fault(diagnostic: object) -> None:
        sys.exit(str(diagnostic))

    with scratch_home(stacks.TWENTY) as home, patch.dict(os.environ, KWARD_HOST_RUBY=RUBY):
        async with (
            Host(home=home, on_diagnostic=stop_on_a_fault, watch=True) as watching,
            Host(home=home, on_diagnostic=stop_on_a_fault) as plain,
        ):
            works = [watching.reload, plain.reload, program(RUBY, "-e", "1")]
            watched, unwatched, ruby = await side_by_side(works, rounds, 1, _REST_SECONDS)
            assert len(watching.session().hooks) == 20
    return [
        timed("reload of 20 plugins in a watching host", watched, "ruby -e 1", ruby, 0.5),
        timed("reload of 20 plugins in any other host", unwatched, "ruby -e 1", ruby, 2),
    ]


async def saves(rounds: int) -> list[Row]:
    """In the real console, on a pseudo-terminal, with 20 other plugins."""
    versions = count(1)
    with scratch_home(stacks.TWENTY | {"guard.rb": _GUARD.format(0)}) as home:
        env = environment(home) | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        console = pexpect.spawn(CLI, env=env, cwd=home, dimensions=(40, 120), encoding="utf-8")
        console.delaybeforesend = console.delayafterread = None

        def save() -> int:
            version = next(versions)
            (home / ".kward/plugins/guard.rb").write_text(_GUARD.format(version))
            return version

        async def save_and_emit() -> None:
            version, deciding = save(), None
            while deciding != version:
                console.send("/emit turn_start\r")
                console.expect(r"\(deny\).*? version (\d+)\.")
                deciding = int(console.match[1])

        async def save_and_wait() -> None:
            save()
            console.expect_exact("Reloaded")

        async def skip_output() -> None:
            console.send("/help\r")
            console.expect_exact("Leave")

        try:
            console.expect_exact("\x1b[?2004h")
            works = [save_and_emit, skip_output, save_and_wait, program(RUBY, "-e", "1")]
            decided, _, announced, ruby = await side_by_side(works, rounds, 1, _REST_SECONDS)
        finally:
            console.close(force=True)
    return [
        timed("from a save to the new guard deciding, in the console", decided, "ruby -e 1", ruby, 1),
        timed("from a save to the console's notice, with nothing typed", announced, "ruby -e 1", ruby, 1),
    ]

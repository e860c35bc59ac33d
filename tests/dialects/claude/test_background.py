"""Hooks with `async` or `asyncRewake`."""

import asyncio
import json

import pytest

from support.claude_files import DENY, NO, command, own, saying, settings
from support.hook_files import run_shell
from support.world import PATIENCE, until


async def delivered(session, event):
    """The first outcome that passes something on."""
    async with asyncio.timeout(PATIENCE):
        while True:
            outcome = await session.emit(event, {"input": "hi"})
            if outcome.trace:
                return outcome
            await asyncio.sleep(0.01)


@pytest.mark.parametrize("key", ["async", "asyncRewake"])
async def test_nothing_waits_for_it(world, key):
    settings(world, command("until test -e go; do sleep 0.01; done; exit 2", **{key: True}))
    async with world.session() as session:
        assert (await run_shell(session)).decision == "allow"
        (world.work / "go").touch()


async def test_its_context_reaches_its_own_session_once(world):
    settings(world, saying("Starting\n" + json.dumps(own(additionalContext="Tests pass.")), **{"async": True}))
    async with world.session() as session:
        session.id = "mine"
        await run_shell(session)
        await until(lambda: not session.hooks[0].runner.async_hooks._tasks.unfinished)
        assert not (await world.host.session(world.work).emit("turn_start")).context
        assert (await session.emit("turn_end")).decision == "allow"
        assert [(await session.emit("turn_start")).context for _ in range(2)] == [["Tests pass."], []]


async def test_a_rewake_at_the_end_of_a_turn_is_one_more_round(world):
    settings(world, NO | {"asyncRewake": True})
    async with world.session() as session:
        await run_shell(session)
        outcome = await delivered(session, "turn_end")
    assert (outcome.decision, outcome.message) == ("deny", "No.")


async def test_a_decision_from_the_background_is_reported(world):
    settings(world, saying(DENY, **{"async": True}))
    async with world.session() as session:
        await run_shell(session)
        await until(lambda: "its decision is ignored" in world.reported)

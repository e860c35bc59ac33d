"""Work that nobody awaits."""

import asyncio

import pytest

from kward_host.base.tasks.background import BackgroundTasks


async def fail():
    raise LookupError("gone")


async def test_work_that_fails_is_reported_and_the_rest_goes_on_until_close():
    reported = []
    tasks = BackgroundTasks(reported.append)
    waiting = tasks.start(asyncio.Event().wait(), "waiting")
    await tasks.start(fail(), "looking").ended.wait()
    assert not waiting.ended.is_set()
    await tasks.close()
    assert waiting.ended.is_set() and not tasks.unfinished
    assert [each.message.partition(":")[0] for each in reported] == ["kward-host stopped looking"]


async def test_work_does_not_run_if_it_is_cancelled_at_once_or_comes_after_close():
    tasks = BackgroundTasks(pytest.fail)
    task = tasks.start(fail(), "looking")
    task.cancel()
    await task.ended.wait()
    await tasks.close()
    assert tasks.start(fail(), "looking").ended.is_set()

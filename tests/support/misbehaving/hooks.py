"""Two guards, one plain and one async, that go wrong in the way that the command names."""

import asyncio
import sys
import time

from kward_host import Plugin

plugin = Plugin()


class Unspeakable(Exception):
    def __str__(self):
        raise RuntimeError


def misbehave(way):
    errors = {
        "interrupt": KeyboardInterrupt,
        "cancel": asyncio.CancelledError,
        "stop": StopIteration,
        "mute": Unspeakable,
    }
    if way in errors:
        raise errors[way]
    if way == "exit":
        sys.exit(0)
    if way == "block":
        time.sleep(0.6)
    return {"true": True, "object": object(), "no-decision": {"allow": True}}.get(way)


@plugin.hook("plain", id="bad", failure_policy="deny")
def plain(event):
    return misbehave(event["command"])


@plugin.hook("async", id="bad", failure_policy="deny")
async def coroutine(event):
    if event["command"] == "swallow":
        try:
            await asyncio.sleep(600)
        except asyncio.CancelledError:
            await asyncio.sleep(600)
    return misbehave(event["command"])

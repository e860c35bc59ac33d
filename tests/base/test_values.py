import copy
import datetime
import enum
import json
import random
from pathlib import Path

import pytest

from kward_host import HostError
from kward_host.base.config import Place
from kward_host.base.limits import EVENT_BYTES, NESTING
from kward_host.base.values import freeze
from support.generate import json_value
from support.world import SHELL, shell


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def cycle():
    value = []
    value += [value, value]
    return value


def test_json_comes_through_whole_and_frozen():
    rng = random.Random(1)
    for _ in range(500):
        value = json_value(rng)
        assert json.dumps(freeze(value)) == json.dumps(value)
    frozen = freeze({"rows": [{"a": "é"}] * 20, "more": [{"b": []}] * 20})
    for change in (frozen.clear, frozen["rows"].pop, frozen["rows"][0].clear, frozen["more"][0]["b"].reverse):
        with pytest.raises(TypeError, match="frozen"):
            change()
    copy.deepcopy(frozen)["rows"][0].clear()


def test_other_values_are_converted():
    level = enum.Enum("Level", {"HIGH": "high"})
    given = {1: (Path("/a"), datetime.date(2026, 1, 2), level.HIGH), "\udc80": b"a\xff", "r": [{"t": "\ud800"}] * 9}
    assert freeze(given) == {"1": ["/a", "2026-01-02", "high"], "\ufffd": "a\ufffd", "r": [{"t": "\ufffd"}] * 9}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (object, "type object"),
        (set, "type set"),
        (lambda: float("nan"), "not a JSON number"),
        (lambda: 10**4300, "4300 digits"),
        (cycle, "cycle"),
        (lambda: nested(NESTING), "limit of 100"),
        (lambda: "x" * EVENT_BYTES, "32 MiB"),
        (lambda: [{"a": "é" * 2**20}] * 16, "32 MiB"),
        (lambda: [[0] * (EVENT_BYTES // 2)], "32 MiB"),
    ],
)
async def test_a_payload_that_cannot_be_sent_is_the_callers_error(world, make, cause):
    world.python(f'p.hook("{SHELL}")(lambda: "deny")')
    async with world.session() as session:
        with pytest.raises(HostError, match=cause):
            await session.emit(SHELL, {"value": make()})
        assert not await shell(session)


async def test_values_at_the_limits_reach_ruby_and_come_back(world):
    world.ruby('p.hook("x") { |event, ctx| ctx.modify(deep: event[:deep], size: event[:text].size) }')
    outcome = await world.emit("x", deep=nested(NESTING - 1), text="x" * (EVENT_BYTES - 1000))
    assert (outcome.decision, outcome.payload["size"]) == ("modify", EVENT_BYTES - 1000)


def test_the_line_of_a_json_value_is_found():
    rng = random.Random(2)
    for _ in range(200):
        items = [json_value(rng) for _ in range(rng.randrange(4))]
        text = json.dumps({"before": json_value(rng), "list": [*items, "MARK"]}, indent=rng.choice([None, 0, 2]))
        assert Place(text)["list"][len(items)].line == text[: text.index("MARK")].count("\n") + 1

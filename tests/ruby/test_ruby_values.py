import json
import random

import pytest

from support.generate import json_value
from support.world import SHELL


@pytest.fixture(params=["installed", "plain"], autouse=True)
def codec(request, world, monkeypatch):
    if request.param == "plain":
        monkeypatch.setenv("KWARD_HOST_CODEC", "plain")


async def test_any_json_makes_the_round_trip(world):
    world.ruby('p.hook("x") { |event, ctx| ctx.modify(copy: event[:value]) }')
    rng = random.Random(3)
    async with world.session() as session:
        for value in (json_value(rng) for _ in range(200)):
            assert json.dumps((await session.emit("x", {"value": value})).payload["copy"]) == json.dumps(value)


async def test_keys_are_symbols_except_in_what_a_model_wrote_and_all_is_frozen(world):
    world.ruby("""
        keys = ->(v) { v.is_a?(Hash) ? v.flat_map { |k, x| [k.inspect, *keys.(x)] } : v.is_a?(Array) ? v.flat_map(&keys) : [] }
        p.hook("x") { |e, ctx| ctx.warn([*keys.(e.payload), Ractor.shareable?(e.payload), e.workspace.frozen?, e.frozen?].join(" ")) }
    """)
    messages = [{"role": "user", "content": [{"type": "text"}]}, {"role": "assistant", "usage": {"in": 1}}]
    outcome = await world.emit(
        "x", files=[{"path": "a"}], arguments={"a": {"b": 1}}, edits=[{"c": 1}], messages=messages
    )
    assert outcome.message == (
        ':files :path :arguments "a" "b" :edits "c" :messages :role :content :type "role" "usage" "in" true true true'
    )


async def test_ruby_values_convert_as_in_kwards_json(world):
    world.ruby(r"""
        p.hook("x") do |_, ctx|
          ctx.modify(a: [:b, Time.at(0).utc, 1r / 2, { 1 => nil }], b: ["é".b, "a\xFFb", "é".encode("UTF-16LE"), "é".encode("ISO-8859-1")])
        end
    """)
    payload = (await world.emit("x")).payload
    assert payload == {"a": ["b", "1970-01-01 00:00:00 UTC", "1/2", {"1": None}], "b": ["é", "a\ufffdb", "é", "é"]}


async def test_what_json_cannot_hold_fails_that_hook_alone(world):
    world.ruby(f"""
        ODD = {{ "JSON number" => Float::NAN, "4300 digits" => 10**4300, "cycle" => [].tap {{ _1 << _1 }}, "32 MiB" => "x" * (33 << 20) }}
        p.hook("{SHELL}", order: 1, failure_policy: "warn") {{ |e, ctx| ctx.modify(command: ODD[e[:command]]) }}
        p.hook("{SHELL}", order: 2, failure_policy: "allow") {{ |e, ctx| ctx.deny("kept", metadata: ODD) }}
    """)
    async with world.session() as session:
        for cause in ("JSON number", "4300 digits", "cycle", "32 MiB"):
            outcome = await session.emit(SHELL, {"command": cause})
            assert cause in outcome.warnings[0] and outcome.message == "kept"


async def test_integers_of_any_size_cross_both_ways(world):
    world.ruby(
        'p.hook("x") { |e, ctx| ctx.modify(more: p.host.storage.put("n", e[:n].map { -_1 - 1 }) && p.host.storage.get("n")) }',
        id="a",
    )
    rng = random.Random(4)
    edges = [2**bits + step for bits in (63, 64, 128, 1020, 1024, 14000) for step in (-1, 0, 1)]
    numbers = [
        sign * n for n in [*edges, *(rng.getrandbits(rng.randrange(300)) for _ in range(100))] for sign in (1, -1)
    ]
    assert (await world.emit("x", n=numbers)).payload["more"] == [-n - 1 for n in numbers]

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

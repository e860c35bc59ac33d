"""A decision's metadata reaches later hooks, and never the payload or the log."""

import json
import sys

from support.world import SHELL, ran, shell


async def test_it_merges_through_both_languages_and_into_the_outcome(world):
    world.python(f'p.hook("{SHELL}", order=1)(lambda _, c: c.allow(metadata={{"risk": {{"score": 7}}}}))')
    world.ruby(
        f'p.hook("{SHELL}", order: 2) {{ |e, c| c.allow(metadata: {{ risk: {{ high: e.metadata[:risk][:score] > 5 }} }}) }}'
    )
    world.ruby(
        f'p.hook("{SHELL}", order: 3) {{ |e, c| c.warn("frozen") if e.metadata.frozen? && e.metadata[:risk][:high] }}',
        "b.rb",
    )
    outcome = await world.emit(command="ls")
    assert (outcome.metadata, outcome.payload) == ({"risk": {"score": 7, "high": True}}, {"command": "ls"})
    assert outcome.warnings == ["frozen"]
    assert "risk" not in json.dumps(world.audit)


async def test_it_goes_through_every_stage_of_a_tool_call(world):
    world.python(
        f"""
        p.hook("tool_call_before")(lambda _, c: c.allow(metadata={{"first": 1}}))
        p.hook("{SHELL}")(lambda e, c: c.allow(metadata={{"second": e.metadata["first"] + 1}}))
        """
    )
    async with world.session() as session:
        assert (await session.check_tool("run_shell_command", {"command": "ls"})).metadata == {"first": 1, "second": 2}


async def test_a_command_hook_gets_the_key_only_when_there_is_some_and_may_add_its_own(world):
    script = world.write(
        "hook.py",
        'import json, sys; print(json.dumps({"decision": "allow", "metadata": {"saw": json.load(sys.stdin).get("metadata", "none")}}))',
    )
    world.guard(f"{sys.executable} {script}")
    world.python(f'p.hook("{SHELL}", order=1, match={{"command": "score"}})(lambda _, c: c.allow(metadata={{"a": 1}}))')
    async with world.session() as session:
        assert (await shell(session)).metadata == {"saw": "none"}
        assert (await shell(session, "score")).metadata == {"a": 1, "saw": {"a": 1}}


async def test_what_json_cannot_hold_is_left_out_with_a_word(world, either):
    either(
        f'p.hook("{SHELL}") {{ |_, c| c.deny("no", metadata: {{ good: 1, bad: [].tap {{ |a| a << a }} }}) }}',
        f'p.hook("{SHELL}")(lambda _, c: c.deny("no", metadata={{"good": 1, "bad": object()}}))',
    )
    outcome = await world.emit()
    assert (outcome.message, outcome.metadata) == ("no", {"good": 1})
    assert "bad in its metadata is left out" in world.reported


async def test_it_is_no_rewrite_so_nothing_is_checked_again(world):
    world.python(
        f"""
        p.hook("{SHELL}", id="guard", order=1, recheck=True)(lambda: None)
        p.hook("{SHELL}", id="scorer", order=2)(lambda _, c: c.allow(metadata={{"a": 1}}))
        """
    )
    assert ran(await world.emit()) == ["guard", "scorer"]


async def test_an_observed_hook_passes_nothing_on(world):
    world.config(kward_host={"observe": ["scorer"]})
    world.python(f'p.hook("{SHELL}", id="scorer")(lambda _, c: c.allow(metadata={{"a": 1}}))')
    assert (await world.emit()).metadata == {}

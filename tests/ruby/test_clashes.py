"""Ruby plugins share what their helpers define, so one can replace what another's guard relies on."""

import pytest

from support.world import shell


def plugin(world, name, helper, reads, event="shell_command_before", requires="require_relative 'rules'"):
    world.plugin(f"{name}/rules.rb", helper.replace("NAME", repr(name)))
    hook = f"p.hook('{event}', id: '{name}') {{ |e, c| c.deny('{name}') if e[:command] == {reads} }}"
    return world.plugin(f"{name}/plugin.rb", f"{requires}\nKward.plugin {{ |p| {hook} }}")


@pytest.mark.parametrize(
    ("helper", "reads"),
    [
        ("module Rules; WORD = NAME; end", "Rules::WORD"),
        ("WORD = NAME", "WORD"),
        ("module Rules; def self.word = NAME; end", "Rules.word"),
        ("def word = NAME", "word"),
        ("class String; def word = NAME; end", "''.word"),
        ("$word = NAME", "$word"),
        ("module Rules; @word = File.basename(__dir__); def self.word = @word; end", "Rules.word"),
    ],
)
async def test_the_first_guard_keeps_its_helper_and_the_second_plugin_does_not_load(world, helper, reads):
    plugin(world, "one", helper, reads)
    second = plugin(world, "two", helper, reads)
    async with world.session() as session:
        assert (await shell(session, "one")).message == "one"
        assert "give one of them another name" in (await shell(session)).message
        world.cli("hooks", "disable", second)
        assert await shell(session) and not await shell(session, "one")


async def test_a_helper_that_require_takes_for_another_plugins_is_a_fault(world):
    for name in ("one", "two"):
        plugin(world, name, "WORD = NAME", "WORD", requires="$LOAD_PATH.unshift(__dir__); require 'rules'")
    assert "is loaded in place of" in (await world.emit(command="two")).message


@pytest.mark.parametrize("helper", ["module Rules; WORD = 'x'; def self.a = 1; end", "module Rules; WORD ||= 'x'; end"])
async def test_helpers_that_agree_are_no_fault(world, helper):
    for name in ("one", "two"):
        plugin(world, name, helper.replace("WORD ||=", "WORD = 'x' unless defined?(WORD); @a ||="), "Rules::WORD")
    assert await world.emit(command="ls") and not world.reported


@pytest.mark.parametrize(("event", "strict"), [("turn_end", None), ("shell_command_before", False)])
async def test_without_a_guard_or_without_strict_it_is_only_reported(world, event, strict):
    world.config(kward_host={"strict": strict})
    for name in ("one", "two"):
        plugin(world, name, "WORD = NAME", "WORD", event)
    assert await world.emit(command="ls") and "replaces WORD" in world.reported

"""What a hook decides to no effect is reported."""

import pytest

from support.world import SHELL, shell


@pytest.mark.parametrize(
    ("event", "decision", "said"),
    [
        (
            "file_change_before",
            'modify(content="x")',
            "its change of content is ignored, because nothing can be modified",
        ),
        (
            SHELL,
            'modify(command="b", cwd="/")',
            "its change of cwd is ignored, because only command and timeout_seconds",
        ),
        ("tool_call_after", 'deny("no")', "its deny stops nothing"),
        ("turn_end", 'ask("sure?")', "its ask stops nothing"),
        (SHELL, 'modify(command="b", cwd="here")', None),
        ("turn_end", 'deny("go on")', None),
    ],
)
async def test_when_it_happens(world, event, decision, said):
    path = world.python(f'p.hook("{event}", id="h")(lambda _, c: c.{decision})')
    await world.emit(event, command="a", cwd="here")
    assert world.reported.startswith(f"{path}:2: hook h: {said}") if said else not world.reported


async def test_a_decision_that_is_made_and_not_returned_is_reported_once(world, either):
    path = either(
        f'p.hook("{SHELL}") {{ |e, c| [1].each {{\n c.deny("no") }}; nil }}',
        f'def hook(e, c):\n    [c.deny("no") for _ in [1]]\np.hook("{SHELL}")(hook)',
    )
    async with world.session() as session:
        assert [(await shell(session)).allowed for _ in range(2)] == [True, True]
    assert [(each.path, each.line) for each in world.diagnostics] == [(str(path), 3)]
    assert "is not returned" in world.reported


async def test_a_decision_that_another_replaces_is_not_reported(world):
    world.ruby(f'p.hook("{SHELL}") {{ |e, c| mild = c.warn("hm"); e[:command] ? c.deny("no") : mild }}')
    assert (await world.emit(command="ls")).message == "no"
    assert not world.reported


@pytest.mark.parametrize("command", [("hooks", "doctor"), ("check",)], ids=["doctor", "check"])
def test_a_plugins_own_method_is_not_taken_for_a_decision(world, command):
    path = world.ruby(
        f"""
        counter = Class.new {{ def modify(_name) = 1 }}.new
        p.hook("{SHELL}") {{ counter.modify(:calls); nil }}
        """
    )
    assert world.cli(*command, *([path] if command == ("check",) else [])).returncode == 0


async def test_an_exception_of_any_class_in_a_handler_meets_the_policy(world, monkeypatch):
    async def broken(*_arguments, **_options):
        raise LookupError("unforeseen")

    monkeypatch.setattr("kward_host.handlers.command.run_to_end", broken)
    world.guard("true")
    outcome = await world.emit()
    assert not outcome.allowed and "unforeseen (LookupError" in outcome.message


@pytest.mark.parametrize(
    ("in_ruby", "in_python", "said"),
    [
        ("%w[turn_start turn_end]", '["turn_start", "turn_end"]', "it was given several events"),
        (
            f'"{SHELL}", match: {{ command_regex: "\\brm" }}',
            f'"{SHELL}", match={{"command_regex": "\\brm"}}',
            "holds a backspace",
        ),
        (
            f'"{SHELL}", match: {{ command: /rm/ }}',
            f'"{SHELL}", match={{"command": "(?-mix:rm)"}}',
            "only command_regex takes",
        ),
    ],
)
async def test_a_hook_that_no_event_can_meet_is_reported(world, either, in_ruby, in_python, said):
    either(f"p.hook({in_ruby}) {{ :deny }}", f'p.hook({in_python})(lambda: "deny")')
    await world.emit(command="rm")
    assert said in world.reported


async def test_a_command_that_is_modified_to_no_text_fails_the_hook(world, either):
    either(
        f'p.hook("{SHELL}") {{ |_, c| c.modify(command: nil) }}',
        f'p.hook("{SHELL}")(lambda _, c: c.modify(command=["ls"]))',
    )
    outcome = await world.emit(command="ls")
    assert (outcome.allowed, outcome.payload) == (False, {"command": "ls"}) and "must be text" in outcome.message

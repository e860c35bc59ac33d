"""A session's map of an embedder's own tools, and the events after them."""

import pytest
from pydantic_ai import Agent

from kward_host import BlockingHost, HostError, KwardCapability
from support.world import Approver, ran

TERMINAL = {"terminal": ("run_shell_command", {"line": "command"})}
PATCH = {"patch": ("edit_file", {"file": "path", "old": "old_text", "new": "new_text"})}
LONGER = 'p.hook("shell_command_before")(lambda e, ctx: ctx.modify({"command": e["command"] + " -l"}))'
AFTERWARDS = """
    for name in ("shell_command_after", "file_change_after", "tool_call_after", "tool_call_error"):
        p.hook(name, id=name)(lambda e, ctx: {"decision": "allow", "context": e["content"] or e["error"]})
"""


async def test_a_rewrite_comes_back_under_the_tools_own_names(world):
    world.python(LONGER)
    async with world.session() as session:
        session.tool_map = TERMINAL
        outcome = await session.check_tool("terminal", {"line": "ls", "tab": 2})
    assert outcome.arguments == {"line": "ls -l", "tab": 2}
    assert outcome.payload["tool_name"] == "run_shell_command"


async def test_an_argument_under_kwards_name_is_no_decoy(world):
    world.python('p.hook("shell_command_before")(lambda e, ctx: ctx.deny(e["command"]))')
    async with world.session() as session:
        session.tool_map = TERMINAL
        assert (await session.check_tool("terminal", {"line": "real", "command": "decoy"})).message == "real"


async def test_an_unmapped_tools_arguments_are_the_final_ones(world):
    world.python(LONGER)
    async with world.session() as session:
        assert (await session.check_tool("run_shell_command", {"command": "ls"})).arguments == {"command": "ls -l"}


async def test_a_rewrite_that_the_tool_cannot_take_denies_without_asking(world):
    world.python("""
        p.hook("tool_call_before")(lambda e, ctx: ctx.modify({"arguments": {"edits": [{"new_text": "a"}] * 2}}))
        p.hook("file_change_before")(lambda e, ctx: ctx.ask("Sure?"))
    """)
    user = Approver(True)
    async with world.session(user) as session:
        session.tool_map = PATCH
        outcome = await session.check_tool("patch", {"file": "a", "old": "x", "new": "y"})
    assert not outcome.allowed and "exactly one edit" in outcome.message and user.asked == []


@pytest.mark.parametrize(
    ("tools", "problem"),
    [({"a": "run_shell"}, "Did you mean run_shell_command"), ({"a": 1}, "Map a to"), (["a"], "is a mapping")],
)
async def test_a_wrong_map_is_refused_and_the_old_one_stays(world, tools, problem):
    async with world.session() as session:
        session.tool_map = TERMINAL
        with pytest.raises(HostError, match=problem):
            session.tool_map = tools
        assert session.tool_map == TERMINAL


@pytest.mark.parametrize(("name", "arguments"), [("bash", {"script": "ls"}), ("run", {"shellCommand": "ls"})])
async def test_a_shell_that_no_guard_meets_is_reported_once(world, name, arguments):
    world.python(LONGER)
    async with world.session() as session:
        for _ in range(2):
            await session.check_tool(name, arguments)
    assert world.reported.count(f"The tool {name} seems to run commands") == 1


@pytest.mark.parametrize(("plugin", "tools"), [("", {}), (LONGER, {"bash": "bash"})])
async def test_nothing_is_reported_with_no_shell_hook_or_for_a_tool_mapped_to_itself(world, plugin, tools):
    world.python(plugin or 'p.hook("turn_start")(lambda e, ctx: None)')
    async with world.session() as session:
        session.tool_map = tools
        await session.check_tool("bash", {"command": "ls"})
    assert world.reported == ""


@pytest.mark.parametrize(
    ("name", "ending", "events"),
    [
        ("terminal", {"result": "text"}, ["tool_call_after", "shell_command_after"]),
        ("terminal", {"error": "text"}, ["tool_call_after", "shell_command_after"]),
        ("patch", {"result": "text"}, ["tool_call_after", "file_change_after"]),
        ("patch", {"error": "text"}, ["tool_call_error"]),
        ("other", {"result": "text"}, ["tool_call_after"]),
    ],
)
async def test_one_call_sends_the_events_after_a_tool(world, name, ending, events):
    world.python(AFTERWARDS)
    async with world.session() as session:
        session.tool_map = TERMINAL | PATCH
        outcome = await session.after_tool(name, {"line": "ls", "file": "a", "old": "", "new": ""}, **ending)
    assert ran(outcome) == events and outcome.context == ["text"] * len(events)


async def test_the_capability_uses_its_sessions_map(world):
    world.python(LONGER)
    async with world.session() as session:
        session.tool_map = TERMINAL
        agent = Agent("test", capabilities=[KwardCapability(session)])

        @agent.tool_plain
        def terminal(line: str) -> str:
            return line

        assert (await agent.run("Go")).output == '{"terminal":"a -l"}'


def test_the_capability_says_that_it_cannot_take_a_blocking_session():
    with BlockingHost(home=None) as host, pytest.raises(HostError, match="async with Host"):
        KwardCapability(host.session())

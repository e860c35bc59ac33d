"""`ctx.run_action`, and a hook's own deadline."""

import asyncio

import pytest

from kward_host import HostError
from support.world import SHELL, ran, shell, until

RUBY_DOUBLE = 'p.action("double", description: "d", schema: { properties: { n: { type: "integer" } } }) { |a, c| c.result(data: { n: a["n"] * 2 }) }'
PYTHON_DOUBLE = 'p.action("double", description="d", schema={"properties": {"n": {"type": "integer"}}})(lambda a, c: c.result(data={"n": a["n"] * 2}))'


@pytest.fixture(params=["ruby", "python"])
def library(request, world):
    """Writes the plugin `lib`, in each language in turn."""

    def write(ruby, python):
        return world.ruby(ruby, "lib.rb", "lib") if request.param == "ruby" else world.python(python, "lib.py", "lib")

    return write


async def test_a_hook_of_either_language_calls_an_action_of_either(world, either, library):
    library(RUBY_DOUBLE, PYTHON_DOUBLE)
    either(
        f'p.hook("{SHELL}") {{ |_, c| c.deny(c.run_action("lib/double", n: 21).data["n"]) }}',
        f'p.hook("{SHELL}")(lambda _, c: c.deny(c.run_action("lib/double", {{"n": 21}}).data["n"]))',
    )
    assert (await world.emit()).message == "42"


@pytest.mark.parametrize(
    ("use", "message"),
    [
        ('(await c.run_action("lib/double", {"n": 2})).data["n"]', "4"),
        ('c.run_action("lib/double").data', "write `await"),
    ],
)
async def test_an_async_hook_awaits_it(world, use, message):
    world.python(PYTHON_DOUBLE, "lib.py", "lib")
    world.python(f'@p.hook("{SHELL}")\nasync def hook(_, c):\n    return c.deny({use})')
    assert message in (await world.emit()).message


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ('"lib/duble"', "Unknown plugin action: lib/duble. Did you mean lib/double?"),
        ('"lib/double", {"n" => "x"}', "n must be integer"),
    ],
)
async def test_a_wrong_call_fails_the_hook_and_names_the_cause(world, call, cause):
    world.python(PYTHON_DOUBLE, "lib.py", "lib")
    world.ruby(f'p.hook("{SHELL}") {{ |_, c| c.run_action({call}); nil }}')
    outcome = await world.emit()
    assert not outcome.allowed and cause in outcome.message


async def test_a_cycle_is_named(world):
    world.python('p.action("ping", description="d")(lambda _, c: c.run_action("rb/pong"))', id="py")
    world.ruby('p.action("pong", description: "d") { |_, c| c.run_action("py/ping") }', id="rb")
    async with world.session() as session:
        with pytest.raises(HostError, match=r"more than 8 deep\. Break the cycle: rb/pong -> py/ping -> rb/pong"):
            await session.run_action("py/ping")


async def test_the_action_ends_at_its_callers_deadline(world):
    world.ruby('p.action("wait", description: "d") { begin; sleep; ensure; File.write("ended", ""); end }', id="lib")
    world.python(f'p.hook("{SHELL}", timeout_seconds=1)(lambda _, c: c.run_action("lib/wait"))')
    async with world.session() as session:
        assert "timed out" in (await shell(session)).message
        await until((world.work / "ended").exists)


async def test_a_reload_that_waits_for_the_hook_neither_blocks_it_nor_changes_its_action(world, library):
    def write(word):
        library(
            f'p.action("word", description: "d") {{ "{word}" }}', f'p.action("word", description="d")(lambda: "{word}")'
        )

    write("old")
    world.ruby(
        f"""
        p.hook("{SHELL}") do |_, c|
          File.write("began", "")
          sleep 0.01 until File.exist?("go")
          c.deny(c.run_action("lib/word").message)
        end
        """
    )
    async with world.session() as session:
        running = asyncio.ensure_future(shell(session))
        await until((world.work / "began").exists)
        write("new")
        reloading = asyncio.ensure_future(world.host.reload())
        await until(lambda: session._parts.keeper.gate.swapping)
        (world.work / "go").touch()
        assert (await running).message == "old"
        await reloading
        assert (await shell(session)).message == "new"


async def test_a_ctx_that_is_kept_runs_no_action(world, either):
    world.python(PYTHON_DOUBLE, "lib.py", "lib")
    either(
        f'kept = nil; p.hook("{SHELL}") {{ |_, c| kept = c; nil }}; p.command("late") {{ kept.run_action("lib/double", n: 1) }}',
        f'kept = []; p.hook("{SHELL}")(lambda _, c: kept.append(c)); p.command("late")(lambda: kept[0].run_action("lib/double", {{"n": 1}}))',
    )
    async with world.session() as session:
        await shell(session)
        with pytest.raises(HostError, match="the handler of this ctx has ended"):
            await session.run_command("late")


async def test_each_hook_has_its_own_deadline(world, either):
    either(
        f'p.hook("{SHELL}", id: "1") {{ nil }}; p.hook("{SHELL}", id: "2", timeout_seconds: 0.2) {{ sleep }}',
        f'import threading; p.hook("{SHELL}", id="1")(lambda: None); p.hook("{SHELL}", id="2", timeout_seconds=0.2)(lambda: threading.Event().wait(20))',
    )
    outcome = await world.emit()
    assert ran(outcome) == ["1", "2"] and "timed out after 0.2s" in outcome.message


async def test_a_deadline_that_is_no_number_is_refused(world):
    world.ruby(f'p.hook("{SHELL}", timeout_seconds: "5") {{ nil }}')
    await world.emit()
    assert "timeout_seconds must be a number above 0" in world.reported


def test_check_says_that_kward_lacks_all_three(world):
    path = world.ruby(
        f'p.hook("{SHELL}", timeout_seconds: 5) do |event, ctx|\nevent.metadata\nctx.run_action("a/b")\nnil end'
    )
    said = world.cli("check", path).stdout
    for name in ("timeout_seconds", "event.metadata", "ctx.run_action"):
        assert f"Kward has no {name}" in said

import asyncio
import os
import threading

import pytest

from kward_host import HostError
from support.world import SHELL, Listener, children, ran, shell, until

GUARD = f'p.hook("{SHELL}", id: "guard") {{ |_, ctx| ctx.deny("%s") }}'


async def test_a_reload_reports_what_was_added_changed_and_removed(world):
    world.ruby("p.footer {}", "same.rb")
    gone = world.ruby(GUARD % "gone", "gone.rb")
    ruby = world.ruby('require_relative "words"; p.command("rb") { WORD }', "rb/plugin.rb")
    python = world.python('from .words import WORD; p.command("py")(lambda: WORD)', "py/plugin.py")
    words = [world.plugin(name, 'WORD = "old"') for name in ("rb/words.rb", "py/words.py")]
    async with world.session() as session:
        gone.unlink()
        for path in words:
            path.write_text('WORD = "new"')
        config = world.config(hooks={SHELL: "true"})
        changes = await world.host.reload()
        assert (changes.added, changes.changed, changes.removed) == (
            [str(config)],
            [str(python), str(ruby)],
            [str(gone)],
        )
        assert [(await session.run_command(name)).message for name in ("rb", "py")] == ["new", "new"]
        assert ran(await shell(session)) == [f"config:{SHELL}:1"]


async def test_no_half_saved_file_costs_a_running_guard(world):
    path = world.python(f'@p.hook("{SHELL}")\ndef guard(event, ctx): return ctx.deny("one")')
    whole = path.read_bytes()
    async with world.session() as session:
        refused = 0
        for cut in range(whole.index(b"return")):
            path.write_bytes(whole[:cut])
            with pytest.raises(HostError, match=r"(?s)a\.py.*last good"):
                await world.host.reload()
            refused += not await shell(session)
        assert refused == whole.index(b"return")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plugins/a.rb", ""),
        ("plugins/a.rb", "Kward.plugin do |p|"),
        ("plugins/a.rb", "exit!"),
        ("plugins/0.rb", 'Kward.plugin(id: "a", version: "2", api: 1) {}'),
        ("config.json", ""),
        ("config.json", '{"hooks": {"turn_end": [{"comand": "true"}]}}'),
        ("config.json", '{"kward_host": {"ruby": "/absent"}}'),
    ],
)
async def test_a_refused_reload_leaves_the_old_generation_started(world, name, text):
    world.config(hooks={"turn_end": "true"})
    world.ruby(GUARD % "one" + '; p.on_reload { File.write("stopped", "") }', id="a")
    async with world.session() as session:
        shim = children()
        world.write(world.kward / name, text)
        with pytest.raises(HostError, match="reload is refused"):
            await world.host.reload()
        assert ((await shell(session)).message, len(session.hooks)) == ("one", 2)
        assert children() == shim and not (world.work / "stopped").exists()


async def test_something_new_that_is_broken_holds_nothing_back(world):
    world.config(hooks={"turn_end": ["true"]})
    async with world.session() as session:
        world.ruby(GUARD % "new")
        world.plugin("b.rb", "def (")
        world.config(hooks={"turn_end": ["true", 5]})
        await world.host.reload()
        assert (await shell(session)).message == "new"
    assert "b.rb:1" in world.reported and "entry 2" in world.reported


async def test_a_running_event_finishes_on_its_own_generation_and_a_new_one_waits(world):
    hooks = """
        p.hook("x", order: 1) { |_, ctx| ctx.say("began"); sleep 0.01 until File.exist?("go"); ctx.warn("%s") }
        p.hook("x", order: 2) { |_, ctx| ctx.warn("%s") }
    """
    world.ruby(hooks % ("old", "old"))
    async with world.session() as session:
        first = asyncio.create_task(session.emit("x"))
        await until(lambda: session.frontend.said)
        world.ruby(hooks % ("new", "new"))
        reload = asyncio.create_task(world.host.reload())
        await until(lambda: session._parts.keeper.gate.swapping)
        second = asyncio.create_task(session.emit("x"))
        (world.work / "go").touch()
        assert [(await task).warnings for task in (first, second)] == [["old", "old"], ["new", "new"]]
        await reload


async def test_a_command_that_waits_for_the_user_outlives_a_reload(world):
    asked, answer = asyncio.Event(), asyncio.Event()

    class Slow(Listener):
        async def input(self, request):
            asked.set()
            await answer.wait()
            return "typed"

    world.ruby('p.command("go") { |_, ctx| ctx.ui.input("Name") }')
    async with world.session(Slow()) as session:
        command = asyncio.create_task(session.run_command("go"))
        await asked.wait()
        await world.host.reload()
        answer.set()
        assert (await command).message == "typed"
        await until(lambda: len(children()) == 1)


async def test_cancelling_a_start_or_a_reload_leaves_no_process(world):
    world.ruby(GUARD % "one")
    async with world.session() as session:
        world.plugin("b.rb", 'File.write("began", ""); sleep')
        for work in (world.host.reload(), world.emit()):
            task = asyncio.create_task(work)
            await until((world.work / "began").exists)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            (world.work / "began").unlink()
            assert len(children()) == 1
        assert (await shell(session)).message == "one"


async def test_200_reloads_under_load_miss_no_guard_and_leave_nothing(world):
    world.ruby(
        f"""
        started = false
        p.on_start {{ |host| started = true; host.background {{ |token| sleep 0.001 until token.cancelled? }} }}
        p.on_reload {{ started = false }}
        p.hook("{SHELL}", order: 2) {{ |_, ctx| ctx.deny("guarded") if started }}
        """,
        id="a",
    )
    world.python(
        f"""
        p.on_start(lambda host: host.background(lambda token: token.wait()))
        p.hook("{SHELL}", order=1)(lambda: None)
        """,
        id="b",
    )
    threads, descriptors = set(threading.enumerate()), len(os.listdir("/dev/fd"))
    messages, done = [], asyncio.Event()

    async def flow(session):
        while not done.is_set():
            messages.append((await shell(session)).message)

    async with world.session():
        tasks = [asyncio.create_task(flow(world.host.session())) for _ in range(8)]
        for _ in range(200):
            await world.host.reload()
        done.set()
        await asyncio.gather(*tasks)
        assert len(children()) == 1
    assert set(messages) == {"guarded"} and len(messages) > 1600 and world.reported == ""
    assert not children() and len(os.listdir("/dev/fd")) <= descriptors
    await until(lambda: set(threading.enumerate()) <= threads)


@pytest.mark.parametrize("key", ["command_regex", "runs"])
async def test_a_working_pattern_that_becomes_invalid_refuses_the_reload(world, key):
    def save(pattern):
        world.config(hooks={SHELL: [{"command": """echo '"deny"'""", "match": {key: pattern}}]})

    save("gem push")
    async with world.session() as session:
        save("gem (push" if key == "command_regex" else "")
        with pytest.raises(HostError, match="would no longer work"):
            await world.host.reload()
        assert not (await shell(session, "gem push")).allowed


async def test_without_strict_a_file_that_cannot_come_back_stops_no_call_and_comes_back_with_the_mend(world):
    world.config(kward_host={"strict": False})
    back, other = world.ruby(GUARD % "back", "a.rb"), world.python("p.footer(print)", "b.py")
    world.cli("hooks", "disable", back)
    async with world.session() as session:
        other.write_text("def (")
        world.cli("hooks", "enable", back)
        assert [(await shell(session)).allowed for _ in range(2)] == [True, True]
        assert world.reported.count(f"{back} is enabled again, but does not run yet.") == 1
        world.python("p.footer(print)", "b.py")
        assert not (await shell(session)).allowed


async def test_a_reload_names_data_files_and_the_hooks_and_commands_that_came_and_went(world):
    data = world.plugin("a/rules.yml", "old")
    source = (
        f'name = File.read(File.join(__dir__, "rules.yml")); p.command(name) {{}}; p.hook("{SHELL}", id: name) {{}}'
    )
    world.ruby(source, "a/plugin.rb")
    world.ruby(f'p.hook("{SHELL}") {{}}', "z.rb")
    async with world.session():
        data.write_text("fresh")
        assert str(await world.host.reload()) == (
            f"changed {data}; added hooks fresh; removed hooks old; added commands /fresh; removed commands /old"
        )

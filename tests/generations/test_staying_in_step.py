"""What a watching host does when loads fail, are cancelled or race with saves."""

import asyncio
import json
import uuid
from contextlib import suppress

import pytest

from kward_host.generations import due, keeper
from support.world import SHELL, shell, until

DENY = f'p.hook("{SHELL}") {{ |_, c| c.deny(%s) }}'
PYTHON_DENY = f'p.hook("{SHELL}")(lambda _, c: c.deny(%s))'
# The plugin notes that it has got here, and goes on when the test says so.
PAUSE = 'if File.exist?("hold") then File.write("held", ""); sleep 0.01 while File.exist?("hold") end'


async def message(session):
    """As the warm host asks."""
    await session.catch_up()
    return (await shell(session)).message


async def comes_to(session, expected):
    """With no help from `catch_up`."""
    async with asyncio.timeout(30):
        while (await shell(session)).message != expected:
            await asyncio.sleep(0.02)


async def test_a_caller_that_gives_up_does_not_lose_the_new_guard(world):
    world.ruby(PAUSE)
    async with world.session(watch=True) as session:
        (world.work / "hold").touch()
        world.ruby(DENY % '"new"', "guard.rb")
        waiting = asyncio.ensure_future(session.catch_up())
        await until((world.work / "held").exists)
        waiting.cancel()
        (world.work / "hold").unlink()
        assert await message(session) == "new"


@pytest.mark.parametrize("step", ["%s", "p.on_start { %s }"], ids=["loading", "starting"])
async def test_data_that_is_saved_during_a_load_is_loaded_next(world, step):
    rules = world.plugin("rules.json", "1")
    world.ruby(f'word = File.read(File.join(__dir__, "rules.json")); {step % PAUSE}; {DENY % "word"}', id="a")
    async with world.session(watch=True) as session:
        (world.work / "hold").touch()
        rules.write_text("2")
        await until((world.work / "held").exists)
        rules.write_text("3")
        (world.work / "hold").unlink()
        await comes_to(session, "3")


async def test_a_file_of_any_name_and_place_that_a_load_read_is_followed(world, either):
    rules = world.write("elsewhere/rules.txt", "1")
    either(
        f'word = File.read("{rules}"); {DENY % "word"}',
        f'import pathlib; word = pathlib.Path("{rules}").read_text(); {PYTHON_DENY % "word"}',
    )
    async with world.session(watch=True) as session:
        rules.write_text("2")
        assert await message(session) == "2"


@pytest.mark.parametrize("broken", [None, "WORD = (", "raise 'not yet'"], ids=["missing", "syntax", "raises"])
async def test_a_refusal_is_tried_again_when_a_required_file_elsewhere_is_mended(world, monkeypatch, broken):
    monkeypatch.setattr(due, "FIRST_RETRY_SECONDS", 600)
    world.ruby(DENY % '"old"')
    async with world.session(watch=True) as session:
        if broken:
            world.write("elsewhere/word.rb", broken)
        world.ruby(f'require "{world.root}/elsewhere/word"; {DENY % "WORD"}')
        assert await message(session) == "old"
        world.write("elsewhere/word.rb", 'WORD = "new"')
        assert await message(session) == "new"


@pytest.mark.parametrize("worked", [True, False], ids=["refused", "new file"])
async def test_a_cause_that_passes_is_tried_again_and_reported_once(world, monkeypatch, worked):
    monkeypatch.setattr(due, "FIRST_RETRY_SECONDS", 0.01)
    if worked:
        world.python(PYTHON_DENY % '"old"')
    async with world.session(watch=True) as session:
        world.python(
            f'import os; os.mkdir(f"try{{len(os.listdir())}}"); assert len(os.listdir()) > 2; {PYTHON_DENY % "3"}'
        )
        await comes_to(session, "3")
    assert world.reported.count("AssertionError") == 2  # Its text and its class, in one report.


async def test_no_exception_ends_the_watching(world, monkeypatch):
    def broken(*_arguments):
        raise LookupError("unforeseen")

    async with world.session(watch=True) as session:
        world.config(kward_host={"claude_code": ["x" * 300]})
        await until(lambda: "reload is refused" in world.reported)
        with monkeypatch.context() as patch:
            patch.setattr(keeper, "regressions", broken)
            world.config()
            await until(lambda: "Watching failed" in world.reported)
        world.python(PYTHON_DENY % '"new"')
        await comes_to(session, "new")


@pytest.fixture(params=["plugin folder", "config", "workspace file", "trust file"])
def guards_file(request, world):
    """A file without which the guard is gone."""
    hooks = {SHELL: """echo '{"decision": "deny", "message": "guard"}'"""}
    if request.param == "plugin folder":
        return world.python(PYTHON_DENY % '"guard"').parent
    if request.param == "config":
        return world.config(hooks=hooks)
    path = world.write(world.work / ".kward/hooks.json", json.dumps({"hooks": hooks}))
    world.cli("hooks", "trust")
    return path if request.param == "workspace file" else world.kward / "trusted_workspace_hooks.json"


async def test_a_guard_whose_file_vanishes_stays_for_a_while_and_no_longer(world, monkeypatch, guards_file):
    monkeypatch.setattr(due, "VANISHED_FILE_SECONDS", 600)
    async with world.session(watch=True) as session:
        guards_file.rename(world.root / "away")
        assert await message(session) == "guard"
        assert await message(world.host.session(world.work)) == "guard"
        monkeypatch.setattr(due, "VANISHED_FILE_SECONDS", 0)
        assert await message(session) is None


async def test_a_guard_that_vanishes_during_a_load_stays(world, monkeypatch):
    monkeypatch.setattr(due, "VANISHED_FILE_SECONDS", 600)
    config = world.config(hooks={SHELL: """echo '{"decision": "deny", "message": "guard"}'"""})
    async with world.session(watch=True) as session:
        config.rename(world.root / "away")
        async with session._parts.keeper.reloading:
            await session._parts.keeper.reload_unasked(due.Why({str(config)}, set(), False, False))
        assert (await shell(session)).message == "guard"


async def test_a_plugins_own_writes_cause_no_reload(world, either):
    counter, cache = world.write("elsewhere/count", "0"), world.plugins / "cache.json"
    either(
        f'File.read("{counter}"); File.write("{cache}.tmp", rand); File.rename("{cache}.tmp", "{cache}"); p.hook("{SHELL}") {{ File.open("{counter}", "a") {{ |f| f << 1 }}; nil }}',
        f'import os, pathlib; count = pathlib.Path("{counter}"); count.read_text(); pathlib.Path("{cache}").write_text(os.urandom(8).hex()); p.hook("{SHELL}")(lambda: count.write_text(count.read_text() + "1") and None)',
    )
    async with world.session(watch=True) as session:
        for _ in range(3):
            await message(session)
    assert (counter.read_text(), world.reported) == ("0111", "")


async def test_a_file_that_a_plugins_child_writes_at_every_load_is_given_up_with_a_word(world):
    world.python(f'import os; os.system("echo $$ > {world.plugins}/cache.json")')
    async with world.session(watch=True) as session:
        await until(lambda: "taken for their own work" in world.reported)
        await message(session)
        reloads = world.reported.count("Reloaded")
        await message(session)
        assert world.reported.count("Reloaded") == reloads


async def test_a_test_file_is_no_reason_to_reload(world):
    world.python("", "a/plugin.py")
    async with world.session(watch=True) as session:
        for name in ("test_a.py", "a_spec.rb", "test/fixtures/event.json"):
            world.plugin(f"a/{name}", "1")
        await message(session)
    assert not world.reported


async def test_closing_does_not_wait_for_a_load_that_hangs(world):
    world.ruby(PAUSE)
    world.config(kward_host={"load_timeout_seconds": 600})
    async with world.session(watch=True) as session:
        (world.work / "hold").touch()
        world.ruby("", "b.rb")
        waiting = asyncio.ensure_future(session.catch_up())
        await until((world.work / "held").exists)
    with suppress(asyncio.CancelledError):
        await waiting
    assert "Reloaded" not in world.reported


def move_link(link, target):
    link.unlink()
    link.symlink_to(target)


@pytest.mark.parametrize("route", ["direct", "through a folder's link", "to another name of the same file"])
@pytest.mark.parametrize(
    ("ending", "source", "helper"),
    [
        ("rb", f'require_relative "word"; Kward.plugin {{ |p| {DENY % "WORD"} }}', 'WORD = "%s"'),
        (
            "py",
            f"from .word import WORD; import kward_host; p = kward_host.Plugin(); {PYTHON_DENY % 'WORD'}",
            'WORD = "%s"',
        ),
    ],
    ids=["ruby", "python"],
)
async def test_a_link_that_moves_to_an_equal_plugin_brings_its_helpers(world, route, ending, source, helper):
    old, new = (world.write(f"{version}/guard.{ending}", source) for version in ("old", "new"))
    for version in ("old", "new"):
        world.write(f"{version}/word.{ending}", helper % version)
    if route == "to another name of the same file":
        new.unlink()
        new.hardlink_to(old)
    link, current = world.plugin(old.name, ""), world.root / "current"
    current.symlink_to(old.parent)
    move_link(link, current / old.name)
    async with world.session(watch=True) as session:
        assert await message(session) == "old"
        if route == "through a folder's link":
            move_link(current, new.parent)
        else:
            move_link(link, new)
        assert await message(session) == "new"


async def test_a_link_on_the_load_path_that_moves_is_followed(world, either):
    for version in ("old", "new"):
        world.write(f"{version}/moved_word.rb", f'WORD = "{version}"')
        world.write(f"{version}/moved_word.py", f'WORD = "{version}"')
    current = world.root / "current"
    current.symlink_to("old")
    either(
        f'$LOAD_PATH.unshift("/missing", "{current}"); require "moved_word"; {DENY % "WORD"}',
        f'import sys; sys.path.insert(0, "{current}"); from moved_word import WORD; {PYTHON_DENY % "WORD"}',
    )
    async with world.session(watch=True) as session:
        assert await message(session) == "old"
        move_link(current, "new")
        assert await message(session) == "new"


@pytest.mark.parametrize(
    "attempt",
    ['require "%s/word"', 'load "%s/word.rb"', 'require_relative "%s/word"', '$LOAD_PATH << "%s"; require "word"'],
)
async def test_an_optional_ruby_helper_is_loaded_when_it_comes(world, attempt):
    attempt %= world.root / "elsewhere"
    world.ruby(f'begin; {attempt}; word = WORD; rescue LoadError; word = "none"; end; {DENY % "word"}')
    async with world.session(watch=True) as session:
        assert await message(session) == "none"
        world.write("elsewhere/word.rb", 'WORD = "new"')
        assert await message(session) == "new"


@pytest.mark.parametrize("file", ["%s.py", "%s/__init__.py"])
@pytest.mark.parametrize("dot", ["", "."], ids=["absolute", "relative"])
async def test_an_optional_python_helper_is_loaded_when_it_comes(world, dot, file):
    name = f"word_{uuid.uuid4().hex}"  # Other tests' folders stay on sys.path.
    source = f"""
import sys, kward_host
sys.path.insert(0, "{world.root}/elsewhere")
try:
    from {dot}{name} import WORD
except ImportError:
    WORD = "none"
p = kward_host.Plugin()
{PYTHON_DENY % "WORD"}
"""
    move_link(world.plugin("guard.py", ""), world.write("elsewhere/guard.py", source))
    async with world.session(watch=True) as session:
        assert await message(session) == "none"
        world.write(f"elsewhere/{file % name}", 'WORD = "new"')
        assert await message(session) == "new"

"""Which changes on disk cause a reload, and which are a plugin's own doing."""

import os

import pytest

from support.world import SHELL, shell, until


def ruby(word, before=""):
    return f'{before}\nKward.plugin {{ |p| p.hook("{SHELL}") {{ |_, ctx| ctx.deny("<#{{{word}}}>") }} }}'


def python(word, before=""):
    head = "import glob, os, sys, pathlib, kward_host\np = kward_host.Plugin()"
    return f'{head}\n{before}\np.hook("{SHELL}")(lambda _, ctx: ctx.deny("<" + str({word}) + ">"))'


async def message(session):
    await session.catch_up()
    return (await shell(session)).message


@pytest.mark.parametrize("name", ["words.txt", "words", ".env", "deep/er/words.csv"])
async def test_everything_in_a_plugins_folder_counts(world, name):
    path = world.plugin(f"g/{name}", "old")
    world.plugin("g/plugin.rb", ruby("word", f"word = `cat {path}`"))
    async with world.session(watch=True) as session:
        for word in ("new", "newer"):
            path.write_text(word)
            assert await message(session) == f"<{word}>"
    assert f"changed {path}" in world.reported


async def test_what_editors_keep_beside_a_file_does_not_count(world):
    world.plugin("g/plugin.rb", ruby(1, "Dir.children(__dir__)"))
    async with world.session(watch=True) as session:
        for name in (".plugin.rb.swp", "plugin.rb~", "#plugin.rb#", ".#plugin.rb", ".DS_Store", "4913"):
            world.plugin(f"g/{name}", "x")
        await message(session)
    assert not world.diagnostics


LOOKS = {
    "File.exist?": ("g.rb", ruby("seen", 'seen = File.exist?("lists/a/b.txt")')),
    "Pathname#file?": ("g.rb", ruby("seen", 'seen = Pathname("lists/a/b.txt").file?')),
    "Dir[]": ("g.rb", ruby("seen", 'seen = Dir["lists/*/*.txt"].any?')),
    "Dir.glob with base": ("g.rb", ruby("seen", 'seen = Dir.glob("**/*.txt", base: "lists").any?')),
    "Dir.glob from here": ("g.rb", ruby("seen", 'seen = Dir.glob("**/*.txt").any?')),
    "Dir.children": ("g.rb", ruby("seen", 'seen = (Dir.children("lists/a").any? rescue false)')),
    "glob.glob": ("g.py", python("seen", 'seen = bool(glob.glob("lists/*/*.txt"))')),
    "Path.rglob": ("g.py", python("seen", 'seen = any(pathlib.Path("lists").rglob("*.txt"))')),
    "os.walk": ("g.py", python("seen", 'seen = any(files for _, _, files in os.walk("lists"))')),
}


@pytest.mark.parametrize("folder_is_there", [True, False], ids=["in a folder", "with its folder"])
@pytest.mark.parametrize("way", LOOKS)
async def test_what_a_load_lists_or_tests_for_counts_by_being_there(world, way, folder_is_there):
    world.plugin(*LOOKS[way])
    if folder_is_there:
        (world.work / "lists/a").mkdir(parents=True)
    async with world.session(watch=True) as session:
        assert (await message(session)).lower() == "<false>"
        path = world.write(world.work / "lists/a/b.txt", "")
        assert (await message(session)).lower() == "<true>" and "added " in world.reported
        path.write_text("Its content is nothing to the plugin.")
        await message(session)
        assert world.reported.count("Reloaded") == 1
        path.unlink()
        assert (await message(session)).lower() == "<false>"


LATER = {
    "require": ("g.rb", ruby('require File.expand_path("word"); WORD')),
    "autoload": ("g.rb", ruby("WORD", 'Object.autoload :WORD, File.expand_path("word.rb")')),
    "import": ("g.py", python('__import__("word").WORD', "sys.path.append(os.getcwd())")),
}


@pytest.mark.parametrize("way", LATER)
async def test_what_a_hook_requires_later_counts(world, monkeypatch, way):
    monkeypatch.setattr("sys.path", list(os.sys.path))
    helper = world.write(world.work / f"word{world.plugin(*LATER[way]).suffix}", 'WORD = "old"')
    async with world.session(watch=True) as session:
        assert await message(session) == "<old>"
        helper.write_text('WORD = "new"')
        assert await message(session) == "<new>"
    assert f"changed {helper}" in world.reported


async def test_a_reload_names_a_helper_that_has_come(world):
    world.plugin("g/plugin.rb", ruby(1, 'Dir["#{__dir__}/rules/*.rb"].each { require _1 }'))
    async with world.session():
        helper = world.plugin("g/rules/b.rb", "")
        assert (await world.host.reload()).changed_helpers == [str(helper)]


OWN_WRITES = {
    "a log": ("g/plugin.rb", ruby('File.write("#{__dir__}/log.json", rand, mode: "a"); 1')),
    "new names": ("g/plugin.rb", ruby('File.write("#{__dir__}/#{rand}", ""); 1', "Dir.children(__dir__)")),
    "a counter": ("g/plugin.rb", ruby('File.write("#{__dir__}/n", n += 1); 1', 'n = File.read("#{__dir__}/n").to_i')),
    "a folder": ("g/plugin.rb", ruby(1, 'FileUtils.mkdir_p("#{__dir__}/cache")')),
    "in Python": ("g/plugin.py", python('pathlib.Path(__file__).with_name("n").write_bytes(os.urandom(1))')),
}


@pytest.mark.parametrize("way", OWN_WRITES)
async def test_a_plugin_that_writes_in_its_own_folder_causes_no_reload(world, way):
    world.plugin("g/n", "0")
    world.plugin(*OWN_WRITES[way])
    async with world.session(watch=True) as session:
        assert [await message(session) for _ in range(4)] == ["<1>"] * 4
    assert not world.diagnostics


async def test_a_person_may_edit_what_a_plugin_reads_and_writes(world):
    words = world.plugin("g/words", "old")
    world.plugin("g/plugin.rb", ruby("word", 'File.write("#{__dir__}/words", word = File.read("#{__dir__}/words"))'))
    async with world.session(watch=True) as session:
        written = words.stat().st_ctime
        await until(lambda: world.write("clock", "").stat().st_ctime > written + 0.5)
        words.write_text("new")
        assert await message(session) == "<new>"


@pytest.mark.parametrize("name", ["log", "$$"], ids=["one file", "new names"])
async def test_what_a_hooks_child_writes_causes_no_loop(world, name):
    world.plugin("g/plugin.rb", ruby(f'system("echo $$ >> #{{__dir__}}/{name}")'))
    async with world.session(watch=True) as session:
        for _ in range(10):
            assert await message(session) == "<true>"
    assert world.reported.count("Reloaded") <= 3

import json
import shutil
from contextlib import asynccontextmanager

import pytest
import watchfiles

from support.world import SHELL, shell, until


def guard(word):
    return f'Kward.plugin {{ |p| p.hook("{SHELL}") {{ |_, ctx| ctx.deny({word}) }} }}'


class Watching:
    def __init__(self, world, session):
        self.world, self.session, self.seen = world, session, 0

    async def next_report(self):
        await until(lambda: len(self.world.diagnostics) > self.seen)
        self.seen += 1
        return str(self.world.diagnostics[self.seen - 1])

    async def reloads_to(self, message):
        assert (await self.next_report()).startswith("Reloaded: ")
        assert (await shell(self.session)).message == message


@pytest.fixture
def watch(world):
    @asynccontextmanager
    async def opened():
        async with world.session(watch=True) as session:
            yield (watching := Watching(world, session))
        assert len(world.diagnostics) == watching.seen, world.reported

    return opened


async def test_every_save_by_rename_counts_and_a_broken_one_keeps_the_guard(world, watch):
    path = world.plugin("a.rb", guard(0))
    async with watch() as watching:
        for word in (1, 2):
            world.plugin(".a.rb.tmp", guard(word)).replace(path)
            await watching.reloads_to(str(word))
        for broken in ("", "Kward.plugin do"):
            path.write_text(broken)
            assert "reload is refused" in await watching.next_report()
            assert (await shell(watching.session)).message == "2"
        path.write_text(guard(3))
        await watching.reloads_to("3")


async def test_a_folder_may_come_later_and_be_replaced(world, watch):
    async with watch() as watching:
        world.plugin("a.rb", guard(1))
        await watching.reloads_to("1")
        world.write("next/b.rb", guard(2))
        shutil.rmtree(world.plugins)
        (world.root / "next").rename(world.plugins)
        await watching.reloads_to("2")
        world.plugin("b.rb", guard(3))
        await watching.reloads_to("3")


async def test_a_links_target_and_what_it_requires_are_watched(world, watch):
    target = world.write("elsewhere/a.rb", 'require_relative "word"\n' + guard("WORD"))
    word = world.write("elsewhere/word.rb", "WORD = 1")
    world.plugins.mkdir(parents=True)
    (world.plugins / "a.rb").symlink_to(target)
    async with watch() as watching:
        word.write_text("WORD = 2")
        await watching.reloads_to("2")
        target.write_text(guard(3))
        await watching.reloads_to("3")
        (world.plugins / ".new").symlink_to(world.write("other.rb", guard(4)))
        (world.plugins / ".new").replace(world.plugins / "a.rb")
        await watching.reloads_to("4")


async def test_noise_causes_no_reload_and_a_burst_causes_one(world, watch):
    source = """
        File.write("loads", "x", mode: "a")
        File.write(File.join(__dir__, "cache.json"), rand)
        WORD = YAML.load_file(File.join(__dir__, "rules.yml"))
    """
    path = world.plugin("f/plugin.rb", source + guard("WORD"))
    rules = world.plugin("f/rules.yml", "0")
    async with watch() as watching:
        for word in (1, 2):
            for name in ("f/.plugin.rb.swp", "f/plugin.rb~", "4913", "f/own.log"):
                world.plugin(name, str(word))
            path.write_bytes(path.read_bytes())
            await shell(watching.session)
            for step in range(5):
                rules.write_text(f"{word}{step}")
            await watching.reloads_to(f"{word}4")
    assert (world.work / "loads").read_text() == "xxx"


async def test_config_workspace_hooks_and_trust_are_watched(world, watch):
    def hooks(word):
        return {SHELL: f"""echo '{{"decision": "deny", "message": "{word}"}}'"""}

    async with watch() as watching:
        world.config(hooks=hooks("config"))
        await watching.reloads_to("config")
        world.config()
        await watching.reloads_to(None)
        world.write(world.work / ".kward/hooks.json", json.dumps({"hooks": hooks("workspace")}))
        assert "is not trusted" in await watching.next_report()
        await watching.reloads_to(None)
        world.cli("hooks", "trust")
        await watching.reloads_to("workspace")


async def test_with_no_file_events_it_polls(world, watch, monkeypatch):
    def exhausted(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", exhausted)
    path = world.plugin("a.rb", guard(1))
    async with watch() as watching:
        assert "polled" in await watching.next_report()
        path.write_text(guard(2))
        await watching.reloads_to("2")


@pytest.mark.parametrize("name", ["vendor", "node_modules"])
async def test_a_new_plugin_is_seen_in_a_folder_whose_other_files_are_not_watched(world, name):
    async with world.session(watch=True) as session:
        world.plugin(f"{name}/library.rb", "")
        await session.catch_up()
        assert world.reported == ""
        world.plugin(f"{name}/plugin.rb", f'Kward.plugin {{ |p| p.hook("{SHELL}") {{ :deny }} }}')
        await session.catch_up()
        assert not (await shell(session)).allowed

"""Modules that Python plugins import through `sys.path`."""

import sys

import pytest

from support.world import SHELL, shell, until


@pytest.fixture(autouse=True)
def _own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def guard(world, name, folder, how="insert(0, "):
    body = f"""
        import sys
        {str(folder)!r} in sys.path or sys.path.{how}{str(folder)!r})
        import listed_words
        p.hook("{SHELL}", id="{name}")(lambda e: "deny" if e["command"] == listed_words.WORD else None)
    """
    world.python(body, f"{name}/plugin.py")


@pytest.mark.parametrize("how", ["insert(0, ", "append("])
async def test_each_plugin_gets_its_own_module_of_one_name_also_after_a_reload(world, how):
    for name in "ab":
        guard(world, name, world.plugin(f"{name}/listed_words.py", f"WORD = {name!r}").parent, how)
    async with world.session() as session:
        for _ in range(2):
            assert [(await shell(session, name)).trace[-1].id for name in "ab"] == ["a", "b"]
            assert not await shell(session, "b")
            await world.host.reload()


async def test_one_outside_the_plugin_folder_is_watched_and_imported_afresh(world):
    guard(world, "a", world.write("lib/listed_words.py", "WORD = 'old'").parent)
    async with world.session(watch=True) as session:
        world.write("lib/listed_words.py", "WORD = 'new'")
        await until(lambda: "Reloaded" in world.reported)
        assert not await shell(session, "new")

"""A spare Ruby must be just what a Ruby started at the reload would be."""

import os
import signal
from functools import partial

import pytest

from kward_host import Host, HostError
from kward_host.generations import keeper as editing
from kward_host.generations.sources import UNATTENDED
from support.world import alive, children, until

ABOUT = """
    $loads = ($loads || 0) + 1
    p.command("pid") { Process.pid }
    p.command("about") { [$loads, Dir.pwd, ENV["STAGE"]].join(" ") }
"""


async def answer(session, command):
    return (await session.run_command(command)).message


async def spare_of(session, others):
    serving = int(await answer(session, "pid"))
    await until(lambda: len(children() - others) == 2)
    [spare] = children() - others - {serving}
    return spare


async def test_a_reload_takes_the_spare_which_is_clean_and_in_the_folder_of_now(world, monkeypatch):
    world.ruby(ABOUT)
    others = children()
    async with world.session(watch=True) as session:
        for folder in (world.home, world.root):
            spare = await spare_of(session, others)
            monkeypatch.chdir(folder)
            await world.host.reload()
            assert (int(await answer(session, "pid")), await answer(session, "about")) == (spare, f"1 {folder} ")
    assert children() == others


@pytest.mark.parametrize("change", ["variable", "version file", "umask", "death", "stop"])
async def test_a_spare_that_is_not_as_a_new_one_would_be_is_not_used(world, monkeypatch, request, change):
    world.ruby(ABOUT)
    others = children()
    async with world.session(watch=True) as session:
        spare = await spare_of(session, others)
        if change == "variable":
            monkeypatch.setenv("STAGE", "prod")
        elif change == "version file":
            world.write(world.home / ".tool-versions", "")
        elif change == "umask":
            request.addfinalizer(partial(os.umask, os.umask(0o027)))
        else:
            os.kill(spare, signal.SIGKILL if change == "death" else signal.SIGSTOP)
        await world.host.reload()
        assert int(await answer(session, "pid")) != spare and not alive(spare)
        assert (await answer(session, "about")).endswith("prod") == (change == "variable")
    assert not world.diagnostics


async def test_a_gem_that_was_installed_while_the_spare_waited_is_found(world, monkeypatch, ruby):
    monkeypatch.setenv("GEM_HOME", str(world.root / "gems"))
    looked = world.write("looked.rb", f'Gem::Specification.stubs; File.write("{world.root}/started-#{{$$}}", "")')
    monkeypatch.setenv("KWARD_HOST_RUBY", str(world.write("ruby", f'#!/bin/sh\nexec "{ruby}" -r"{looked}" "$@"')))
    world.ruby(ABOUT)
    others = children()
    async with world.session(watch=True) as session:
        spare = await spare_of(session, others)
        await until((world.root / f"started-{spare}").exists)
        spec = 'Gem::Specification.new { |s| s.name = "late"; s.version = "1"; s.summary = "x"; s.authors = ["x"] }'
        world.write("gems/specifications/late-1.gemspec", f"# -*- encoding: utf-8 -*-\n# stub: late 1 ruby lib\n{spec}")
        world.write("gems/gems/late-1/lib/late.rb", "LATE = 'found'")
        world.ruby(f'require "late"; p.command("late") {{ LATE }}\n{ABOUT}')
        await world.host.reload()
        assert (int(await answer(session, "pid")), await answer(session, "late")) == (spare, "found")


async def test_a_refused_reload_leaves_a_spare_for_the_mended_file(world):
    path = world.ruby(ABOUT)
    others = children()
    async with world.session(watch=True) as session:
        path.write_text("Kward.plugin do")
        with pytest.raises(HostError):
            await world.host.reload()
        assert len(children() - others) == 2 and await answer(session, "about")


@pytest.mark.parametrize("options", [{}, {"watch": True, "mode": UNATTENDED}], ids=["not watching", "warm host"])
async def test_there_is_none_where_nobody_edits(world, options):
    world.ruby(ABOUT)
    others = children()
    async with Host(**options) as host:
        await host.reload()
        assert children() - others == {int(await answer(host.session(), "pid"))}


async def test_it_ends_when_the_editing_does_and_a_save_still_counts(world, monkeypatch):
    monkeypatch.setattr(editing, "EDITING_SECONDS", 0.1)
    world.ruby(ABOUT)
    others = children()
    async with world.session(watch=True) as session:
        serving = int(await answer(session, "pid"))
        await until(lambda: children() - others == {serving})
        world.ruby('p.command("about") { "saved" }')
        await until(lambda: "Reloaded" in world.reported)
        assert await answer(session, "about") == "saved"

"""Plugins written for Kward's Ruby, where the one on PATH is older."""

import os
import sys

import pytest

from support.rubies import OLD_VERSION, old_prefix
from support.world import SHELL

WITH_IT = f'p.hook("{SHELL}") {{ |e, ctx| ctx.deny(RUBY_VERSION) if %w[publish].any? {{ e[:command].include?(it) }} }}'
WITH_DATA = f'rule = Data.define(:word).new("publish")\np.hook("{SHELL}") {{ |_, ctx| ctx.deny(RUBY_VERSION) }}'


@pytest.fixture(scope="session")
def old_ruby():
    return old_prefix()


@pytest.fixture(autouse=True)
def from_path(old_ruby, world, monkeypatch):
    """The older Ruby is first on PATH, and the user has installed the gem `old_only` for it."""
    gems = world.home / ".gem/ruby/3.1.0"
    world.write(gems / "specifications/old_only-1.gemspec", 'Gem::Specification.new("old_only", "1")')
    world.write(gems / "gems/old_only-1/lib/old_only.rb", "")
    monkeypatch.setenv("PATH", f"{old_ruby}/bin:{os.environ['PATH']}")
    monkeypatch.delenv("KWARD_HOST_RUBY")
    monkeypatch.delenv("KWARD_HOST_CODEC", raising=False)
    monkeypatch.setitem(sys.modules, "rattler", None)  # Nothing is installed unless a test has put it there.


def is_new(version):
    return tuple(map(int, version.split(".")[:2])) >= (3, 4)


@pytest.mark.parametrize("body", [WITH_IT, WITH_DATA], ids=["it", "Data"])
async def test_plugins_run_on_the_managed_ruby(world, managed, body):
    world.ruby(body)
    assert is_new((await world.emit(command="npm publish")).message) and not world.diagnostics


@pytest.mark.parametrize(
    "body", ['require "old_only"', f'p.hook("{SHELL}") {{ require "old_only" }}'], ids=["load", "hook"]
)
async def test_a_gem_that_only_the_older_ruby_has_names_the_setting(world, managed, old_ruby, body):
    world.ruby(body)
    outcome = await world.emit(command="ls")
    assert not outcome.allowed
    assert f"{old_ruby}/bin/ruby, name it in kward_host.ruby" in outcome.message + world.reported


async def test_a_ruby_that_the_user_named_is_kept_with_its_gems(world, managed):
    world.ruby(f'require "old_only"\np.hook("{SHELL}") {{ |_, ctx| ctx.deny(RUBY_VERSION) }}')
    world.config(kward_host={"ruby": "ruby"})
    assert (await world.emit(command="ls")).message == OLD_VERSION and not world.diagnostics


async def test_with_no_managed_ruby_to_be_had_the_older_one_serves_with_a_warning(world):
    world.ruby(f'p.hook("{SHELL}") {{ |_, ctx| ctx.deny(RUBY_VERSION) }}')
    assert (await world.emit(command="ls")).message == OLD_VERSION
    [warning] = world.diagnostics
    assert warning.level == "warning"
    assert all(text in warning.message for text in ("Ruby 3.4", "kward_host.ruby", "[ruby]"))


@pytest.mark.parametrize("body", [WITH_IT, WITH_DATA], ids=["it", "Data"])
async def test_a_guard_that_the_older_ruby_cannot_run_denies(world, body):
    world.ruby(body)
    assert not (await world.emit(command="npm publish")).allowed


async def test_a_download_that_failed_is_not_tried_at_every_start(world, monkeypatch):
    monkeypatch.delitem(sys.modules, "rattler")
    world.write("broken/rattler.py", f'open("{world.root}/tries", "a").write("x"); raise OSError("no network")')
    monkeypatch.setenv("PYTHONPATH", str(world.root / "broken"))
    world.ruby(f'p.hook("{SHELL}") {{ |_, ctx| ctx.deny(RUBY_VERSION) }}')
    assert [(await world.emit(command="ls")).message for _ in range(2)] == [OLD_VERSION] * 2
    assert (world.root / "tries").read_text() == "x" and "no network" in world.reported


async def test_the_setting_takes_managed(world, managed):
    world.ruby(f'p.hook("{SHELL}") {{ |_, ctx| ctx.deny(RUBY_VERSION) }}')
    world.config(kward_host={"ruby": "managed"})
    assert is_new((await world.emit(command="ls")).message) and not world.diagnostics

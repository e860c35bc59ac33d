import os
import shutil
import sys

import pytest

from kward_host import HostError
from support.world import SHELL


@pytest.fixture(autouse=True)
def plugin(world):
    world.ruby(f'p.hook("{SHELL}") {{ |event, ctx| ctx.deny(eval(event[:command] || "1")) }}')


@pytest.fixture
def wrapper(world, ruby):
    def write(path, before=""):
        """It notes the last Ruby that ran the shim, and where that was started."""
        note = f'[ "$1" = -v ] || printf "%s|%s" "{path}" "$PWD" > "{world.root}/started"'
        version = '[ "$1" = -v ] && echo "ruby ${VERSION:-3.4.0}" && exit'
        return world.write(path, f'#!/bin/sh\n{before}\n{version}\n{note}\nexec "{ruby}" "$@"')

    return write


@pytest.fixture
def bare_path(world, monkeypatch):
    monkeypatch.delenv("KWARD_HOST_RUBY")
    monkeypatch.setenv("PATH", f".:{world.root}/bin")


async def value_of(world, code):
    return (await world.emit(command=code)).message


async def chosen(world):
    await world.emit()
    return (world.root / "started").read_text().partition("|")[0]


async def test_ruby_is_chosen_from_config_then_variable_then_path_then_cache(world, wrapper, bare_path, monkeypatch):
    wrapper("my work/ruby")
    world.write("cache/kward-host/ruby/.installed", "")
    for path, choose in (
        ("cache/kward-host/ruby/bin/ruby", str),
        ("bin/ruby", str),
        ("named", lambda path: monkeypatch.setenv("KWARD_HOST_RUBY", path)),
        ("configured", lambda path: world.config(kward_host={"ruby": path})),
    ):
        choose(str(wrapper(path)))
        assert await chosen(world) == path


async def test_a_version_manager_is_asked_from_home_and_may_talk(world, wrapper, monkeypatch):
    monkeypatch.setenv("KWARD_HOST_RUBY", str(wrapper("manager", "echo Using ruby 3")))
    assert await value_of(world, "Dir.pwd") == str(world.work)
    assert (world.root / "started").read_text() == f"manager|{world.home}"


async def test_programs_that_a_plugin_runs_get_no_variable_of_a_version_manager(world, wrapper, monkeypatch):
    monkeypatch.setenv("KWARD_HOST_RUBY", str(wrapper("manager", 'export RBENV_VERSION=global PATH="/global:$PATH"')))
    assert await value_of(world, '`printf %s "$RBENV_VERSION$PATH"`') == os.environ["PATH"]


async def test_a_ruby_on_path_that_does_not_work_gives_way_to_the_next(world, wrapper, bare_path, monkeypatch):
    wrapper("shims/ruby", "echo no version is set; exit 126")
    wrapper("bin/ruby")
    monkeypatch.setenv("PATH", f"{world.root}/shims:{world.root}/bin")
    assert await chosen(world) == "bin/ruby"


async def test_a_wrapper_that_fails_is_quoted(world, wrapper, bare_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)
    wrapper("bin/ruby", "echo no version is set; exit 126")
    with pytest.raises(HostError, match=r"(?s)bin/ruby \(from PATH\).*no version is set.*KWARD_HOST_RUBY"):
        await world.emit()


async def test_an_old_ruby_is_named_and_on_path_gives_way(world, wrapper, bare_path, monkeypatch):
    old = world.write("old.rb", 'Object.send(:remove_const, :RUBY_VERSION); RUBY_VERSION = "2.6.10"')
    wrapper("bin/ruby", f"export RUBYOPT=-r{old} VERSION=2.6.10")
    wrapper("cache/kward-host/ruby/bin/ruby")
    world.write("cache/kward-host/ruby/.installed", "")
    assert (await chosen(world)).startswith("cache")
    monkeypatch.setenv("KWARD_HOST_RUBY", "ruby")
    with pytest.raises(HostError, match=r"bin/ruby .*3\.1 or later, and this is Ruby 2\.6\.10"):
        await world.emit()


async def test_with_no_ruby_only_ruby_plugins_stop_the_host(world, bare_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)
    with pytest.raises(HostError, match=r"(?s)no ruby is on PATH.*extra \[ruby\]"):
        await world.emit()
    shutil.rmtree(world.plugins)
    assert await world.emit()


async def test_a_projects_settings_spare_the_shim_and_reach_its_children(world, monkeypatch):
    gemfile = world.write(world.work / "Gemfile", 'gem "no_such_gem"')
    for name, value in {"RUBYOPT": "-rbundler/setup", "BUNDLE_GEMFILE": str(gemfile), "LC_ALL": "C"}.items():
        monkeypatch.setenv(name, value)
    assert await value_of(world, '`printf "é$RUBYOPT"`.upcase') == "É-RBUNDLER/SETUP"


async def test_a_gemfile_gives_plugins_their_gems(world, monkeypatch):
    spec = 'Gem::Specification.new("mine", "1") { |s| s.summary = "s"; s.authors = ["a"] }'
    world.write(world.kward / "mine/mine.gemspec", spec)
    world.write(world.kward / "mine/lib/mine.rb", 'MINE = "bundled"')
    world.write(world.kward / "Gemfile", 'gem "mine", path: "mine"')
    world.config(kward_host={"gemfile": "Gemfile"})
    monkeypatch.delenv("KWARD_HOST_CODEC", raising=False)
    assert await value_of(world, 'require "mine"; "#{MINE} #{Logger}"') == "bundled Logger"
    world.write(world.kward / "Gemfile", 'gem "no_such_gem"')
    with pytest.raises(HostError, match=r"(?s)no_such_gem.*bundle install"):
        await world.emit()


@pytest.mark.parametrize(
    "code",
    [
        'URI("http://a/").host == "a"',
        "TCPSocket < BasicSocket && Socket::AF_INET > 0 && StringIO.new.eof? && Zlib.crc32 == 0",
        'require "socket"; require "openssl"; UNIXSocket < BasicSocket && OpenSSL::Digest < Digest::Class',
        '{ "a" => 1 }.to_yaml == "---\\na: 1\\n"',
        "Net::HTTP::Get && Digest::MD5 && [].to_set.empty?",
    ],
)
async def test_the_libraries_that_kward_has_loaded_are_there(world, code):
    assert await value_of(world, code) == "true"


async def test_the_shim_runs_without_rubygems(world, ruby, monkeypatch):
    monkeypatch.setenv("KWARD_HOST_RUBY", str(world.write("bare", f'#!/bin/sh\nexec "{ruby}" --disable-gems "$@"')))
    monkeypatch.delenv("KWARD_HOST_CODEC", raising=False)
    assert await value_of(world, '[defined?(Gem), Logger, Base64].join(" ")') == " Logger Base64"
    assert "without RubyGems" in await value_of(world, 'require "absent_thing"')


@pytest.mark.parametrize("code", ['require "absent_thing"', 'gem "absent_thing"'])
async def test_a_gem_that_the_bundle_lacks_is_named_with_the_right_gemfile(world, monkeypatch, code):
    gemfile = world.write(world.kward / "Gemfile", "")
    world.write(world.work / "Gemfile", "")
    world.config(kward_host={"gemfile": "Gemfile"})
    monkeypatch.delenv("KWARD_HOST_CODEC", raising=False)
    assert f"add the gem absent_thing to {gemfile}" in await value_of(world, code)

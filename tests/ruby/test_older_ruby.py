"""Plugins written for Kward's Ruby, where the one on PATH is older."""

import json
import os
import subprocess
import sys

import pytest

from kward_host.ruby.interpreter import SHIM
from support.rubies import OLD_VERSION, old_prefix
from support.world import SHELL, shell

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
async def test_a_plugin_that_needs_a_newer_ruby_runs_on_the_managed_one(world, managed, body):
    path = world.ruby(body)
    assert is_new((await world.emit(command="npm publish")).message)
    [notice] = world.diagnostics
    assert (notice.level, notice.path, notice.line) == ("notice", str(path), 2)
    assert "Ruby 3.4" in notice.message and OLD_VERSION in notice.message


async def test_the_other_plugins_keep_their_ruby_and_its_gems(world, managed):
    world.ruby(f'p.hook("{SHELL}", order: 1) {{ |_, ctx| require "old_only"; ctx.warn(RUBY_VERSION) }}', "a.rb")
    world.ruby(f"p.on_start {{ p.host.background {{ }} }}\n{WITH_IT}", "b.rb", id="b")
    outcome = await world.emit(command="npm publish")
    assert outcome.warnings == [OLD_VERSION] and is_new(outcome.message)
    assert [each.level for each in world.diagnostics] == ["notice"]


async def test_the_second_shim_comes_back_after_a_crash(world, managed):
    world.ruby('p.command("old") { RUBY_VERSION }', "a.rb")
    world.ruby(f'p.on_start {{ $up = true }}\np.hook("x") {{ exit!(1) if $up }}\n{WITH_IT}', "b.rb", id="b")
    async with world.session() as session:
        for _ in range(2):
            assert "died" in (await session.emit("x")).warnings[0]
        assert is_new((await shell(session, "publish")).message)
        assert (await session.run_command("old")).message == OLD_VERSION


@pytest.mark.parametrize(("setup", "state"), [("$seen ||= []", "$seen"), ('require_relative "lib/state"', "SEEN")])
async def test_plugins_that_share_state_move_together(world, managed, setup, state):
    world.plugin("lib/state.rb", "SEEN = []")
    world.ruby(f'{setup}\np.hook("{SHELL}", order: 1) {{ {state} << "noted"; nil }}', "a.rb")
    world.ruby(f'{setup}\np.hook("{SHELL}") {{ |_, ctx| ctx.deny({state}.map {{ it.upcase }}.join) }}', "b.rb")
    assert (await world.emit(command="ls")).message == "NOTED"


async def test_a_file_that_is_required_by_a_computed_name_counts_too(world, managed):
    world.plugin("a/rules/one.rb", "def one = [RUBY_VERSION].map { it }.first")
    body = f'Dir["#{{__dir__}}/rules/*.rb"].each {{ require _1 }}\np.hook("{SHELL}") {{ |_, ctx| ctx.deny(one) }}'
    world.ruby(body, "a/plugin.rb", id="a")
    outcome = await world.emit(command="ls")
    assert is_new(outcome.message) and len(outcome.trace) == 1


async def test_a_failure_that_no_table_knows_is_tried_on_an_installed_managed_ruby(world, managed):
    world.ruby(f'[1].fetch_values(0)\np.hook("{SHELL}") {{ |_, ctx| ctx.deny(RUBY_VERSION) }}')
    assert is_new((await world.emit(command="ls")).message) and "fetch_values" in world.reported


async def test_a_plain_mistake_is_reported_once_and_blames_no_version(world, managed):
    world.ruby("no_such_thing")
    await world.emit()
    [error] = world.diagnostics
    assert error.level == "error" and "no_such_thing" in error.message and "3.4" not in error.message


@pytest.mark.parametrize("body", [WITH_DATA, 'raise "needs Ruby >= 3.4" if RUBY_VERSION < "3.4"'], ids=["Data", "own"])
async def test_with_none_to_be_had_the_error_names_the_version_and_the_fix(world, body):
    world.ruby(body)
    await world.emit()
    [error] = world.diagnostics
    assert error.level == "error" and all(text in error.message for text in ("Ruby 3.4", "kward_host.ruby", "[ruby]"))


async def test_with_none_to_be_had_a_plugin_that_loads_keeps_running(world):
    world.ruby(f'p.command("seldom") {{ [1].map {{ it }} }}\np.hook("{SHELL}") {{ :deny }}')
    assert not (await world.emit(command="ls")).allowed
    assert [each.level for each in world.diagnostics] == ["warning"] and "Ruby 3.4" in world.reported


async def test_a_plugin_whose_gems_only_the_old_ruby_has_stays_there(world, managed):
    world.ruby(f'require "old_only"\np.command("seldom") {{ [1].map {{ it }} }}\np.hook("{SHELL}") {{ :deny }}')
    assert not (await world.emit(command="ls")).allowed
    assert "Ruby 3.4" in world.reported and "install --user-install old_only" in world.reported


def test_a_ruby_that_the_user_named_is_kept_and_check_and_doctor_say_what_it_lacks(world, managed):
    path = world.ruby(WITH_IT)
    world.config(kward_host={"ruby": "ruby"})
    for done in (world.cli("check", path), world.cli("hooks", "doctor")):
        assert done.returncode == 1 and 'Set kward_host.ruby to a Ruby 3.4 or later, or to "managed"' in done.stdout


async def test_the_setting_takes_managed(world, managed):
    world.ruby(f'p.hook("{SHELL}") {{ |_, ctx| ctx.deny(RUBY_VERSION) }}')
    world.config(kward_host={"ruby": "managed"})
    assert is_new((await world.emit(command="ls")).message) and not world.diagnostics


SOURCES = {
    "[1].each { p it }": "it",
    "-> { it.size }": "it",
    'x = "#{[1].map do it end}"': "it",
    "\ufeff# é\r\n[1].each { it }\r\n": "it",
    "class A < ::Data.define(:a); end": "Data.define",
    "def a(*) = b(*)": "forwarding * or ** without a name",
    "def a(**) = b(1, **)": "forwarding * or ** without a name",
    "Queue.new.pop(timeout: 1)": "pop timeout:",
    "Regexp.timeout = 1": "Regexp.timeout=",
    "SecureRandom.uuid_v7": "SecureRandom.uuid_v7",
    "text&.byteindex('a')": "byteindex",
    "A = Struct.new(:a)\nA.new(a: 1)": "keywords for a Struct without keyword_init",
    "A = Struct.new(:a) { def b = a }\ndef c(a) = A.new(a:)": "keywords for a Struct without keyword_init",
    "A = Struct.new(:a, keyword_init: true)\nA.new(a: 1)": None,
    "A = Struct.new(:a, :b)\nA.new(1, b: 2)": None,
    "[1].each { |it| it }": None,
    "it = 1; [1].each { it }": None,
    "def it = 1\n[1].each { it }": None,
    'describe("a") { it("b") { } }': None,
    '# [1].each { it }\n"Data.define { it }"': None,
    "A = defined?(Data.define) ? Data.define(:a) : Struct.new(:a)": None,
    'A = RUBY_VERSION >= "3.2" ? Data.define(:a) : Struct.new(:a)': None,
    "Regexp.timeout = 1 if Regexp.respond_to?(:timeout=)": None,
    "module Data; def self.define = 1; end\nData.define": None,
    "def overlap?(other) = true\nself.overlap?(1)": None,
    "A::B = 1; a.b ||= 2; c(*d, &e); f.g(**h); def self.i = 1; j.(); k = {}; l.m({}); yield_self { _1 }": None,
    "puts(": None,
    "": None,
}


def test_the_survey_finds_newer_ruby_and_nothing_else(world):
    paths = [str(world.write(f"{number}.rb", source.encode())) for number, source in enumerate(SOURCES)]
    script = 'puts JSON.generate(ARGV.map { KwardHost::Survey.of([_1]).dig("need", "what") })'
    libraries = ["-rjson", f"-r{SHIM}/bridge/values", f"-r{SHIM}/bridge/survey"]
    found = json.loads(subprocess.check_output(["ruby", *libraries, "-e", script, *paths]))
    assert dict(zip(SOURCES, found, strict=True)) == SOURCES

import re
import subprocess

import pytest

from kward_host import BlockingSession, testing
from kward_host.frontends.cli.support.suites import find_suites
from kward_host.ruby.interpreter import SHIM
from support.world import PROJECT, SHELL

GUARD = f"""
    class Scorer; def self.high? = false; end
    Kward.plugin {{ |p| p.hook("{SHELL}") {{ :deny if Scorer.high? }} }}
"""
MINITEST = 'require "kward/testing"\nclass T < Minitest::Test\n  def test_it\n    {}\n  end\nend\n'


def test_the_ruby_kit_passes_its_own_tests(world):
    done = world.cli("test", PROJECT / "tests/testing/ruby_kit")
    assert done.returncode == 0 and "minitest ran 11" in done.stdout and not done.stderr, done.stdout + done.stderr


def test_the_ruby_kit_has_what_the_python_kit_has(world, ruby):
    script = 'require "kward/testing"; puts Kward::Testing::LoadedPlugin.public_instance_methods'
    in_ruby = set(subprocess.check_output([ruby, "-I", SHIM / "lib", "-e", script], text=True).split())
    in_python = {name for name in (*dir(BlockingSession), *dir(testing.LoadedPlugin)) if not name.startswith("_")}
    assert in_python - in_ruby == {"frontend", "module"}


def test_rspec_runs_where_the_ruby_has_it_and_is_asked_for_elsewhere(world, ruby):
    world.plugin("a/plugin.rb", GUARD)
    world.plugin(
        "a/spec/guard_spec.rb",
        f"""
        require "kward/testing"
        RSpec.describe "the guard" do
          let(:plugin) {{ load_plugin(".") }}
          it("allows") {{ expect(plugin.emit("{SHELL}")).to be_allowed }}
          it "denies" do
            allow(plugin.constant(:Scorer)).to receive(:high?).and_return(true)
            expect(plugin.emit("{SHELL}")).not_to be_allowed
          end
        end
        """,
    )
    done = world.cli("test", world.plugins)
    if subprocess.run([ruby, "-rrspec/core", "-e", ""], capture_output=True).returncode == 0:
        assert done.returncode == 0 and "rspec ran 2" in done.stdout, done.stdout
    else:
        assert done.returncode == 1 and "needs the gem rspec" in done.stderr and "deps install" in done.stderr


@pytest.mark.parametrize(
    ("name", "source", "cause"),
    [
        ("a_test.rb", MINITEST.format("assert_equal 1, 2"), "Expected: 1"),
        ("a_test.rb", '\nrequire "absent_helper"', r"a_test\.rb:1: the test file did not load: .*absent_helper"),
        ("a_test.rb", MINITEST.format("exit!(0)"), r"ended early \(exit 0\)"),
        ("a_test.rb", "# Nothing yet.", "Found no test"),
        ("test_a.py", "import absent_helper", "absent_helper"),
        ("test_a.py", "import os\ndef test_it(): os._exit(0)", r"ended early \(exit 0\)"),
        ("checks.py", "def test_it(): pass", "Test files are named"),
    ],
)
def test_it_fails_and_names_the_cause(world, name, source, cause):
    world.write(world.work / name, source)
    done = world.cli("test")
    assert done.returncode == 1 and re.search(cause, done.stdout + done.stderr), done.stdout + done.stderr


def test_an_import_that_only_pytests_path_would_satisfy_fails_as_in_a_host(world):
    world.plugin("a/kwsibling.py", "")
    world.python("import kwsibling", "a/plugin.py")
    world.plugin("a/test_a.py", 'def test_it(load_plugin): load_plugin(".")')
    assert "`from . import kwsibling`" in world.cli("test", world.plugins).stdout


def test_a_filter_chooses_tests_in_each_framework(world):
    world.write(world.work / "a_test.rb", MINITEST.format("flunk") + "class T; def test_chosen = pass; end")
    world.write(world.work / "test_a.py", "def test_it(): assert False")
    done = world.cli("test", "-k", "chosen")
    assert done.returncode == 0 and "minitest ran 1" in done.stdout and "pytest ran 0" in done.stdout


def test_the_ruby_and_bundle_of_the_users_config_run_the_plugins_in_both_kits(world, ruby, monkeypatch):
    world.config(kward_host={"ruby": ruby, "gemfile": "Gemfile"})
    world.write(world.kward / "Gemfile", "")
    monkeypatch.setenv("KWARD_HOST_RUBY", "/absent")
    monkeypatch.delenv("KWARD_HOST_CODEC", raising=False)  # The bundle has no msgpack.
    world.plugin("a/plugin.rb", GUARD + "    Bundler::VERSION")
    world.plugin("a/a_test.rb", MINITEST.format('assert_equal 1, load_plugin(".").hooks.size'))
    world.plugin("a/test_a.py", 'def test_it(load_plugin): assert load_plugin(".").hooks')
    done = world.cli("test", world.plugins / "a")
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_plugin_and_framework_is_a_suite(world):
    for name in ("a/plugin.rb", "a/test/unit/x_test.rb", "a/test/test_helper.rb", "a/vendor/y_test.rb", "a/x_spec.rb"):
        world.plugin(name, "")
    world.plugin("a/y_spec.rb", 'require "minitest/autorun"')
    world.write("elsewhere/tests/test_b.py", "")
    (world.plugins / "b").symlink_to(world.root / "elsewhere")
    found = [(suite.folder.name, suite.framework, len(suite.files)) for suite in find_suites([world.plugins])]
    assert found == [("a", "minitest", 2), ("a", "rspec", 1), ("b", "pytest", 1)]


def test_a_guard_that_is_named_like_a_test_is_the_plugin_under_test(world):
    guard = world.ruby('p.hook("turn_end") {}', "openapi_spec.rb")
    test = world.plugin("test_openapi_spec.py", "")
    for named in (world.plugins, guard):
        assert [(suite.plugins, suite.files) for suite in find_suites([named])] == [([guard], [test])]


def test_a_plugin_that_is_one_file_has_the_tests_that_bear_its_name(world):
    mine = [world.plugin(name, "") for name in ("guard_test.rb", "test_guard.py")]
    world.plugin("other_test.rb", "")
    assert [file for suite in find_suites([world.plugin("guard.rb", "")]) for file in suite.files] == mine


def test_the_example_stack_passes_its_tests_in_both_languages(world, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-n0")  # It finds this project's own settings.
    done = world.cli("test", PROJECT / "plugins_example/risk")
    assert done.returncode == 0 and "minitest ran 5" in done.stdout and "pytest ran 5" in done.stdout, done.stdout


def test_each_load_in_the_ruby_kit_runs_the_plugins_helpers_afresh(world):
    world.plugin("g/words.rb", 'module Words\n  SEEN = []\nend\n$words << "drop"')
    plugin = """
        $words = []
        require_relative "words"
        Kward.plugin { |p| p.command("count") { "#{$words.size} #{(Words::SEEN << 1).size}" } }
    """
    world.plugin("g/plugin.rb", plugin)
    check = '3.times { assert_equal "1 1", load_plugin(".").run_command("count").message }'
    world.plugin("g/g_test.rb", MINITEST.format(check))
    done = world.cli("test", world.plugins / "g")
    assert done.returncode == 0 and "already initialized" not in done.stdout + done.stderr, done.stdout

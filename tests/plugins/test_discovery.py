"""Which files load, and what is said of plugin code that does not."""

import pytest

from kward_host.plugins.files.by_path import plugins_at
from kward_host.plugins.files.discovery import is_only_a_test
from support.world import SHELL, ran

RUBY = f'Kward.plugin {{ |p| p.hook("{SHELL}", id: "%s") {{ nil }} }}'


@pytest.mark.parametrize(
    "name", ["guard/guard.rb", "guard/lib/guard.rb", "repository/guard/plugin.rb", "guard/main.py"]
)
async def test_plugin_code_in_a_folder_with_no_entry_file_is_reported(world, name):
    path = world.plugin(name, RUBY % "g" if name.endswith(".rb") else "plugin = Plugin()")
    await world.emit()
    assert world.reported.startswith(f"{path}: this plugin is not loaded, because its folder has no entry file.")


async def test_helpers_tests_and_what_is_required_are_not(world):
    world.plugin("lib/words.rb", "# Kward.plugin uses these.\nWORDS = []")
    world.plugin("lib/guard_test.rb", 'require "minitest"\n' + RUBY % "test")
    world.plugin("parts/guard.rb", RUBY % "part")
    world.plugin("a.rb", 'require_relative "parts/guard"')
    assert ran(await world.emit()) == ["part"]
    assert not world.reported


async def test_a_plugins_own_folder_loads_without_its_helpers_and_tests(world):
    world.write("dev/plugin.rb", 'require_relative "more"\n' + RUBY % "entry")
    world.write("dev/more.rb", RUBY % "more")
    world.write("dev/other.rb", RUBY % "other")
    for name in ("helper.rb", "test_it.py", "spec/plugin.rb"):
        world.write(f"dev/{name}", "raise")
    async with world.session(plugin_dirs=[world.root / "dev"]) as session:
        assert [hook.id for hook in session.hooks] == ["entry", "more", "other"]
    assert not world.reported


@pytest.mark.parametrize(
    ("name", "source", "is_test"),
    [
        ("openapi_spec.rb", "Kward.plugin { }", False),
        ("test_guard.rb", "::Kward::plugin { }", False),
        ("guard_test.rb", "Kward\n  .plugin { }", False),
        ("require_test.py", "from kward_host import Plugin as P", False),
        ("spec/plugin.rb", "Kward.plugin { }", False),
        ("test_guard.py", "def test_it():\n    Plugin()", True),
        ("guard_spec.rb", "RSpec.describe('it') { Kward.plugin { } }", True),
        ("tests/fixture.rb", "Kward.plugin { }", True),
        ("test_helper.rb", "", True),
    ],
)
def test_a_name_alone_does_not_make_a_guard_a_test(world, name, source, is_test):
    assert is_only_a_test(world.write(name, source), world.root) is is_test


@pytest.mark.parametrize("other", ["a.rb", "plugin.rb"])
def test_a_named_folder_keeps_a_guard_that_is_named_like_a_test(world, other):
    guards = {world.write(f"dev/{name}", RUBY % "g") for name in (other, "openapi_spec.rb")}
    world.write("dev/a_spec.rb", "RSpec.describe('it') { Kward.plugin { } }")
    assert set(plugins_at(world.root / "dev")) == guards

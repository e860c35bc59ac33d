import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from kward_host.base.extras import install_command
from kward_host.plugins.dependencies.declared import dependency_list
from kward_host.ruby.interpreter import SHIM
from support.libraries import build_gems, build_wheels
from support.world import PROJECT, until

LIBRARIES = [
    ("kwscore", "1.0", {}),
    ("kwscore", "1.5", {}),
    ("kwscore", "2.0", {}),
    ("kwrules", "1.0", {"kwscore": ">=2"}),
]


@pytest.fixture(scope="module")
def registry(tmp_path_factory, ruby):
    folder = tmp_path_factory.mktemp("registry")
    build_gems(ruby, folder, LIBRARIES)
    build_wheels(folder, LIBRARIES)
    return folder


@pytest.fixture
def offline(world, registry, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("UV_OFFLINE", "1")
    for name in ("PIP_FIND_LINKS", "UV_FIND_LINKS"):
        monkeypatch.setenv(name, str(registry))


@pytest.fixture
def ruby_plugin(world, registry, offline):
    """Its command of the same name gives the version of kwscore."""

    def write(name, library, versions, parent=world.plugins):
        world.write(parent / name / "Gemfile", f'source "file://{registry}"\ngem "{library}", "{versions}"\n')
        body = f'require "{library}"\nKward.plugin {{ |p| p.command("{name}") {{ KWSCORE }} }}\n'
        return world.write(parent / name / "plugin.rb", body)

    return write


@pytest.fixture
def python_plugin(world, offline):
    def write(name, library, versions, parent=world.plugins):
        block = f'# /// script\n# dependencies = ["kward-host", "{library}{versions}"]\n# ///\n'
        body = f'import kward_host, kwscore\nkward_host.Plugin().command("{name}")(lambda: kwscore.VERSION)\n'
        return world.write(parent / name / "plugin.py", block + body)

    return write


@pytest.fixture(params=["ruby_plugin", "python_plugin"])
def plugin(request):
    return request.getfixturevalue(request.param)


def install(world, *paths):
    done = world.cli("deps", "install", *paths)
    assert done.returncode == 0, done.stdout + done.stderr


def test_nothing_is_installed_unasked_and_the_message_names_the_command(world, plugin):
    path = plugin("a", "kwscore", ">=1")
    assert f"kward-host deps install {path}" in world.cli("plugins").stderr
    assert not (world.kward / "host/deps").exists()


def test_two_plugins_get_the_version_that_suits_both_and_a_conflict_leaves_it_in_use(world, plugin):
    plugin("a", "kwscore", ">=1")
    plugin("b", "kwscore", "<2")
    install(world)
    assert world.cli("run", "a").stdout == "1.5\n"
    before = sorted((world.kward / "host/deps").glob("*/*"))

    plugin("a", "kwrules", ">=1")
    done = world.cli("deps", "install")
    assert done.returncode == 1 and "nothing changed" in done.stderr
    assert f"{world.plugins}/a/" in done.stderr and f"{world.plugins}/b/" in done.stderr and "kwscore" in done.stderr
    assert sorted((world.kward / "host/deps").glob("*/*")) == before
    still = world.cli("run", "b")
    assert still.stdout == "1.5\n" and "have changed since they were installed" in still.stderr
    listing = json.loads(world.cli("deps", "list", "--json").stdout)
    assert [row["state"] for row in listing["lists"]] == ["changed since it was installed", "installed"]


async def test_a_host_that_watches_takes_up_a_new_install(world, plugin, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    plugin("a", "kwscore", "<1.5")
    install(world)
    async with world.session(watch=True) as session:
        assert (await session.run_command("a")).message == "1.0"
        plugin("a", "kwscore", ">=2")
        await until(lambda: "Reloaded" in world.reported)
        world.diagnostics.clear()
        install(world)
        await until(lambda: "Reloaded" in world.reported)
        assert (await session.run_command("a")).message == "2.0"


def test_a_plugin_under_development_has_its_own_set_which_its_tests_get(world, plugin):
    plugin("a", "kwscore", ">=1")
    install(world)
    folder = plugin("dev", "kwscore", "<2", world.work).parent
    install(world, folder)
    world.write(
        folder / "dev_test.rb",
        """
        require "kward/testing"
        class T < Minitest::Test
          def test_it = assert_equal("1.5", load_plugin(".").run_command("dev").message)
        end
        """,
    )
    world.write(
        folder / "test_dev.py", 'def test_it(load_plugin): assert load_plugin(".").run_command("dev").message == "1.5"'
    )
    done = world.cli("test", folder)
    assert done.returncode == 0, done.stdout + done.stderr
    assert world.cli("run", "a").stdout == "2.0\n"


def test_a_gemfile_hides_no_gem_from_the_other_plugins(world, ruby_plugin):
    ruby_plugin("a", "kwscore", ">=1")
    world.ruby('require "rake/version"; p.command("other") { "found" }', "other.rb")
    install(world)
    assert world.cli("run", "other").stdout == "found\n"


def test_a_gem_in_the_plugins_own_folder_is_found_from_its_gemfile(world):
    world.plugin("a/Gemfile", b'\xef\xbb\xbfgem "near", path: "near"\r\ngem "absent", group: :development\r\n')
    world.plugin("a/near/near.gemspec", 'Gem::Specification.new("near", "1") { _1.summary = _1.author = "x" }')
    world.plugin("a/near/lib/near.rb", 'NEAR = "here"')
    world.ruby('require "near"; p.command("a") { NEAR }', "a/plugin.rb")
    install(world)
    assert world.cli("run", "a").stdout == "here\n"


@pytest.mark.parametrize(
    ("text", "cause"), [('gem "a"\ngme "b"\n', ":2"), ('gem "a"'.encode("utf-16"), ": the file is UTF-16")]
)
def test_a_broken_gemfile_is_named_with_the_cause(world, text, cause):
    world.ruby("", "a/plugin.rb")
    gemfile = world.plugin("a/Gemfile", text)
    assert f"{gemfile}{cause}" in world.cli("deps", "install").stderr


def test_a_build_gets_the_systems_compiler_where_rubys_own_is_missing(ruby):
    script = f"""
        RbConfig::CONFIG["CC"] = RbConfig::MAKEFILE_CONFIG["CC"] = "/gone/bin/x86_64-conda-linux-gnu-cc -std=c11"
        load "{SHIM}/dependencies/system_compiler.rb"
        print RbConfig::MAKEFILE_CONFIG["CC"]
    """
    assert subprocess.check_output([ruby, "-e", script], text=True) == "cc -std=c11"


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ('# dependencies = ["a"]\n', "end with the line `# ///`"),
        ('# dependencies = ["a"\n# ///\n', "cannot be read"),
        ('# dependencies = "a"\n# ///\n', "needs a list of texts"),
        ('# dependencies = ["--index-url=x"]\n# ///\n', "cannot be read"),
        ('# dependancies = ["a"]\n# ///\n', "Did you mean dependencies?"),
        ('# requires-python = "<3"\n# ///\n', "needs Python <3"),
        ('# dependencies = ["pydantic<2"]\n# ///\n', "is installed with kward-host"),
    ],
)
def test_a_block_that_cannot_be_met_names_its_file_and_the_cause(world, offline, block, cause):
    path = world.plugin("a.py", f"# /// script\n{block}")
    done = world.cli("deps", "install")
    assert done.returncode == 1 and str(path) in done.stderr and cause in done.stderr


def test_a_block_reads_the_same_with_a_bom_and_crlf(world):
    path = world.plugin("a.py", b'\xef\xbb\xbf# /// script\r\n# dependencies = [\r\n#   "a",\r\n#\r\n# ]\r\n# ///\r\n')
    assert dependency_list(path).text == 'dependencies = [\n  "a",\n\n]\n'


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("import kwabsent", sys.executable),
        ("import kwsibling", "`from . import kwsibling`"),
        ("from .absent import x", "no such file"),
    ],
)
async def test_a_missing_module_gets_the_advice_that_fits(world, source, advice):
    world.plugin("a/kwsibling.py", "")
    world.plugin("a/plugin.py", source)
    await world.emit()
    assert advice in world.reported


def test_the_command_for_a_missing_library_works_in_an_environment_without_pip(world, offline):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "tool"], check=True)
    python = str(world.work / "tool/bin/python")
    ask = "from kward_host.base.extras import install_command; print(install_command(['kwscore<2']))"
    command = subprocess.check_output([python, "-c", ask], env={"PYTHONPATH": PROJECT / "host"}, text=True)
    uv = shutil.which("uv") or os.environ["UV"]
    subprocess.run([uv, *shlex.split(command)[1:]], check=True, capture_output=True)
    assert subprocess.check_output([python, "-c", "import kwscore; print(kwscore.VERSION)"], text=True) == "1.5\n"


def test_under_pipx_the_command_is_its_own(world, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(world.write("kward-host/pipx_metadata.json", "{}").parent))
    assert install_command(["mcp>=2"]) == "pipx inject kward-host 'mcp>=2'"

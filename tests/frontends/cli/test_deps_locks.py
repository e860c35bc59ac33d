import shutil
import subprocess

import click
import pytest
from uv import find_uv_bin

from kward_host.base.errors import HostError
from kward_host.frontends.cli.commands.deps import deps, install_for
from kward_host.plugins.dependencies.declared import dependency_lists
from kward_host.plugins.dependencies.store import Store
from support.libraries import build_gems, build_wheels

LIBRARIES = [("kwscore", "1.0", {}), ("kwscore", "2.0", {}), ("kwrules", "1.0", {"kwscore": ">=1"})]


@pytest.fixture(autouse=True)
def public(world, monkeypatch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("public")
    build_wheels(
        folder, [*LIBRARIES, ("kwguards", "1.0", {"kward-host": ">=0"}), ("kwlate", "1.0", {"kward-host": ">=99"})]
    )
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_FIND_LINKS", str(folder))
    with click.Context(deps):
        yield folder


def script(world, name, need, more=""):
    return world.write(world.work / name / "plugin.py", f'# /// script\n# dependencies = ["{need}"]\n{more}# ///\n')


def locked_script(world, name, version):
    path = script(world, name, "kwscore")
    subprocess.run([find_uv_bin(), "lock", "-q", "--script", path, "-P", f"kwscore=={version}"], check=True)
    return path


def found(*plugins):
    lists = dependency_lists(plugins)
    installed = Store(lists[0].language).best_for(lists)
    return installed if installed and all(map(installed.is_current_for, lists)) else None


def test_a_scripts_lock_binds_its_neighbours_and_is_refused_if_it_conflicts_or_is_stale(world):
    old, free = locked_script(world, "old", "1.0"), script(world, "free", "kwrules")
    install_for([free, old])
    assert found(free, old).versions == {"kwscore": "1.0", "kwrules": "1.0"}
    with pytest.raises(
        HostError, match=r"(?s)old/plugin.py.lock locks kwscore 1.0.*new/plugin.py.lock locks kwscore 2.0"
    ):
        install_for([old, locked_script(world, "new", "2.0")])
    with pytest.raises(HostError, match=r"old/plugin.py.lock cannot be obeyed"):
        install_for([script(world, "old", "kwscore>=2")])


def test_a_gemfiles_lock_binds_its_neighbours_and_is_refused_if_it_is_stale(world, ruby, public):
    build_gems(ruby, public, LIBRARIES)
    old, free = (world.write(f"{name}/plugin.rb", "Kward.plugin {}") for name in ("old", "free"))
    source = f'source "{public.as_uri()}"\n'
    world.write("free/Gemfile", f'{source}gem "kwrules"')
    world.write("old/Gemfile", f'{source}gem "kwscore"')
    text = f"GEM\n  remote: {public.as_uri()}/\n  specs:\n    kwscore (1.0)\n\nPLATFORMS\n  arm64-darwin-22\n\nDEPENDENCIES\n  kwscore\n"
    lock = world.write("old/Gemfile.lock", text)
    install_for([free, old])
    assert found(free, old).versions == {"kwscore": "1.0", "kwrules": "1.0"}
    assert lock.read_text() == text and not (free.parent / "Gemfile.lock").exists()
    world.write("old/Gemfile", f'{source}gem "kwscore", ">= 2"')
    with pytest.raises(HostError, match="does not lock what the Gemfile asks for: kwscore"):
        install_for([old])


@pytest.mark.parametrize("is_locked", [False, True])
def test_a_source_beside_the_plugin_is_obeyed_and_the_set_follows_its_content(world, public, is_locked):
    wheel = "kwscore-1.0-py3-none-any.whl"
    path = script(world, "a", "kwscore", f'# [tool.uv.sources]\n# kwscore = {{ path = "{wheel}" }}\n')
    shutil.copy(public / wheel, path.parent)
    if is_locked:
        subprocess.run([find_uv_bin(), "lock", "-q", "--script", path], check=True)
    install_for([path])
    moved = path.parent.rename(world.work / "moved")
    assert found(moved / "plugin.py").versions == {"kwscore": "1.0"}
    (moved / wheel).write_text("another")
    assert found(moved / "plugin.py") is None


def test_a_library_gets_the_kward_host_that_is_running(world):
    path = script(world, "a", "kwguards")
    install_for([path])
    assert found(path).versions == {"kwguards": "1.0"}
    with pytest.raises(HostError, match=r"kwlate 1\.0 asks for kward-host>=99"):
        install_for([script(world, "b", "kwlate")])


def test_pips_index_is_used_where_uv_has_none(world, public, monkeypatch):
    for name in ("UV_FIND_LINKS", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_CONFIG_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", public.as_uri())
    path = script(world, "a", "kwscore")
    install_for([path])
    assert found(path).versions == {"kwscore": "2.0"}


def test_a_gem_in_a_plugins_folder_moves_with_it(world):
    world.write(world.work / "a/Gemfile", 'gem "near", path: "near"')
    world.write(
        world.work / "a/near/near.gemspec", 'Gem::Specification.new("near", "1") { _1.summary = _1.author = "x" }'
    )
    install_for([world.write(world.work / "a/plugin.rb", "Kward.plugin {}")])
    plugin = (world.work / "a").rename(world.work / "moved") / "plugin.rb"
    assert found(plugin).load_paths_for(dependency_lists([plugin])) == [str(plugin.parent / "near/lib")]

import os
import tempfile
from pathlib import Path

import pytest

from kward_host.frontends.blocking import BlockingHost
from world import World


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def ruby():
    """The Ruby that the host itself chooses, and installs if need be. With none to be had, tests fail."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.rb").write_text('Kward.plugin { |plugin| plugin.command("ruby") { RbConfig.ruby } }')
        with BlockingHost(home=None, plugin_dirs=[folder]) as host:
            return host.session().run_command("ruby").message


@pytest.fixture
def world(tmp_path, monkeypatch, ruby):
    world = World(tmp_path.resolve())
    for name in [name for name in os.environ if name.startswith("KWARD_") and name != "KWARD_HOST_CODEC"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(world.home))
    monkeypatch.setenv("XDG_CACHE_HOME", str(world.root / "cache"))
    monkeypatch.setenv("KWARD_HOST_RUBY", ruby)
    # Gems that the user installed are found through HOME, which has just moved.
    monkeypatch.setenv("XDG_DATA_HOME", os.environ.get("XDG_DATA_HOME", USER_DATA))
    monkeypatch.chdir(world.work)
    return world


USER_DATA = os.path.expanduser("~/.local/share")

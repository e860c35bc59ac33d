import json
import os
import signal
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from kward_host.embedding.blocking import BlockingHost
from kward_host.frontends.hook.warm_host.answering import Answerer
from support.scripted_model import ScriptedModel
from support.storage_server import StorageServer, program
from support.terminal import Terminal
from support.world import World

USER_DATA = os.path.expanduser("~/.local/share")
# A run in a shell's background ignores Ctrl-C, and so would the programs that the tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_xdist_auto_num_workers():
    """More than the cores, since tests also wait for child processes and timeouts."""
    return (os.cpu_count() or 1) + 2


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


@pytest.fixture
def model(world, monkeypatch):
    """A scripted model, which is the one that hosts use."""
    model = ScriptedModel()
    monkeypatch.setenv("KWARD_HOST_MODEL", f"{model.url}#scripted")
    yield model
    model.close()


@pytest.fixture(scope="session")
def storage_program():
    """Found before `world` moves the home, since it may need installing."""
    return program()


@pytest.fixture
def storage_server(storage_program):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path must be short.
        server = StorageServer(Path(folder))
        yield server
        server.stop()


@pytest.fixture(params=["files", "server"])
def store(request, storage_program):
    """Each place for storage in turn: None for files, or else a running server."""
    return request.getfixturevalue("storage_server") if request.param == "server" else None


@pytest.fixture
def terminal(world):
    started = []

    def start(*words, **size):
        started.append(Terminal(*words, **size))
        return started[-1]

    yield start
    for each in started:
        each.child.close(force=True)


@pytest.fixture(params=["ruby", "python"])
def either(request, world):
    """Write the same plugin in each language in turn."""

    def write(ruby, python, id="a"):
        return world.ruby(ruby, id=id) if request.param == "ruby" else world.python(python, id=id)

    return write


@pytest.fixture
def warm(world, monkeypatch):
    """A world in which agents call the hook."""
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "PI_CODING_AGENT_DIR", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    yield world
    world.cli("daemon", "stop", cwd="/")  # `python -m` would import the modules that a test put in the workspace.


@pytest.fixture
async def answer(world):
    """The warm host's answers, without the processes around it."""
    async with AsyncExitStack() as stack:
        answerer = Answerer(world.work, stack)

        async def answer(client, event, name="", **env):
            return json.loads(await answerer.answer(client, name, json.dumps(event).encode(), os.environ | env, 60))

        yield answer

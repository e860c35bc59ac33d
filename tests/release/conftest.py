import json
import subprocess

import pytest

from release.stored_files import HERE, copy_replacing, placeholders, releases_with
from support.world import CLI, PATIENCE, until


def pytest_generate_tests(metafunc):
    """A test that is marked `stored(FOLDER)` runs once for each release that has the folder."""
    mark = metafunc.definition.get_closest_marker("stored")
    if mark:
        folders = [f"{release}/{name}" for name in mark.args for release in releases_with(name)]
        assert folders
        metafunc.parametrize("stored_files", folders, indirect=True)


@pytest.fixture(autouse=True)
def stored_files(request):
    """Put the user's plugin, and one folder of a release's stored files, in the scratch home and workspace."""
    if hasattr(request, "param"):
        world = request.getfixturevalue("world")
        world.plugin("keeper.py", (HERE / "keeper_plugin.py").read_bytes())
        copy_replacing(HERE / request.param, world.root, placeholders(world.root))


@pytest.fixture
def run_transport(world):
    """Run the transport `probe` until it has written `found.json`, and return what that holds."""

    async def run():
        found = world.work / "found.json"
        with subprocess.Popen([*CLI, "transport", "run", "probe"]) as process:
            try:
                await until(lambda: process.poll() is not None or (found.exists() and found.read_text()))
            finally:
                process.terminate()
                process.wait(PATIENCE)
        return json.loads(found.read_text())

    return run

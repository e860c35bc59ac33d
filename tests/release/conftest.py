import json
import subprocess

import pytest

from release.stored_files import HERE, RELEASES, copy_replacing, placeholders
from support.world import CLI, PATIENCE, until


@pytest.fixture(params=RELEASES)
def restore(request, world):
    """Put the user's plugin, and one folder of a release's stored files, in the scratch home and workspace."""

    def restore(folder):
        source = HERE / request.param / folder
        assert source.is_dir()
        world.plugin("keeper.py", (HERE / "keeper_plugin.py").read_bytes())
        copy_replacing(source, world.root, placeholders(world.root))

    return restore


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

import pytest

from support.serving import TOKEN, Server


@pytest.fixture
def serve(world):
    """Start real `kward-host serve` processes. Each must end cleanly, without having shown its token."""
    started = []

    def start(*words, **env):
        started.append(Server(world.root / f"serve-{len(started)}.log", words, {"KWARD_HOST_TOKEN": TOKEN} | env))
        return started[-1]

    yield start
    statuses = [server.stop() for server in started]
    for server, status in zip(started, statuses, strict=True):
        assert status == 0 and "Traceback" not in server.log and TOKEN not in server.log, server.log

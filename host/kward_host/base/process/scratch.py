"""A home and a working folder in which a plugin under test can do no harm by accident."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from kward_host.base.process.user_environment import scratch_home

SETTINGS_VARIABLE = "KWARD_HOST_TEST_SETTINGS"  # Those of the user's settings that count in a scratch home, as JSON.

# The working folder is the whole process's, so calls from several threads must agree on the way back.
_lock = threading.Lock()
_ways_back: list[str] = []


@dataclass(frozen=True)
class Scratch:
    """Two empty folders, for the length of a `new_scratch` block."""

    home: Path
    workspace: Path

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Make them the process's home and working folder."""
        with _lock:
            _ways_back.append(os.getcwd())
            os.chdir(self.workspace)
        try:
            with scratch_home(self.home):
                yield
        finally:
            with _lock:
                os.chdir(_ways_back.pop())


@contextmanager
def new_scratch() -> Iterator[Scratch]:
    """The home is in force for the whole block, since a plugin's threads work between calls too."""
    with TemporaryDirectory(prefix="kward-test-") as folder:
        home = Path(folder).resolve()
        for name in (".kward", "workspace"):
            (home / name).mkdir()
        with scratch_home(home):
            yield Scratch(home, home / "workspace")

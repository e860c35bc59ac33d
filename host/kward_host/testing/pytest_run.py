"""The pytest plugin of a run that `kward-host test` has started in a plugin's folder."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path

import pytest

from kward_host.base.errors import HostError
from kward_host.plugins.dependencies.using import use_dependencies
from kward_host.plugins.files.by_path import plugins_at

_tests: set[str] = set()
_path_of_a_host = list(sys.path)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--kward-count-file", type=Path, help="Where to write how many tests ran.")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    """A test may import the plugin's libraries before it loads the plugin."""
    with suppress(HostError):  # The folder may hold tests alone.
        use_dependencies(plugins_at(Path.cwd()), lambda _: None)


def pytest_collection_finish(session: pytest.Session) -> None:
    """pytest has put the plugin's folder on the path. With it, `import sibling` would pass here and fail in a host."""
    folder = str(session.config.invocation_params.dir)
    if folder not in _path_of_a_host:
        sys.path[:] = [path for path in sys.path if path != folder]


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    _tests.add(report.nodeid)


def pytest_unconfigure(config: pytest.Config) -> None:
    """Last, so that a process that a plugin ends early has no count."""
    if not hasattr(config, "workerinput"):  # A worker of pytest-xdist.
        config.getoption("--kward-count-file").write_text(str(len(_tests)))

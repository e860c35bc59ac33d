"""`kward-host test`."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from kward_host.base.config import DEBUG_VARIABLE, debugging
from kward_host.base.errors import HostError
from kward_host.base.home import absolute
from kward_host.base.process.child import describe_exit
from kward_host.base.process.scratch import SETTINGS_VARIABLE
from kward_host.frontends.cli.support.suites import Suite, find_suites
from kward_host.frontends.cli.support.users_ruby import ruby_for, ruby_settings
from kward_host.frontends.shared.terminal.output import coloured, write
from kward_host.frontends.shared.terminal.text import safe
from kward_host.ruby.interpreter import SHIM

_NAMES = "test_*.rb, *_test.rb, *_spec.rb, test_*.py or *_test.py"
_PYTEST_FOUND_NONE = 5


@dataclass(frozen=True)
class _Run:
    """`count` is None if the process ended before its tests did."""

    status: int
    count: int | None

    @property
    def failed(self) -> bool:
        return self.status != 0 or self.count is None


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option("-k", "only", metavar="TEXT", default="", help="Run only the tests whose name has this text.")
@click.option("--debug", is_flag=True, help="Lift hooks' deadlines, and let debuggers stop.")
def test(paths: tuple[str, ...], only: str, debug: bool) -> int:
    """Run plugins' minitest, RSpec and pytest files against the real pipeline.

    A PATH is a plugin, a folder or a test file. Default: the current folder.

    Exit status: 0 if all tests pass, 1 if one fails or there is none.
    """
    if debug:
        os.environ[DEBUG_VARIABLE] = "1"
    roots = [absolute(path) for path in paths or (".",)]
    suites = find_suites(roots)
    runs = []
    for suite in suites:
        write(click.style(safe(f"{suite.framework} in {suite.folder}"), bold=True))
        runs.append(_run(suite, only))
        write()
    for suite, run in zip(suites, runs, strict=True):
        write(f"{coloured('failed' if run.failed else 'ok')}: {safe(_summary(suite, run))}")
    if any(run.failed for run in runs):
        return 1
    if not any(run.count for run in runs):
        wanted = f"test whose name has {only}" if only else "test"
        hint = "" if suites else f" Test files are named {_NAMES}."
        raise HostError(f"Found no {wanted} in {', '.join(map(str, roots))}.{hint}")
    return 0


def _summary(suite: Suite, run: _Run) -> str:
    ran = f"ended early ({describe_exit(run.status)})" if run.count is None else f"ran {run.count}"
    return f"{suite.framework} {ran} in {suite.folder}"


def _run(suite: Suite, only: str) -> _Run:
    with TemporaryDirectory(prefix="kward-test-") as scratch:
        count_file = Path(scratch, "count")
        if suite.framework == "pytest":
            argv, env = _pytest(only, str(count_file)), dict(os.environ)
        else:
            argv, env = _ruby(suite, only, str(count_file))
        env |= {
            SETTINGS_VARIABLE: json.dumps(ruby_settings()),
            "PWD": str(suite.folder),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        status = subprocess.run([*argv, *suite.files], cwd=suite.folder, env=env, check=False).returncode
        count = int(count_file.read_text()) if count_file.exists() else None
    return _Run(0 if suite.framework == "pytest" and status == _PYTEST_FOUND_NONE else status, count)


def _pytest(only: str, count_file: str) -> list[str]:
    argv = [sys.executable, "-P", "-m", "pytest", "-q", "--tb=short", "-k", only, "-p", "no:cacheprovider"]
    argv += ["-p", "kward_host.testing.pytest_run", f"--kward-count-file={count_file}"]
    if debugging():
        argv.append("--capture=no")
    return argv


def _ruby(suite: Suite, only: str, count_file: str) -> tuple[list[str], dict[str, str]]:
    ruby = ruby_for(suite.plugins)
    argv = [ruby.path, "-E", "UTF-8", str(SHIM / "testing" / "run.rb"), suite.framework, count_file, only]
    return argv, ruby.env | {"KWARD_HOST_TEST_PYTHON": sys.executable}

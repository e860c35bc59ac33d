"""Puts questions to Git itself."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from typing import NamedTuple

from kward_host import Effects

SECONDS = 2.0
PROCESSES = 16
# No hook, file monitor or transport may start, and no trace may be written. Filters cannot be turned off wholesale,
# so a question that reads the work tree must name them.
_HARMLESS_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_HARMLESS_VARIABLES = {
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TRACE2": "0",
    "GIT_TRACE2_EVENT": "0",
    "GIT_TRACE2_PERF": "0",
}
_USERS_CONFIG = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")


class Unknown(Exception):
    """What a command will do cannot be known. The text says why, and holds no value that may be a secret."""


class Place(NamedTuple):
    """All that decides which repository and which config Git sees."""

    directory: str
    settings: tuple[str, ...]  # As given to `-c`.
    variables: tuple[tuple[str, str], ...]


def plain_place(effects: Effects, folder: str) -> Place:
    """For a question that is about a folder, and not about one command."""
    environment = effects.surroundings.environment
    return Place(folder, (), tuple((name, environment[name]) for name in _USERS_CONFIG if name in environment))


class Git:
    """Lives for one call, whose questions share one deadline and a few processes. Each is asked only once."""

    def __init__(self, effects: Effects) -> None:
        self._effects = effects
        self._answers: dict[tuple[Place, tuple[str, ...]], str | None] = {}
        self._deadline: float | None = None

    def seconds_left(self) -> float:
        """The clock starts when it is first read. Raises Unknown once the time is up."""
        self._deadline = self._deadline or time.monotonic() + SECONDS
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise Unknown("Git took too long to answer")
        return left

    def ask(self, place: Place, *words: str) -> str:
        """What a command that only reads prints. Raises Unknown."""
        question = (place, words)
        if question not in self._answers:
            if len(self._answers) >= PROCESSES:
                raise Unknown("the call uses too many repositories or settings")
            self._answers[question] = self._run(place, words)
        answer = self._answers[question]
        if answer is None:
            raise Unknown(f"`git {words[0]}` gave no answer")
        return answer

    def _run(self, place: Place, words: tuple[str, ...]) -> str | None:
        self._effects.before_waiting()
        program = shutil.which("git")  # By the host's PATH, since the call may set its own.
        if program is None:
            raise Unknown("the host cannot find Git")
        settings = [word for setting in place.settings for word in ("-c", setting)]
        command = [os.path.abspath(program), *settings, *_HARMLESS_OPTIONS, *words]
        variables = {"PATH": os.environ.get("PATH", os.defpath), **dict(place.variables), **_HARMLESS_VARIABLES}
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd=place.directory,
                env=variables,
                timeout=self.seconds_left(),
            )
        except (OSError, ValueError, subprocess.TimeoutExpired):
            return None
        return os.fsdecode(done.stdout) if done.returncode == 0 else None

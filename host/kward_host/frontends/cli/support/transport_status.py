"""How `transport status` learns what a `transport run` in another process is doing."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from kward_host.base.clock import timestamp
from kward_host.base.errors import Diagnostic, HostError, Report, describe_os_error
from kward_host.base.files import hold, is_held, make_private_folder, parse_object, read_bytes, write_json

_ANSWER_SECONDS = 15
_POLL_SECONDS = 0.05
_NEVER_RUN = {"state": "stopped", "error": None, "health": None, "started_at": None, "stopped_at": None}


class StatusFile:
    """One transport's status, in a folder of its own.

    The runner holds a lock while it lives, so a crash shows. It calls the adapter's `health` only when a reader asks,
    since that may cost a request to the outside.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / "status.json"
        self._question = folder / "asked"
        self._status: dict[str, Any] = dict(_NEVER_RUN)

    @contextmanager
    def kept(self, report: Report) -> Iterator[StatusFile]:
        """For the runner, around the transport's life. A disk that refuses is reported, and stops nothing."""
        with ExitStack() as stack:
            try:
                make_private_folder(self._path.parent)
                lock = self._path.with_name(f"{os.getpid()}.lock")
                hold(stack.enter_context(lock.open("a")).fileno())
                stack.callback(lock.unlink, missing_ok=True)
            except OSError as error:
                report(Diagnostic(f"`transport status` will not see this transport. {describe_os_error(error)}"))
            self.note(state="starting", started_at=timestamp())
            try:
                yield self
            except HostError as error:
                self._status["error"] = str(error)
                raise
            finally:
                self.note(state="failed" if self._status["error"] else "stopped", health=None, stopped_at=timestamp())

    def note(self, **changes: Any) -> None:
        self._status |= changes
        with suppress(OSError, HostError):
            write_json(self._path, self._status)

    @property
    def is_asked(self) -> bool:
        return self._question.exists()

    def answer(self, health: Any) -> None:
        self.note(health=health)
        self._question.unlink(missing_ok=True)

    def read(self) -> dict[str, Any]:
        """For another process. Raises HostError if the file is damaged."""
        status = self._stored()
        if not self._has_runner():
            has_ended = status["state"] in ("stopped", "failed")
            return status if has_ended else status | {"state": "failed", "error": "its process died", "health": None}
        if status["state"] != "running":
            return status
        self._question.touch()
        deadline = time.monotonic() + _ANSWER_SECONDS
        while self.is_asked and self._has_runner():
            if time.monotonic() > deadline:
                return status | {"health": {"state": "error", "message": f"no answer in {_ANSWER_SECONDS}s"}}
            time.sleep(_POLL_SECONDS)
        return self._stored()

    def _stored(self) -> dict[str, Any]:
        data = read_bytes(self._path)
        return _NEVER_RUN | (parse_object(data, self._path) if data else {})

    def _has_runner(self) -> bool:
        return any(map(is_held, self._path.parent.glob("*.lock")))

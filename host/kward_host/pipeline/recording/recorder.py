"""Take calls from the decision's path, and write them in a thread."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kward_host.base.errors import Diagnostic, Report, describe_defect
from kward_host.base.limits import RECORDED_CALLS_WAITING
from kward_host.pipeline.decision import Decision
from kward_host.pipeline.dispatch import Stage
from kward_host.pipeline.recording.call import RecordedCall, recorded_call
from kward_host.pipeline.recording.files import RecordingFiles
from kward_host.pipeline.scope import Scope


class Recorder:
    """A host makes one when it first needs it, and keeps it until it closes."""

    def __init__(self, folder: Path | None, report: Report) -> None:
        self.writes = False  # It follows `kward_host.record`.
        self.in_memory: deque[RecordedCall] | None = None  # With one, calls are kept there too, and not masked.
        self._files = RecordingFiles(folder) if folder else None
        self._report = report
        self._writer = ThreadPoolExecutor(1, "kward-host recorder")
        self._room = threading.Semaphore(RECORDED_CALLS_WAITING)
        self._problem: str | None = None

    def add(
        self, stages: Sequence[Stage], policy: Decision | None, scope: Scope, cwd: str | None, secrets: Collection[str]
    ) -> None:
        """`cwd` is given for a tool call. It never waits."""
        call = recorded_call(stages, policy, scope.root, cwd, scope.origin)
        if self.in_memory is not None:
            self.in_memory.append(call)
        if self.writes and self._files:
            if self._room.acquire(blocking=False):
                self._writer.submit(self._write, self._files, call, secrets)
            else:
                self._complain(f"{RECORDED_CALLS_WAITING} calls already wait to be written")

    def close(self) -> None:
        """Blocks until all is written."""
        self.writes = False
        self._writer.shutdown()

    def _write(self, files: RecordingFiles, call: RecordedCall, secrets: Collection[str]) -> None:
        try:
            files.append(call, secrets)
        except Exception as error:
            self._complain(str(error.strerror) if isinstance(error, OSError) else describe_defect(error))
        finally:
            self._room.release()

    def _complain(self, problem: str) -> None:
        if problem != self._problem and self._files:
            self._problem = problem
            message = f"some calls are not recorded ({problem}). Hooks still decide."
            self._report(Diagnostic(message, str(self._files.folder)))

"""What plugins print, which the shim sends to its stderr."""

from __future__ import annotations

import codecs
import contextlib
import sys

from kward_host.base.limits import SHIM_OUTPUT_BYTES_PER_SECOND
from kward_host.base.tasks.concurrency import now

_TAIL_BYTES = 2000


class ForwardedOutput:
    """Keeps the end for crash reports, and passes it on to our own stderr unless it is a flood."""

    def __init__(self) -> None:
        self.shown = False  # Until the shim has started, the error that says why not quotes it instead.
        self._tail = b""
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._second = 0
        self._room = 0

    @property
    def tail(self) -> str:
        return self._tail.decode(errors="replace").strip()

    def take(self, data: bytes) -> None:
        self._tail = (self._tail + data)[-_TAIL_BYTES:]
        second = int(now())
        if self._second != second:
            self._second, self._room = second, SHIM_OUTPUT_BYTES_PER_SECOND
        if self.shown and self._room > 0:
            self._room -= len(data)
            cut = "" if self._room > 0 else "\n[plugin output dropped]\n"
            with contextlib.suppress(OSError, ValueError, AttributeError):  # Our stderr may be closed or missing.
                sys.stderr.write(self._decode(data) + cut)
                sys.stderr.flush()

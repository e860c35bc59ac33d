"""Frames with a Content-Length header. It does no I/O, and finds the next frame after a bad one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kward_host.base.limits import EVENT_BYTES, MIB

_LINE_BYTES = 8192
_LENGTH = re.compile(rb"content-length:[ \t]*(\d{1,18})[ \t]*\r?\n\Z", re.IGNORECASE)
_HEADER = re.compile(rb"[\w-]+:")
_FORM = "each message needs the header Content-Length: <bytes>, and then an empty line"


class BadFrame(ValueError):
    """Stands in the stream for a frame that could not be read."""


def frame(body: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class Decoder:
    """Splits one client's bytes into message bodies."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._length: int | None = None
        self._state = "between"  # Or headers, body, skipping a body, or lost after a fault.

    def feed(self, data: bytes) -> Iterator[bytes | BadFrame]:
        self._buffer += data
        while True:
            if self._state == "skipping":
                assert self._length
                self._length -= len(self._take(self._length))
                if self._length:
                    return
                self._state, self._length = "between", None
            elif self._state == "body":
                assert self._length is not None
                if len(self._buffer) < self._length:
                    return
                body, self._state, self._length = self._take(self._length), "between", None
                yield body
            elif end := self._buffer.find(b"\n") + 1:
                yield from self._line(self._take(end))
            else:
                if len(self._buffer) > 2 * _LINE_BYTES:
                    del self._buffer[:-_LINE_BYTES]
                    yield from self._lose()
                return

    def _line(self, line: bytes) -> Iterator[BadFrame]:
        found = _LENGTH.search(line[-_LINE_BYTES:])
        if found:
            before_header = line[: -len(found[0])].removeprefix(b"\xef\xbb\xbf")
            if before_header.strip():  # The rest of a body whose length was wrong.
                yield from self._lose()
            self._state, self._length = "headers", int(found[1])
        elif line.strip():
            if not _HEADER.match(line):
                yield from self._lose()
            elif self._state == "between":
                self._state = "headers"
        elif self._length is None:
            if self._state == "headers":
                yield from self._lose()
        elif self._length > EVENT_BYTES:
            self._state = "skipping"
            yield BadFrame(f"a message is larger than the limit of {EVENT_BYTES // MIB} MiB")
        else:
            self._state = "body"

    def _lose(self) -> Iterator[BadFrame]:
        was, self._state, self._length = self._state, "lost", None
        if was != "lost":
            yield BadFrame(_FORM)

    def _take(self, count: int) -> bytes:
        taken = bytes(self._buffer[:count])
        del self._buffer[:count]
        return taken

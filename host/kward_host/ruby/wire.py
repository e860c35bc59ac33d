"""The bytes on the channel: after a greeting, frames of a 4-byte length and one msgpack array. It does no I/O."""

from __future__ import annotations

from typing import Any

import msgpack

from kward_host.base.limits import EVENT_BYTES, MIB

REQUEST, REPLY, NOTICE = 0, 1, 2  # [REQUEST, id, method, args], [REPLY, id, error, result], [NOTICE, method, args]
GREETING = b"\0kward-host shim 1\0"

_BIG_INTEGER = 1  # The extension type of an integer beyond 64 bits, which holds its hexadecimal digits.
_HEADER = 4
_FRAME_BYTES = 6 * EVENT_BYTES  # An event's size counts two bytes for a number, which can take nine here.
_PREAMBLE_BYTES = 2000
_KEPT_BUFFER_BYTES = 4 * MIB
_SHAPES = {REQUEST: (int, int, str, list), REPLY: (int, int, dict | None, object), NOTICE: (int, str, list)}


class WireError(Exception):
    """The stream is not ours, and nothing after this point can be trusted."""


def _new_packer() -> Any:
    # Payloads are valid by now. A file's name may not be.
    return msgpack.Packer(unicode_errors="surrogateescape", default=_pack_big_integer)


def _pack_big_integer(value: object) -> Any:
    if not isinstance(value, int):
        raise TypeError(f"a value of type {type(value).__name__} cannot be sent")
    return msgpack.ExtType(_BIG_INTEGER, f"{value:x}".encode())


def _unpack_big_integer(kind: int, digits: bytes) -> int:
    if kind != _BIG_INTEGER:
        raise ValueError(kind)
    return int(digits, 16)


class Encoder:
    """Turns messages into frames."""

    def __init__(self) -> None:
        self._packer = _new_packer()

    def frame(self, message: list[Any]) -> tuple[bytes, bytes]:
        """The header and the body, apart, which saves a copy of a large event."""
        body: bytes = self._packer.pack(message)
        if len(body) > _KEPT_BUFFER_BYTES:  # A packer never shrinks.
            self._packer = _new_packer()
        return len(body).to_bytes(_HEADER), body


class Decoder:
    """Turns one process's output into messages."""

    def __init__(self) -> None:
        self.preamble = b""  # The end of what a wrapper script printed before the greeting.
        self._greeted = False
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[list[Any]]:
        """The messages that `data` completes."""
        if not self._greeted:
            before, greeting, data = (self.preamble + data).partition(GREETING)
            self.preamble, self._greeted = before[-_PREAMBLE_BYTES:], bool(greeting)
        buffer = self._buffer
        buffer += data
        messages = []
        while len(buffer) >= _HEADER:
            end = _HEADER + int.from_bytes(buffer[:_HEADER])
            if end > _FRAME_BYTES:
                raise WireError("a frame is larger than any event")
            if len(buffer) < end:
                break
            messages.append(_decode(buffer[_HEADER:end]))
            del buffer[:end]
        return messages


def _decode(body: bytearray) -> list[Any]:
    try:
        message: list[Any] = msgpack.unpackb(body, unicode_errors="replace", ext_hook=_unpack_big_integer)
        shape: Any = _SHAPES[message[0]]
        if type(message) is list and len(message) == len(shape) and all(map(isinstance, message, shape)):
            return message
    except (ValueError, TypeError, LookupError, OverflowError):
        pass
    raise WireError("a frame holds no message")

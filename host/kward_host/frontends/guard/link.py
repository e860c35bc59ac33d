"""One exchange between `kward-host hook` and a warm host.

A request is its header's length, the header's fields separated by NULs, and the event up to the end of the stream. The
fields are the build, the client, the event's name, the seconds allowed, the deadline, and then each `NAME=value`. The
first must stay first, and a host must reply STALE to another build, since that is how an upgrade ends the old host.

The host sends TAKEN before it runs any hook, so a request that did not get it can safely go to another host.

Every tool call of an agent pays for this module's imports, so it has almost none. It uses `posix` and `_socket`,
since importing `os` alone takes a third as long as the host needs for the whole call.
"""

import _socket
import posix
import time

import kward_host
from kward_host.frontends.guard.run_folder import NEVER_CALLED, SYSTEM_TEXT

TAKEN = b"."
ANSWER, END = b"+", b"\0"  # Around the JSON for the agent.
STALE = b"-"  # The host is about to end, and has done nothing.
UNSUITED = b"~"  # Its plugins have read variables that this caller has other values for.

FROZEN_SECONDS = 3  # A host that takes no request for this long is given up.
_STARTING_SECONDS = 15


class Frozen(Exception):
    """The host did not take the request, and is not about to."""


class HostEnded(Exception):
    """The host ended before it had answered."""


def build() -> bytes:
    """Differs after an upgrade."""
    file = kward_host.__file__
    return f"{kward_host.__version__} {file} {posix.stat(file).st_mtime_ns}".encode(*SYSTEM_TEXT)


class Request:
    """One event of an agent, with what the host must know of the call. `deadline` is on the monotonic clock."""

    def __init__(
        self, client: str, event: str, seconds: float, deadline: float, variables: dict[str, str], data: bytes
    ) -> None:
        self.client = client
        self.event = event  # Its name from the command line, or empty.
        self.seconds = seconds
        self.deadline = deadline
        self.variables = variables
        self.data = data

    def encode(self) -> bytes:
        variables = [f"{name}={value}" for name, value in self.variables.items()]
        fields = [self.client, self.event, str(self.seconds), str(self.deadline), *variables]
        header = build() + b"\0" + "\0".join(fields).encode(*SYSTEM_TEXT)
        return len(header).to_bytes(4) + header + self.data

    @classmethod
    def decode(cls, message: bytes, own_build: bytes) -> "Request | None":
        """None if it comes from another build, whose fields may differ. Raises ValueError if it is cut short."""
        end = 4 + int.from_bytes(message[:4])
        if len(message) < end:
            raise ValueError("the request is cut short")
        their_build, _, fields = message[4:end].partition(b"\0")
        if their_build != own_build:
            return None
        client, event, seconds, deadline, *pairs = fields.decode(*SYSTEM_TEXT).split("\0")
        variables = {name: value for name, _, value in (pair.partition("=") for pair in pairs) if name}
        return cls(client, event, float(seconds), float(deadline), variables, message[end:])


def exchange(name: str, request: bytes, deadline: float) -> bytes:
    """The host's reply, which is STALE too if no host is there. Raises Frozen, HostEnded or TimeoutError."""
    path = f"{name}.sock"
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        try:
            socket_file = posix.stat(path)
            first = _hand_over(connection, path, socket_file, request, deadline)
        except (FileNotFoundError, ConnectionError):
            return STALE
        if first != TAKEN:
            return first or STALE
        try:
            return _receive_reply(connection, deadline)
        except TimeoutError:  # A host whose loop runs answers before the deadline, whatever its hooks do.
            _give_up(path, socket_file)
            raise
    finally:
        connection.close()


def seconds_until(deadline: float) -> float:
    """Raises TimeoutError once it has passed."""
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left


def _hand_over(
    connection: "_socket.socket", path: str, socket_file: posix.stat_result, request: bytes, deadline: float
) -> bytes:
    """Send the request, and return the first byte of the reply."""
    connection.setblocking(False)
    try:
        connection.connect(path)
    except BlockingIOError:  # Its queue of connections is full.
        raise Frozen from None
    unsent = memoryview(request)
    while True:
        connection.settimeout(min(FROZEN_SECONDS, seconds_until(deadline)))
        try:
            while unsent:
                unsent = unsent[connection.send(unsent) :]
                if not unsent:
                    connection.shutdown(_socket.SHUT_WR)
            return connection.recv(1)
        except TimeoutError:
            seconds_until(deadline)
            socket_file = _check_progress(path, socket_file)


def _check_progress(path: str, before: posix.stat_result) -> posix.stat_result:
    """Raises Frozen, unless the host is still starting, or has taken other calls meanwhile and so is only busy."""
    now = posix.stat(path)
    if before.st_ino != now.st_ino:
        raise FileNotFoundError
    is_starting = now.st_mtime == NEVER_CALLED and time.time() - now.st_ctime < _STARTING_SECONDS
    if is_starting or now.st_mtime_ns != before.st_mtime_ns:
        return now
    _give_up(path, now)
    raise Frozen


def _give_up(path: str, socket_file: posix.stat_result) -> None:
    """Remove a frozen host's socket, so that no other call waits for it. If it ever wakes, it sees that and ends."""
    try:
        if posix.stat(path).st_ino == socket_file.st_ino:
            posix.unlink(path)
    except FileNotFoundError:
        return


def _receive_reply(connection: "_socket.socket", deadline: float) -> bytes:
    reply = bytearray()
    while not reply.endswith(END) and reply != UNSUITED:
        connection.settimeout(seconds_until(deadline))
        try:
            part = connection.recv(1 << 16)
        except ConnectionError:
            part = b""
        if not part:
            raise HostEnded
        reply += part
    return bytes(reply)

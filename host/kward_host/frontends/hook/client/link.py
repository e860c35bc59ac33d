"""One exchange between `kward-host hook` and a warm host.

A request is the lengths of its header and its event, the header's fields separated by NULs, and the event. The
fields are the build, the client, the event's name, the seconds allowed, the deadline, and then each `NAME=value`. The
first must stay first, and a host must end when another build calls, since that is how an upgrade replaces it.

The host sends TAKEN before it runs any hook, so a request that did not get it can safely go to another host.

Every tool call of an agent pays for this module's imports, so it has almost none. It uses `posix` and `_socket`,
since importing `os` alone takes a third as long as the host needs for the whole call.
"""

import _socket
import posix
import time

import kward_host
from kward_host.frontends.hook.client.run_folder import NEVER_CALLED, SYSTEM_TEXT

TAKEN = b"."
END = b"\0"  # After the JSON for the agent.

FROZEN_SECONDS = 3  # A host that takes no request for this long is given up.
_STARTING_SECONDS = 15


class HostEnded(Exception):
    """The host ended before it had answered."""


def build() -> bytes:
    """Differs after an upgrade."""
    file = kward_host.__file__
    return f"{kward_host.__version__} {file} {posix.stat(file).st_mtime_ns}".encode(*SYSTEM_TEXT)


class HookCall:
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
        return len(header).to_bytes(4) + len(self.data).to_bytes(4) + header + self.data

    @staticmethod
    def is_whole(message: bytes | bytearray) -> bool:
        return len(message) >= 8 + int.from_bytes(message[:4]) + int.from_bytes(message[4:8])

    @classmethod
    def decode(cls, message: bytes, own_build: bytes) -> "HookCall | None":
        """None if it comes from another build, whose fields may differ."""
        end = 8 + int.from_bytes(message[:4])
        their_build, _, fields = message[8:end].partition(b"\0")
        if their_build != own_build:
            return None
        client, event, seconds, deadline, *pairs = fields.decode(*SYSTEM_TEXT).split("\0")
        variables = {name: value for name, _, value in (pair.partition("=") for pair in pairs) if name}
        return cls(client, event, float(seconds), float(deadline), variables, message[end:])


def exchange(name: str, request: bytes, deadline: float) -> bytes | None:
    """The host's answer, or None if no host of that name takes the request. Raises HostEnded or TimeoutError."""
    path = f"{name}.sock"
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        try:
            socket_file = posix.stat(path)
            if not _hand_over(connection, path, socket_file, request, deadline):
                return None
        except (FileNotFoundError, ConnectionError):
            return None
        try:
            return _receive_answer(connection, deadline)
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
) -> bool:
    """Send the request. Returns whether the host has taken it."""
    connection.setblocking(False)
    try:
        connection.connect(path)
    except (BlockingIOError, ConnectionRefusedError):  # Its queue of connections is full, or it has died.
        if posix.stat(path).st_ctime_ns == socket_file.st_ctime_ns:  # A dead host's inode may be its successor's now.
            _give_up(path, socket_file)
        return False
    unsent = memoryview(request)
    while True:
        connection.settimeout(min(FROZEN_SECONDS, seconds_until(deadline)))
        try:
            while unsent:
                unsent = unsent[connection.send(unsent) :]
            return connection.recv(1) == TAKEN
        except TimeoutError:
            seconds_until(deadline)
            before, socket_file = socket_file, posix.stat(path)
            if not _is_busy(before, socket_file):
                _give_up(path, before)
                return False


def _is_busy(before: posix.stat_result, now: posix.stat_result) -> bool:
    """A host is not frozen if it is still starting, or has taken other calls meanwhile."""
    is_starting = now.st_mtime == NEVER_CALLED and time.time() - now.st_ctime < _STARTING_SECONDS
    return before.st_ino == now.st_ino and (is_starting or now.st_mtime_ns != before.st_mtime_ns)


def _give_up(path: str, socket_file: posix.stat_result) -> None:
    """Remove a host's socket, so that no other call waits for it. If it ever wakes, it sees that and ends."""
    try:
        if posix.stat(path).st_ino == socket_file.st_ino:
            posix.unlink(path)
    except FileNotFoundError:
        return


def _receive_answer(connection: "_socket.socket", deadline: float) -> bytes:
    reply = bytearray()
    while not reply.endswith(END):
        connection.settimeout(seconds_until(deadline))
        try:
            part = connection.recv(1 << 16)
        except ConnectionError:
            part = b""
        if not part:
            raise HostEnded
        reply += part
    return bytes(reply.removesuffix(END))

"""Find a warm host that will answer a request, and start one if none will. See `link` on imports."""

import time

from kward_host.frontends.guard import link
from kward_host.frontends.guard.run_folder import enter_run_folder, host_name, key_of, names_with_a_socket

_POLL_SECONDS = 0.01
_LOCK_SECONDS = 2  # How long a host that is ending may keep its name from the next.
_FAILED_STARTS = 3


class Route:
    """One request's way through the hosts of its workspace."""

    def __init__(self, workspace: str, config: str, request: link.Request) -> None:
        self._workspace = workspace
        self._config = config
        self._variables = request.variables
        self._deadline = request.deadline
        self._message = request.encode()
        self._key = key_of(workspace, config)
        self._passed: set[str] = set()  # The names of hosts that cannot take it.
        self._locked_since: dict[str, float] = {}
        self._failed_starts = 0

    def ask(self) -> bytes:
        """The answer for the agent. Raises HostEnded, TimeoutError or another OSError."""
        enter_run_folder()
        answer = self._ask_host(self._key)
        while answer is None:
            answer = self._ask_running_hosts() or self._ask_new_host()
        return answer

    def _ask_running_hosts(self) -> bytes | None:
        for name in names_with_a_socket(".", self._key):
            answer = None if name in self._passed else self._ask_host(name)
            if answer:
                return answer
        return None

    def _ask_new_host(self) -> bytes | None:
        from kward_host.frontends.guard.launch import launch

        link.seconds_until(self._deadline)
        name = self._first_free_name()
        if not launch(name, self._workspace, self._config, self._variables):
            self._wait_for_lock(name)
            return None
        answer = self._ask_host(name)
        if answer is None and name not in self._passed:
            self._failed_starts += 1
            if self._failed_starts >= _FAILED_STARTS:
                raise link.HostEnded
        return answer

    def _ask_host(self, name: str) -> bytes | None:
        try:
            reply = link.exchange(name, self._message, self._deadline)
        except link.Frozen:
            self._passed.add(name)
            return None
        if reply == link.UNSUITED:
            self._passed.add(name)
        return reply[1:-1] if reply.startswith(link.ANSWER) else None

    def _first_free_name(self) -> str:
        number = 0
        while host_name(self._key, number) in self._passed:
            number += 1
        return host_name(self._key, number)

    def _wait_for_lock(self, name: str) -> None:
        """Either another call is starting this host, or the last one of this name has not yet ended."""
        since = self._locked_since.setdefault(name, time.monotonic())
        if time.monotonic() - since > _LOCK_SECONDS:
            self._passed.add(name)
        time.sleep(_POLL_SECONDS)

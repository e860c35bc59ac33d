"""Keep an event from going round between servers. Each puts its mark in the event, which its own hooks pass on."""

from __future__ import annotations

import hmac
import json
import secrets
from functools import lru_cache
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.limits import HOST_DEPTH
from kward_host.base.network import is_loopback
from kward_host.base.values import to_text
from kward_host.frontends.serve.access import host_name
from kward_host.frontends.serve.bodies import Request
from kward_host.generations.generation import Generation


class LoopMarks:
    """This server's marks, and the check for them in an event that arrives."""

    def __init__(self, token: str) -> None:
        self._token = token.encode()
        self._process = secrets.token_hex(8)
        self._mark = lru_cache(8)(self._make_mark)

    def onward(self, via: Any, request: Request, generation: Generation) -> str | None:
        """The marks in `via`, and ours. None if the event has come from us, so that our hooks are running already."""
        mark = self._mark(request.headers[b"host"].decode("latin-1"), request.prefix, generation)
        if not via:
            return mark
        passed = to_text(via).split()
        if any(part in each.split("+") for part in mark.split("+") for each in passed):
            return None
        if len(passed) >= HOST_DEPTH:
            raise HostError(f"The event has passed through {len(passed)} servers already. Break the chain of hooks.")
        return " ".join([*passed, mark])

    def _make_mark(self, address: str, prefix: str, generation: Generation) -> str:
        """Replicas know each other by what they share. A loopback name is another server on each machine."""
        if is_loopback(host_name(address)):
            return self._process
        shared = json.dumps([address.lower(), prefix, generation.environment.config.values]).encode()
        return f"{self._process}+{hmac.digest(self._token, shared, 'sha256')[:8].hex()}"

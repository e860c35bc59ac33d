"""A host's connections to a Redis or Valkey server."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from redis import Redis, RedisError, ResponseError
from redis.backoff import NoBackoff
from redis.retry import Retry

from kward_host.base.errors import HostError
from kward_host.base.limits import STORAGE_SERVER_SECONDS
from kward_host.base.tasks.concurrency import now
from kward_host.plugins.services.stores.address import Address

_SLOW_SECONDS = STORAGE_SERVER_SECONDS / 2
_ANY_NUMBER = 2**31  # The client's default would refuse a burst of hooks.


class Server:
    """It connects on first use, and again after any fault. Any thread may use it."""

    def __init__(self, address: Address) -> None:
        self.name = address.name
        self.failures = 0  # A count, by which a caller tells that a plugin's error began here.
        self._client = Redis.from_url(
            address.url,
            socket_timeout=STORAGE_SERVER_SECONDS,
            socket_connect_timeout=STORAGE_SERVER_SECONDS,
            retry=Retry(NoBackoff(), 0),  # A write whose reply was lost may have been made.
            max_connections=_ANY_NUMBER,
            protocol=2,
        )
        self._silence: str | None = None  # Why calls fail without trying.
        self._lock = threading.Lock()
        self._is_closed = False

    @contextmanager
    def client(self) -> Iterator[Any]:
        """Raises HostError. After one slow failure the next fail at once, since a call may be on the event loop."""
        if silence := self._silence:
            raise self.failure(silence)
        began = now()
        try:
            yield self._client
        except (RedisError, OSError) as error:
            self._client.connection_pool.disconnect(inuse_connections=False)  # The name may lead elsewhere by now.
            verb = "refused a command" if isinstance(error, ResponseError) else "cannot be reached"
            message = f"The storage server {self.name} {verb}: {str(error).rstrip('.')}."
            if now() - began > _SLOW_SECONDS:
                self._fall_silent(message)
            raise self.failure(message) from None

    def failure(self, message: str) -> HostError:
        self.failures += 1
        return HostError(message)

    def fault(self) -> str | None:
        """Why the server cannot be used now."""
        try:
            with self.client() as client:
                client.ping()
        except HostError as error:
            return str(error)
        return None

    def ways_to_forget(self) -> Iterator[str]:
        """The server's settings under which values can vanish, as far as it tells us."""
        with suppress(HostError), self.client() as client:
            info = client.info()
            if info.get("aof_enabled") == 0:
                yield "can lose values when it restarts. Set appendonly to yes there."
            if info.get("maxmemory") and str(info.get("maxmemory_policy")).startswith("allkeys"):
                yield "drops values when it is full. Set maxmemory-policy to noeviction there."

    def close(self) -> None:
        self._is_closed = True
        self._client.connection_pool.disconnect()

    def _fall_silent(self, message: str) -> None:
        with self._lock:
            if self._silence is None:
                self._silence = message
                threading.Thread(target=self._listen, name="kward-host storage probe", daemon=True).start()

    def _listen(self) -> None:
        """Until trying is cheap again: the server answers, or refuses promptly."""
        try:
            while not self._is_closed:
                began = now()
                with suppress(RedisError, OSError, ValueError):  # The last is from a socket that `close` has closed.
                    self._client.ping()
                    return
                if now() - began <= _SLOW_SECONDS:
                    return
        finally:
            self._silence = None

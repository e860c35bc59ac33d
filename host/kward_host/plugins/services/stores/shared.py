"""One plugin's or transport's values on a server: a hash of JSON texts, and a sorted set of claims."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from kward_host.plugins.services.stores.carrying import Carrier
from kward_host.plugins.services.stores.local import FileStore
from kward_host.plugins.services.stores.protocol import TURN_SECONDS, exact_text
from kward_host.plugins.services.stores.server import Server

_DELETE = """
local held = redis.call("HGET", KEYS[1], ARGV[1])
redis.call("HDEL", KEYS[1], ARGV[1])
return held
"""
_SWAP = """
local key, seen, value, updater, milliseconds = unpack(ARGV)
local may_reserve = (redis.call("GET", KEYS[2]) or updater) == updater
if (redis.call("HGET", KEYS[1], key) or "null") ~= seen then
  if may_reserve then redis.call("SET", KEYS[2], updater, "PX", milliseconds) end
  return 0
end
redis.call("HSET", KEYS[1], key, value)
if may_reserve then redis.call("DEL", KEYS[2]) end
return 1
"""
# Claims are numbered, since replicas' clocks differ.
_CLAIM = """
if redis.call("ZSCORE", KEYS[1], ARGV[1]) then return 0 end
local last = redis.call("ZRANGE", KEYS[1], -1, -1, "WITHSCORES")[2] or 0
redis.call("ZADD", KEYS[1], last + 1, ARGV[1])
redis.call("ZREMRANGEBYRANK", KEYS[1], 0, ARGV[2])
return 1
"""


class SharedStore:
    """Each change is one command, which the server runs whole or not at all."""

    def __init__(self, server: Server, owner: str, file: FileStore | None) -> None:
        """`file` is where the values were before there was a server."""
        self._server = server
        self._name = f"kward-host:{owner}"
        self._values, self._claims = f"{self._name}:values", f"{self._name}:processed"
        self._texts: dict[str, tuple[str, bytes]] = {}  # Ours and the server's, for a key that was written by hand.
        self.carrier = Carrier(file, server, self._values, self._claims, f"{self._name}:carried") if file else None

    def get(self, key: str) -> Any:
        with self._client(key) as client:
            text = client.hget(self._values, key)
        value = self._parse(key, text)
        if text is not None and (ours := exact_text(value)).encode() != text:
            self._texts[key] = ours, text
        else:
            self._texts.pop(key, None)
        return value

    def put(self, key: str, value: Any) -> None:
        with self._client(key) as client:
            client.hset(self._values, key, exact_text(value))

    def delete(self, key: str) -> Any:
        with self._client(key) as client:
            return self._parse(key, client.eval(_DELETE, 1, self._values, key))

    def swap(self, key: str, seen: str, value: Any, updater: str) -> bool:
        ours, theirs = self._texts.get(key, (seen, seen))
        arguments = key, theirs if ours == seen else seen, exact_text(value), updater, int(TURN_SECONDS * 1000)
        with self._client(key) as client:
            return bool(client.eval(_SWAP, 2, self._values, self._reservation(key), *arguments))

    def reserver(self, key: str) -> str | None:
        with self._server.client() as client:
            updater = client.get(self._reservation(key))
        return str(updater, "ascii") if updater else None

    def claim(self, key: str, max_keys: int) -> bool:
        with self._client() as client:
            return bool(client.eval(_CLAIM, 1, self._claims, key, -min(max_keys, 2**32) - 1))

    def has_keys(self, prefix: str) -> bool:
        with self._client() as client:
            return any(client.hscan_iter(self._values, match=f"{prefix}*", count=1000))

    def state(self) -> Mapping[str, Any]:
        """It writes nothing, not even what is still to be carried over."""
        with self._server.client() as client:
            texts, claims = client.hgetall(self._values), client.zrange(self._claims, 0, -1)
        values = {key.decode(): self._parse(key.decode(), text) for key, text in texts.items()}
        waiting = self.carrier.not_carried() if self.carrier else {}
        claimed = [*waiting.get("processed", ()), *map(bytes.decode, claims)]
        return {"values": waiting.get("values", {}) | values, "processed": dict.fromkeys(claimed)}

    @contextmanager
    def _client(self, key: str | None = None) -> Iterator[Any]:
        if self.carrier and key in (clashes := self.carrier.carry()):
            raise self._server.failure(self.carrier.describe(clashes))
        with self._server.client() as client:
            yield client

    def _reservation(self, key: str) -> str:
        return f"{self._name}:reserved:{key}"

    def _parse(self, key: str, text: bytes | None) -> Any:
        try:
            return None if text is None else json.loads(text)
        except (ValueError, RecursionError):
            where = f"{key} in {self._values} on {self._server.name}"
            raise self._server.failure(f"The stored value {where} is not JSON. Mend or remove it.") from None

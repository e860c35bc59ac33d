"""Carry what a state file holds over to the server, so that switching to one loses nothing and opens nothing."""

from __future__ import annotations

import json
import threading
from collections.abc import Collection, Mapping
from typing import Any

from kward_host.base.files import Version, short_digest, version_of
from kward_host.plugins.services.stores.local import FileStore
from kward_host.plugins.services.stores.protocol import BINDING_PREFIX, exact_text
from kward_host.plugins.services.stores.server import Server

# The server remembers each entry that it has been given, so that a file cannot bring back what was deleted since.
# `before` is what this host last carried for the key, or empty.
_CARRY = """
local key, value, before, mark = unpack(ARGV)
if before == "" and redis.call("SISMEMBER", KEYS[2], mark) == 1 then return 1 end
local held = redis.call("HGET", KEYS[1], key)
if held and held ~= value and held ~= before then return 0 end
redis.call("HSET", KEYS[1], key, value)
redis.call("SADD", KEYS[2], mark)
return 1
"""


class Carrier:
    """It follows the file, since the hooks from before a reload still write there.

    It never changes the file, and never deletes on the server, so that tidying the file away is safe.
    """

    def __init__(self, file: FileStore, server: Server, values: str, claims: str, marks: str) -> None:
        """The last three are names of the server's keys."""
        self._file = file
        self._server = server
        self._values, self._claims, self._marks = values, claims, marks
        self._version: Version = None
        self._carried: dict[str, str] = {}
        self._clashes: Collection[str] = ()
        self._lock = threading.Lock()

    def carry(self) -> Collection[str]:
        """Returns the keys for which the server has another value. Nobody but the user can tell which is right."""
        with self._lock:
            version = version_of(self._file.path)
            if version != self._version or self._clashes:  # A clash may be settled on the server too.
                self._carry(self._file.state(), has_changed=version != self._version)
                self._version = version
            return self._clashes

    def describe(self, clashes: Collection[str]) -> str:
        return (
            f"{self._file.path} and the storage server {self._server.name} have different values for: "
            f"{', '.join(sorted(clashes))}. Remove those keys from the file, and the server's values are used."
        )

    def not_carried(self) -> dict[str, Any]:
        """The part of the file's state that the server has not been given."""
        state = self._file.state()
        with self._server.client() as client:
            marks = client.smembers(self._marks)
        new = [key for key, text in _texts(state).items() if _mark(key, text).encode() not in marks]
        return {**state, "values": {key: state["values"][key] for key in new}}

    def clashes_ahead(self) -> Collection[str]:
        """What `carry` would return. It writes nothing."""
        return self._differing(_texts(self.not_carried()))

    def _differing(self, texts: Mapping[str, str]) -> set[str]:
        """The order of an object's keys makes no difference."""
        with self._server.client() as client:
            held = dict(zip(texts, client.hmget(self._values, list(texts)) if texts else (), strict=True))
        return {key for key in texts if held[key] is not None and _sorted(held[key]) != _sorted(texts[key])}

    def _carry(self, state: Mapping[str, Any], *, has_changed: bool) -> None:
        texts, before = _texts(state), self._carried
        keys = [key for key in texts if texts[key] != before.get(key)]
        claims = list(state.get("processed", ())) if has_changed else []
        with self._server.client() as client:
            commands = client.pipeline(transaction=False)
            for key in keys:
                text = texts[key]
                commands.eval(_CARRY, 2, self._values, self._marks, key, text, before.get(key, ""), _mark(key, text))
            if claims:  # As older than any claim that was made on the server.
                commands.zadd(self._claims, {key: n for n, key in enumerate(claims, -len(claims))}, nx=True)
            replies = commands.execute()
        refused = {key: texts[key] for key, reply in zip(keys, replies, strict=False) if not reply}
        self._clashes = self._differing(refused)
        if equal := [_mark(key, text) for key, text in refused.items() if key not in self._clashes]:
            with self._server.client() as client:
                client.sadd(self._marks, *equal)
        self._carried = {key: text for key, text in texts.items() if key not in self._clashes}


def _texts(state: Mapping[str, Any]) -> dict[str, str]:
    """A key that is not ASCII was written by hand, and no plugin can ask for it."""
    values = state["values"].items()
    return {key: exact_text(value) for key, value in values if key.isascii() and not key.startswith(BINDING_PREFIX)}


def _sorted(text: str | bytes) -> str | None:
    try:
        return json.dumps(json.loads(text), sort_keys=True)
    except (ValueError, RecursionError):
        return None


def _mark(key: str, text: str) -> str:
    return short_digest(f"{key}={text}")

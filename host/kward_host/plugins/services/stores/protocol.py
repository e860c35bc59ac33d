"""What every store does for one plugin or transport."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, Protocol

# A transport's conversations are bound to session files, which only this machine has.
BINDING_PREFIX = "host-binding:"
# How long others give way to one update. Only speed depends on it, so a killed or slow updater holds nothing.
TURN_SECONDS = 0.5


class Store(Protocol):
    """Any method may block, and may raise HostError. Values are frozen on the way in, and copies on the way out."""

    def get(self, key: str) -> Any: ...

    def put(self, key: str, value: Any) -> None: ...

    def delete(self, key: str) -> Any: ...

    def swap(self, key: str, seen: str, value: Any, updater: str) -> bool:
        """Write the value if `seen` is still the `exact_text` of the key. Else reserve the next turn for `updater`."""

    def reserver(self, key: str) -> str | None:
        """The updater that has lost to another, and is trying again."""

    def claim(self, key: str, max_keys: int) -> bool: ...

    def has_keys(self, prefix: str) -> bool: ...

    def state(self) -> Mapping[str, Any]:
        """Everything, as `state.json` would hold it. The caller must not change it."""


def exact_text(value: Any) -> str:
    """Values are compared as text, since `==` takes 1, 1.0 and True for one another."""
    return json.dumps(value, separators=(",", ":"))

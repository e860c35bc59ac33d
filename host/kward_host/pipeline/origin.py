"""Where a session's events come from."""

from __future__ import annotations

import os
from collections import ChainMap
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Origin:
    """The caller's identity and switches. A session's is fixed, so a server makes a session for each request."""

    env: Mapping[str, str] = field(default_factory=dict)  # For command hooks.
    inherits_env: bool = True  # Whether `env` is added to the host's own environment, or replaces it.
    native: Mapping[str, Any] = field(default_factory=dict)  # The event as another agent sent it.
    event_id: str | None = None  # For the first event, if another program has named it already.
    via: str | None = None  # The servers that the request has passed through. Each event carries it on.
    languages: Collection[str] = ()  # If it has any, hooks of other languages do not run.
    stand_in: Callable[[Any], Any] | None = None  # Given a `Hook`, it may return a decision in that hook's place.
    on_decided: Callable[[Any], None] | None = None  # Called with each `Stage` that ran a hook.
    shares_writes: bool = False  # Whether the audit log gets `append_soon`. The caller must then wait for it.

    def environment(self) -> Mapping[str, str]:
        """All of the caller's variables. Copying the host's would cost a quarter of a judged call."""
        if not self.inherits_env:
            return self.env
        return ChainMap(dict(self.env), os.environ) if self.env else os.environ

"""The host's half of `ruby_shim/bridge/caller_environment.rb`: Ruby's `ENV` obeys the same rule as Python's."""

from __future__ import annotations

import os
from typing import Any

from kward_host.base.environment import Caller, SharedEnvironment, current_caller


class CallerEnvironment:
    """Knows whose call each request to one shim process is, and answers that process's questions about variables."""

    def __init__(self, shared: SharedEnvironment) -> None:
        self._shared = shared
        self._callers: dict[int, Caller | None] = {}

    def begin(self, call_id: int, method: str) -> None:
        if method != "load":  # What a file does as it loads is for every caller.
            self._callers[call_id] = current_caller.get()

    def end(self, call_id: int) -> None:
        self._callers.pop(call_id, None)

    def answer(self, question: str, call_id: int, *arguments: Any) -> Any:
        """Names and values travel in hexadecimal, since they need not be text. Raises OtherEnvironment."""
        caller = self._callers.get(call_id)
        if question == "read":
            value = self._shared.read(os.fsdecode(bytes.fromhex(arguments[0])), caller)
            return None if value is None else _hex(value)
        variables = self._shared.for_child(caller) if question == "for_child" else self._shared.read_all(caller)
        return {_hex(name): _hex(value) for name, value in variables.items()}


def _hex(text: str) -> str:
    return os.fsencode(text).hex()

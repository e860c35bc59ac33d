"""The Python half of `require "kward/testing"`: a child of the Ruby test process, which runs the real host for it.

Each request and reply is a line of JSON on the descriptor that the one argument names. The host's shim is the test
process itself, so that a test can stub the plugin's classes: see `ruby_shim/testing/stand_in.rb`.
"""

from __future__ import annotations

import dataclasses
import json
import os
import socket
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from kward_host.base.errors import HostError
from kward_host.base.process.scratch import new_scratch
from kward_host.base.process.user_environment import PLACES
from kward_host.pipeline.outcome import Outcome
from kward_host.ruby.interpreter import SHIM
from kward_host.testing.kit import HookCrashed, LoadedPlugin, started

_STAND_IN = SHIM / "testing" / "stand-in"
_PUBLIC_PROPERTIES = ("schema", "language", "match")


class _Stack:
    """One `load_plugin` of the Ruby test, from its scratch folders on. Its public methods are the requests."""

    _loaded: LoadedPlugin

    def __init__(self) -> None:
        self._open = ExitStack()
        self._scratch = self._open.enter_context(new_scratch())

    def places(self) -> dict[str, object]:
        return {"home": self._scratch.home, "workspace": self._scratch.workspace, "variables": PLACES}

    def load(self, paths: list[str], config: dict[str, Any], fail_on_crash: bool) -> None:
        config["kward_host"] = {**config.get("kward_host", {}), "ruby": str(_STAND_IN)}
        self._loaded = self._open.enter_context(started(self._scratch, paths, config, fail_on_crash))

    def call(self, name: str, arguments: list[Any], options: dict[str, Any]) -> object:
        return getattr(self._loaded, name)(*arguments, **options)

    def get(self, name: str) -> object:
        return getattr(self._loaded, name)

    def set(self, name: str, value: object) -> None:
        setattr(self._loaded, name, value)

    def host(self, name: str) -> object:
        return self._loaded.host.reload() if name == "reload" else getattr(self._loaded.host, name)

    def run_command(self, name: str, args: Any, takes_turns: bool) -> list[object]:
        turns: list[str] = []
        return [self._loaded.run_command(name, args, on_turn=turns.append if takes_turns else None), *turns]

    def close(self) -> None:
        self._open.close()


def _tagged(value: object) -> list[object]:
    """Every value says what it is, so that no plugin's data can be mistaken for a record."""
    fields = _fields_of(value)
    if fields is not None:
        return ["record", {name: _tagged(getattr(value, name)) for name in fields}, type(value).__name__]
    if isinstance(value, Mapping):
        return ["hash", {key: _tagged(item) for key, item in value.items()}]
    if isinstance(value, list | tuple):
        return ["array", [_tagged(item) for item in value]]
    return ["plain", str(value) if isinstance(value, Path) else value]


def _fields_of(value: object) -> list[str] | None:
    if isinstance(value, Outcome):
        return [name for name in dir(value) if not name.startswith("_") and not callable(getattr(value, name))]
    if isinstance(value, BaseModel):
        return [*type(value).model_fields, *(["messages"] if hasattr(value, "messages") else [])]
    if dataclasses.is_dataclass(value):
        shown = [field.name for field in dataclasses.fields(value) if field.repr]
        return [*shown, *(name for name in _PUBLIC_PROPERTIES if hasattr(value, name))]
    return None


def _follow_environment(variables: Mapping[str, str]) -> None:
    """What the test has set must reach `host.secret`, Python plugins and command hooks."""
    for name in os.environ.keys() - variables.keys() - set(PLACES):
        del os.environ[name]
    os.environ.update({name: value for name, value in variables.items() if name not in PLACES})


def _answer(request: dict[str, Any], stacks: dict[int, _Stack]) -> dict[str, object]:
    if request["env"]:
        _follow_environment(request["env"])
    if request["stack"] not in stacks:
        stacks[request["stack"]] = _Stack()
    try:
        return {"value": _tagged(getattr(stacks[request["stack"]], request["method"])(*request["arguments"]))}
    except HookCrashed as error:
        return {"error": "HookCrashed", "message": str(error)}
    except HostError as error:
        return {"error": "HostError", "message": str(error)}
    except (TypeError, ValueError, AttributeError) as error:  # Ruby's arguments come unchecked.
        return {"error": "ArgumentError", "message": str(error)}


def main(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    os.set_blocking(descriptor, True)
    stacks: dict[int, _Stack] = {}
    with socket.socket(fileno=descriptor) as test_process, test_process.makefile("rb") as lines:
        try:
            for request in map(json.loads, lines):
                reply = {"id": request["id"], **_answer(request, stacks)}
                test_process.sendall(json.dumps(reply).encode() + b"\n")
        finally:
            for stack in stacks.values():
                stack.close()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, ConnectionError):  # The test process says why it ended.
        main(int(sys.argv[1]))

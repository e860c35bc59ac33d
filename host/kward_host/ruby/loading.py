"""What a Ruby file registers as it loads: taken down the first time, and checked when a new shim repeats it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from kward_host.base.errors import HostError
from kward_host.plugins.records import Executor, Handler, PluginFile
from kward_host.plugins.registry import Registry
from kward_host.plugins.services.host import Services

_MAY_DIFFER = ("description", "argument_hint")


def host_facts(services: Services) -> dict[str, Any]:
    """What a Ruby `host` holds itself."""
    return {name: getattr(services, name) for name in ("id", "version", "api_version", "config")}


class FirstLoad:
    """Registers what one file declares, and keeps the requests for a `RepeatedLoad`."""

    def __init__(self, file: PluginFile, registry: Registry, runtime: Executor, next_target: Callable[[], int]) -> None:
        self.file = file
        self.services: dict[str, Services] = {}
        self.log: list[tuple[Any, Any]] = []  # Each request, with the reply or the error that it got.
        self._registry = registry
        self._runtime = runtime
        self._next_target = next_target

    def answer(self, method: str, arguments: list[Any]) -> Any:
        try:
            reply = self._identify(arguments) if method == "identify" else self._declare(*arguments)
        except (ValueError, HostError) as error:
            reply = error
        self.log.append((_essence(method, arguments), reply))
        return _give(reply)

    def _identify(self, identity: list[Any]) -> Any:
        plugin = self._registry.identify(self.file, identity)
        number = len(self.file.plugins) - 1
        if plugin.id is None:
            return [number, None]
        try:
            own = self.services[plugin.id] = Services(plugin, self._registry.environment)
        except BaseException:
            self.file.plugins.pop()  # The plugin's code may rescue the error and go on.
            raise
        return [number, host_facts(own)]

    def _declare(self, plugin: int, kind: str, fields: dict[str, Any], line: int | None) -> int:
        target = self._next_target()
        self._registry.declare(self.file, Handler(kind, self.file.plugins[plugin], line, self._runtime, target), fields)
        return target


class RepeatedLoad:
    """Answers a new shim from a `FirstLoad`, and notices if the file now declares other things."""

    def __init__(self, first_load: FirstLoad) -> None:
        self.services = first_load.services
        self._expected = deque(first_load.log)
        self._differed = False

    @property
    def matched(self) -> bool:
        return not (self._differed or self._expected)

    def answer(self, method: str, arguments: list[Any]) -> Any:
        if not self._expected or self._expected[0][0] != _essence(method, arguments):
            self._differed = True
            raise RuntimeError("the file no longer registers the same things")
        return _give(self._expected.popleft()[1])


class LateDeclarations:
    """Registers what plugins declare after their files have loaded. It lives as long as its shim."""

    def __init__(self, registry: Registry, runtime: Executor, next_target: Callable[[], int]) -> None:
        self._registry = registry
        self._runtime = runtime
        self._next_target = next_target
        self._live: list[tuple[Any, int]] = []  # What each declared, and its target.
        self._lost: list[tuple[Any, int]] = []

    def expect_again(self) -> None:
        """Their blocks died with the process. One that is declared again takes its old place."""
        self._lost, self._live = [*self._lost, *self._live], []

    def declare(self, path: str, *arguments: Any) -> int:
        number, kind, fields, line = arguments
        file = next((each for each in self._registry.files if each.path == path and number < len(each.plugins)), None)
        if file is None:
            raise RuntimeError("This plugin has not loaded, so it can register nothing")
        essence = path, _essence("declare", list(arguments))
        entry = next((each for each in self._lost if each[0] == essence), None)
        if entry:
            self._lost.remove(entry)
        else:
            entry = essence, self._next_target()
            self._registry.add_late(file, Handler(kind, file.plugins[number], line, self._runtime, entry[1]), fields)
        self._live.append(entry)
        return entry[1]


def _essence(method: str, arguments: list[Any]) -> Any:
    if method == "identify":
        return arguments
    plugin, kind, fields, _line = arguments
    return plugin, kind, {key: value for key, value in fields.items() if key not in _MAY_DIFFER}


def _give(reply: Any) -> Any:
    if isinstance(reply, Exception):
        raise reply.with_traceback(None)
    return reply

"""Start and stop plugins in Kward's order. A step that fails is a warning, and the others still run."""

from __future__ import annotations

from collections.abc import Awaitable

from kward_host.base.errors import Failure
from kward_host.base.limits import STOP_CALLBACK_SECONDS, STOP_TASKS_SECONDS
from kward_host.plugins.identity import PluginInfo
from kward_host.plugins.records import Executor
from kward_host.plugins.registry import Registry


async def start(registry: Registry, seconds: float) -> None:
    for runtime in dict.fromkeys(registry.runtimes.values()):
        await runtime.activate([plugin for plugin, owner in registry.runtimes.items() if owner is runtime])
    registry.without_storage |= await run_on_start(registry, seconds)


async def run_on_start(registry: Registry, seconds: float, only: Executor | None = None) -> dict[str, Failure]:
    """`only` starts the plugins of one process again, after it was replaced.

    Returns the files whose plugins did not start because the storage server was away.
    """
    stores, without_storage = registry.environment.stores, {}
    for handler in registry.callbacks["on_start"]:
        if only in (None, handler.runtime):
            failures = stores.failures
            failure = await _step(registry, handler.plugin, "start", handler(seconds=seconds))
            if failure and stores.failures > failures:
                without_storage[handler.plugin.path] = failure
    return without_storage


async def stop(registry: Registry, reason: str, seconds: float) -> None:
    """`reason` is "reload" or "shutdown"."""
    seconds = min(seconds, STOP_CALLBACK_SECONDS)
    for close in list(registry.closers):
        await close()
    for handler in registry.callbacks[f"on_{reason}"]:
        await _step(registry, handler.plugin, reason, handler(seconds=seconds))
    for plugin in registry.plugins:
        if plugin.id:
            cleanup = registry.runtimes[plugin.id].clean_up(plugin.id, seconds + STOP_TASKS_SECONDS)
            await _step(registry, plugin, "cleanup", cleanup)


async def _step(registry: Registry, plugin: PluginInfo, name: str, step: Awaitable[object]) -> Failure | None:
    try:
        await step
    except Failure as failure:
        registry.environment.report(failure.diagnostic(f"Kward plugin {name} error", plugin.path))
        return failure
    return None

"""Run what plugins have registered, other than hooks."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from typing import Any, TypeVar

from kward_host.base.errors import Diagnostic, Failure, Report, UsageError
from kward_host.base.spelling import suggest
from kward_host.base.values import freeze
from kward_host.pipeline.scope import Scope
from kward_host.plugins.calls.call import Call
from kward_host.plugins.records import Action, Command, Handler, Result
from kward_host.plugins.registry import Registry
from kward_host.plugins.status import Status, fit, segment_of

T = TypeVar("T")


def find(table: Mapping[str, T], name: str, what: str) -> T:
    if name not in table:
        raise UsageError(f"Unknown plugin {what}: {name}.{suggest(str(name), table) or ' See: kward-host plugins'}")
    return table[name]


async def run(handler: Handler, value: Any, call: Call, label: str, seconds: float | None = None) -> Any:
    """Work that may wait for the user has no deadline. Cancelling the caller cancels the handler."""
    try:
        reply = await handler(value, call, seconds)
    except BaseException as error:
        call.end(cancelled=not isinstance(error, Failure))
        if not isinstance(error, Failure):
            raise
        await call.scope.flush()
        cause = ": ".join(filter(None, (f"{label} failed", error.cause)))
        located = Failure(cause, error.quote, error.note, error.path, error.line).at(handler.plugin.path, handler.line)
        raise located from None
    call.end(cancelled=False)
    await call.scope.flush()
    return reply


async def run_command(command: Command, args: Any, call: Call) -> Result | None:
    label = f"Plugin command /{command.name}"
    if command.arguments:
        value = command.arguments.read(args)
    elif isinstance(args, str | None):
        try:
            value = freeze(args or "")
        except ValueError as error:
            raise UsageError(f"{label} arguments are invalid: {error}") from None
    else:
        raise UsageError(f"{label} has no schema, so its arguments must be text")
    reply = await run(command.handler, value, call, label)
    return None if reply is None and command.arguments is None else _result(reply)


async def run_action(action: Action, args: Any, call: Call, seconds: float | None = None) -> Result:
    label = f"Plugin action {action.id}"
    if not isinstance(args, Mapping):
        raise UsageError(f"{label} arguments must be an object")
    return _result(await run(action.handler, action.arguments.read(args), call, label, seconds))


async def prompt_context(registry: Registry, scope: Scope, seconds: float) -> str | None:
    parts = [
        await _try(handler, None, scope, seconds, "prompt context") for handler in registry.callbacks["prompt_context"]
    ]
    return "\n\n".join(filter(None, parts)) or None


async def status(registry: Registry, scope: Scope, seconds: float, width: int | None) -> Status:
    sources = sorted(registry.statuses.values(), key=lambda source: source.order)
    faults: list[Diagnostic] = []
    # Together, so that slow renderers cost one deadline in all.
    replies = await asyncio.gather(
        *(_try(s.handler, None, scope, seconds, f"status {s.id}", faults.append) for s in sources)
    )
    for fault in faults:
        if fault not in registry.failing_statuses:  # A footer asks every second.
            scope.report(fault)
    registry.failing_statuses = set(faults)
    segments = [segment_of(source, reply) for source, reply in zip(sources, replies, strict=True)]
    return fit([segment for segment in segments if segment], width)


async def publish(registry: Registry, scope: Scope, seconds: float, event: Mapping[str, Any]) -> None:
    for handler in registry.callbacks["on_transcript_event"]:
        await _try(handler, event, scope, seconds, "transcript event")


def _result(reply: Any) -> Result:
    return Result(**reply) if isinstance(reply, dict) else Result(reply)


async def _try(
    handler: Handler, value: Any, scope: Scope, seconds: float, what: str, report: Report | None = None
) -> Any:
    """An error here is a warning, and the other plugins still run."""
    try:
        return await handler(value, Call(scope), seconds)
    except Failure as failure:
        path = handler.plugin.path
        (report or scope.report)(failure.at(path, handler.line).diagnostic(f"Kward plugin {what} error", path))
        return None

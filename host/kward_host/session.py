"""One workspace's view of a host."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from kward_host.base.errors import Failure, HostError, Report, UsageError
from kward_host.base.home import Home
from kward_host.base.values import EMPTY, to_text
from kward_host.dialects.handler_factory import HookFile
from kward_host.dialects.workspace import trust, untrust
from kward_host.generations.gate import Gate
from kward_host.generations.generation import Generation
from kward_host.generations.resources import HostResources
from kward_host.pipeline import tool_calls
from kward_host.pipeline.check import Check
from kward_host.pipeline.decision import ALLOW
from kward_host.pipeline.dispatch import Stage
from kward_host.pipeline.envelope import new_event, sendable
from kward_host.pipeline.frontend import Frontend
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.outcome import Outcome
from kward_host.pipeline.scope import Scope
from kward_host.pipeline.table import HookTable
from kward_host.plugins import operations
from kward_host.plugins.call import Call
from kward_host.plugins.cancellation import Cancellation
from kward_host.plugins.records import Result
from kward_host.plugins.status import Status

T = TypeVar("T")

DECLINED = "Declined: "


class Session:
    """Made by `Host.session`. Set `frontend`, `id`, `name`, `path` and `messages` to what plugins should see."""

    def __init__(self, shared: HostResources, gate: Gate, workspace: Path, env: Mapping[str, str]) -> None:
        self.workspace = workspace
        self.frontend = Frontend()
        self.id: str | None = None
        self.name: str | None = None
        self.path: str | None = None
        self.messages: Sequence[Mapping[str, Any]] = []
        self._shared = shared
        self._gate = gate
        self._scope = Scope(self, str(workspace), env, shared.workers, shared.report)
        self._turns = 0
        self._bundles: HookFile | None = None  # Those that the running turn began with.
        self._read_workspace()

    @property
    def hooks(self) -> Sequence[Hook]:
        """In run order."""
        return self._table(self._gate.generation).hooks

    async def emit(self, name: str, payload: Mapping[str, Any] | None = None, **context: Any) -> Outcome:
        """Send an event through its hooks. `context` may give its `session`, `turn`, `frontend` and `agent`."""
        with Check(self._scope, self._shared.audit) as verdict:
            with await self._gate.lease() as generation:
                stage = self._stage(verdict, generation, name, EMPTY if payload is None else payload, context)
                if stage.matched:
                    off = self._shared.disabled.current()
                    await stage.run(off)
                    if stage.chain.rechecks:
                        await stage.recheck(off)
            return await verdict.outcome()

    async def check_tool(
        self,
        name: str,
        args: Mapping[str, Any],
        *,
        tool_call_id: str | None = None,
        server_name: str | None = None,
        remote_name: str | None = None,
        cwd: str | None = None,
        **context: Any,
    ) -> Outcome:
        """Check a call at every stage, then ask the user once. Run it with `outcome.payload["arguments"]`."""
        with Check(self._scope, self._shared.audit) as verdict:
            with await self._gate.lease() as generation:
                is_plugin = name in generation.registry.tools
                payload = tool_calls.call_payload(name, args, is_plugin, tool_call_id, server_name, remote_name)
                await self._check_stages(verdict, generation, payload, cwd or self._scope.root, context)
            return await verdict.outcome()

    async def call_tool(self, name: str, args: Mapping[str, Any] | None = None) -> str:
        """Check a plugin tool's call and run it. A refusal is the text `Declined: <why>`."""
        operations.find((await self._current()).registry.tools, name, "tool")
        outcome = await self.check_tool(name, EMPTY if args is None else args)
        if not outcome.allowed:
            return DECLINED + refusal(outcome, name)
        return await run_checked_tool(self, outcome, run_plugin_tool(self, name, outcome.payload["arguments"]))

    async def run_command(
        self,
        name: str,
        args: str | Mapping[str, Any] = "",
        *,
        on_turn: Callable[[str], Awaitable[object]] | None = None,
    ) -> Result | None:
        """With `on_turn`, the command may request a model turn: it gets the instructions once the command is done."""
        command = operations.find((await self._current()).registry.commands, name.removeprefix("/"), "command")
        call = Call(self._scope, Cancellation(), may_ask=True, may_request_turn=on_turn is not None)
        result = await operations.run_command(command, args, call)
        if on_turn and call.turn_request is not None:
            await on_turn(call.turn_request)
        return result

    async def run_action(self, id: str, args: Mapping[str, Any] | None = None) -> Result:
        action = operations.find((await self._current()).registry.actions, id, "action")
        return await operations.run_action(action, EMPTY if args is None else args, self._scope)

    async def prompt_context(self) -> str | None:
        """What plugins want in the system prompt."""
        return await self._consult(operations.prompt_context)

    async def status(self, *, width: int | None = None) -> Status:
        return await self._consult(operations.status, width)

    async def publish(self, type: str, payload: Mapping[str, Any] | None = None) -> None:
        """Give a transcript event to the plugins that observe them."""
        await self._consult(operations.publish, {"type": str(type), "payload": sendable(payload or {}, "The payload")})

    async def trust(self) -> None:
        """Trust the workspace's `.kward/hooks.json` and `.lxz/hooks/*.json` as they are now."""
        await self._change_trust(trust)

    async def untrust(self) -> None:
        await self._change_trust(untrust)

    async def _check_stages(self, verdict: Check, generation: Generation, payload: Any, cwd: str, context: Any) -> None:
        off = self._shared.disabled.current()
        call = self._stage(verdict, generation, "tool_call_before", payload, context)
        await call.run(off)
        if not call.denied and (following := tool_calls.own_event(call.event.payload, cwd)):
            own = self._stage(verdict, generation, *following, context)
            await own.run(off)
            await own.recheck(off)
            if own.denied:
                return
            before, after = own.emitted.payload, own.event.payload
            call.rewrite({"arguments": {key: after[key] for key in after if after[key] != before.get(key)}})
        await call.recheck(off)
        if not call.denied:
            decision = generation.permissions.decide(call.event.payload, to_text(call.event.workspace.get("root")))
            verdict.policy = None if decision is ALLOW else decision

    def _stage(self, verdict: Check, generation: Generation, name: str, payload: Any, context: Any) -> Stage:
        table = self._table(generation)
        chain = table.chains.get(name) or table.chain_for_unknown_event(name, self._shared.report)
        verdict.secrets = generation.environment.secrets
        verdict.stages.append(stage := Stage(chain, new_event(chain, payload, self._scope, context), self._scope))
        return stage

    async def _current(self) -> Generation:
        """For work that a reload does not wait for."""
        with await self._gate.lease() as generation:
            return generation

    async def _consult(self, operation: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        with await self._gate.lease() as generation:
            seconds = generation.settings.hook_timeout_seconds
            answer = await operation(generation.registry, self._scope, seconds, *arguments)
        await self._scope.flush()
        return answer

    async def _change_trust(self, change: Callable[[Home, Path, Report], object]) -> None:
        if (home := self._shared.home) is None:
            raise UsageError("Trust is kept in the home folder, and this host has none.")
        await self._shared.workers.in_thread(lambda: change(home, self.workspace, self._shared.report))
        (await self._current()).epoch = object()
        self._read_workspace()

    def _table(self, generation: Generation) -> HookTable:
        if self._epoch is not generation.epoch:
            self._read_workspace()
        if isinstance(self._hooks, str):
            raise HostError(self._hooks)
        return self._hooks

    def _read_workspace(self) -> None:
        generation = self._gate.generation
        self._epoch = generation.epoch
        self._hooks: HookTable | str  # Or why no event may pass.
        try:
            entries, faults = generation.workspace(self.workspace)
            for fault in faults:
                self._shared.report(fault)
            generation.check_strict(faults)
            self._hooks = generation.table_with(entries, self._bundles)
        except HostError as error:
            self._hooks = str(error)


async def behind(session: Session) -> tuple[Generation, Scope]:
    """For our own agent and frontends, which use more than the public API has."""
    return await session._current(), session._scope


def scope_of(session: Session) -> Scope:
    return session._scope


@contextmanager
def one_turn(session: Session) -> Iterator[None]:
    """Around a turn of an agent, which keeps the bundles that it began with through any reload."""
    session._bundles = session._bundles or session._gate.generation.bundles
    session._turns += 1
    try:
        yield
    finally:
        session._turns -= 1
        if not session._turns:
            kept, session._bundles = session._bundles, None
            if kept is not session._gate.generation.bundles:
                session._read_workspace()


async def run_plugin_tool(session: Session, name: str, arguments: Mapping[str, Any]) -> str:
    """Without any check."""
    tool = operations.find((await session._current()).registry.tools, name, "tool")
    call = Call(session._scope, Cancellation(), may_ask=True)
    return await operations.run(tool.handler, sendable(arguments, "The arguments"), call, f"Plugin tool {name}") or ""


async def run_checked_tool(
    session: Session, checked: Outcome, work: Awaitable[str], heed: Callable[[Outcome], object] = bool
) -> str:
    """Do the work of an allowed tool call, and emit the events that follow it. `heed` gets their outcomes."""

    async def follow(error: str | None, content: str) -> None:
        for name, payload in tool_calls.after_events(checked.payload, session._scope.root, error, content):
            heed(await session.emit(name, payload))

    try:
        text = await work
    except Exception as error:
        await follow(error.quote if isinstance(error, Failure) and error.quote else str(error), "")
        raise
    await follow(None, text)
    return text


def refusal(outcome: Outcome, tool: str) -> str:
    if outcome.decision == "deny":
        return outcome.message or f"tool call denied: {tool}"
    if any(run.decision == "ask" and run.applied for run in outcome.trace):
        return outcome.message or f"tool call approval denied: {tool}"
    return f"tool execution denied by user: {tool}"

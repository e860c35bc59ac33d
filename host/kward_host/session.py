"""One workspace's view of a host."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from kward_host.base.errors import Diagnostic, Failure, Report, UsageError
from kward_host.base.home import Home
from kward_host.base.values import EMPTY, thaw, to_text, valid_text
from kward_host.dialects.workspace import trust, untrust
from kward_host.generations.generation import Generation
from kward_host.generations.workspaces import WorkspaceHooks
from kward_host.operations import HostParts, Operations
from kward_host.pipeline.call_effects import CallEffects
from kward_host.pipeline.catalog import RESULT_FIELDS
from kward_host.pipeline.check import Check
from kward_host.pipeline.decision import ALLOW, Decision
from kward_host.pipeline.dispatch import Stage
from kward_host.pipeline.envelope import Unsendable, new_event, sendable
from kward_host.pipeline.frontend import Frontend
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.origin import Origin
from kward_host.pipeline.outcome import Outcome, guard_failures
from kward_host.pipeline.scope import Scope
from kward_host.pipeline.table import HookTable
from kward_host.pipeline.tools import commits, tool_calls
from kward_host.pipeline.tools.session_tools import SessionTools
from kward_host.pipeline.tools.tool_map import ToolMap
from kward_host.pipeline.tools.tool_result import RewrittenError, ToolResult, refusal, report_hints
from kward_host.pipeline.tools.withholding import TOO_LARGE, guards_in_force, withhold_if_unchecked
from kward_host.plugins import operations
from kward_host.plugins.calls.call import Call
from kward_host.plugins.calls.cancellation import Cancellation
from kward_host.plugins.extensions.tabs import Tab
from kward_host.plugins.records import Extension, Result
from kward_host.plugins.status import Status

T = TypeVar("T")


class Session(Operations):
    """One workspace's view of a host, made by `Host.session`. It works until the host closes, and needs no closing.

    Set `frontend`, `id`, `name`, `path` and `messages` to what plugins should see.
    """

    def __init__(self, host: HostParts, hooks: WorkspaceHooks, origin: Origin) -> None:
        self.workspace = hooks.root
        self.frontend = Frontend()
        self.id: str | None = None
        self.name: str | None = None
        self.path: str | None = None
        self.messages: Sequence[Mapping[str, Any]] = []
        self._host = host
        self._resources = host.resources
        self._gate = host.keeper.gate
        self._hooks = hooks
        self._tools = SessionTools(host.resources.report)
        self._scope = Scope(self, str(hooks.root), origin, host.resources.workers, host.resources.report)

    @property
    def hooks(self) -> Sequence[Hook]:
        """In run order."""
        return self._hooks.table().hooks

    @property
    def tool_map(self) -> ToolMap:
        """Which of your tools are Kward's under another name. Assign a mapping: `{"bash": "run_shell_command"}`."""
        return self._tools.written

    @tool_map.setter
    def tool_map(self, tools: ToolMap) -> None:
        self._tools.replace(tools)

    async def emit(self, name: str, payload: Mapping[str, Any] | None = None, **context: Any) -> Outcome:
        """Send an event through its hooks. `context` may give its `session`, `turn`, `frontend` and `agent`."""
        with Check(self._scope, self._resources.audit, self._resources.recorder) as check:
            with await self._gate.lease() as generation:
                stage = await self._stage(check, generation, name, EMPTY if payload is None else payload, context)
                if stage.matched:
                    await self._run(stage)
            return await check.outcome()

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
        """Check a call at every stage, then ask the user once. Run it with `outcome.arguments`."""
        with Check(self._scope, self._resources.audit, self._resources.recorder) as check:
            with await self._gate.lease() as generation:
                about = generation.registry.tools, tool_call_id, server_name, remote_name
                try:
                    payload = self._tools.payload(name, args, *about)
                    if not self._scope.origin.native:  # Another agent's tools are described by its own module.
                        self._tools.warn_if_unguarded(name, payload, self.hooks)
                    await self._check_stages(check, generation, payload, cwd or self._scope.root, context)
                except (tool_calls.MalformedCall, Unsendable) as error:  # An unsendable context raises again.
                    if not check.stages:
                        payload = self._tools.payload(name, EMPTY, *about)
                        await self._stage(check, generation, "tool_call_before", payload, context)
                    check.policy, args = Decision("deny", self._tools.in_own_names(name, error)), EMPTY
            own_arguments = self._own_arguments(check, name, args) if args and name in self._tools.mapped else None
            outcome = await check.outcome()
            if own_arguments is not None:
                outcome.arguments = own_arguments
            return outcome

    async def after_tool(
        self,
        name: str,
        args: Mapping[str, Any],
        result: str = "",
        *,
        error: str | None = None,
        tool_call_id: str | None = None,
        server_name: str | None = None,
        remote_name: str | None = None,
        cwd: str | None = None,
        **context: Any,
    ) -> Outcome:
        """Send the events that follow a tool which you ran, with its `result`, or with the `error` that it raised.

        Give the model `outcome.result`.
        """
        tools = (await self.started_generation()).registry.tools
        call = self._tools.payload(name, args, tools, tool_call_id, server_name, remote_name)
        ending = tool_calls.Ending.reported(call, cwd or self._scope.root, result, error)
        outcome = await self.end_tool(ending, **context)
        report_failures(self, outcome)
        return outcome

    async def call_tool(self, name: str, args: Mapping[str, Any] | None = None) -> str:
        """Check a plugin tool's call and run it. A refusal is the text `Declined: <why>`."""
        return (await check_and_call_tool(self, name, EMPTY if args is None else args)).text

    async def run_command(
        self,
        name: str,
        args: str | Mapping[str, Any] = "",
        *,
        on_turn: Callable[[str], Awaitable[object]] | None = None,
    ) -> Result | None:
        """With `on_turn`, the command may request a model turn: it gets the instructions once the command is done."""
        command = operations.find(
            (await self.started_generation()).registry.commands, name.removeprefix("/"), "command"
        )
        call = Call(self._scope, Cancellation(), may_ask=True, may_request_turn=on_turn is not None)
        result = await operations.run_command(command, args, call)
        if on_turn and call.turn_request is not None:
            await on_turn(call.turn_request)
        return result

    async def run_action(self, id: str, args: Mapping[str, Any] | None = None) -> Result:
        action = operations.find((await self.started_generation()).registry.actions, id, "action")
        return await operations.run_action(action, EMPTY if args is None else args, Call(self._scope))

    async def prompt_context(self) -> str | None:
        """What plugins want in the system prompt."""
        return await self._ask_plugins(operations.prompt_context)

    async def status(self, *, width: int | None = None) -> Status:
        return await self._ask_plugins(operations.status, width)

    async def publish(self, type: str, payload: Mapping[str, Any] | None = None) -> None:
        """Give a transcript event to the plugins that observe them."""
        await self._ask_plugins(
            operations.publish, {"type": str(type), "payload": sendable(payload or {}, "The payload")}
        )

    async def trust(self) -> None:
        """Trust the workspace's `.kward/hooks.json` and `.lxz/hooks/*.json` as they are now."""
        await self._change_trust(trust)

    async def untrust(self) -> None:
        await self._change_trust(untrust)

    async def _check_stages(
        self, check: Check, generation: Generation, payload: Mapping[str, Any], cwd: str, context: Mapping[str, Any]
    ) -> None:
        disabled = self._resources.disabled.current()
        check.cwd = cwd
        effects = CallEffects(self._scope.origin, cwd, generation.settings.wrappers, self._scope.workers)
        call = await self._stage(check, generation, "tool_call_before", payload, context, effects)
        await call.run(disabled)
        own = None
        if not call.denied and (following := tool_calls.own_event(call.event.payload, cwd)):
            own = await self._stage(check, generation, *following, context, effects)
            own.add_metadata(call.event.metadata)
            await own.run(disabled)
            await own.recheck(disabled)
            call.add_metadata(own.event.metadata)
            if own.denied:
                return
            before, after = own.emitted.payload, own.event.payload
            call.rewrite({"arguments": {key: after[key] for key in after if after[key] != before.get(key)}})
        await call.recheck(disabled)
        if not call.denied:
            decision = await effects.promptly(lambda: generation.permissions.decide(call.event))
            check.policy = None if decision is ALLOW else decision
            if own and own.event.name == "shell_command_before" and decision.decision != "deny":
                await self._check_commits(check, generation, own, context)

    async def _check_commits(
        self, check: Check, generation: Generation, shell: Stage, context: Mapping[str, Any]
    ) -> None:
        """Fire the event of each commit that our Git hook will not fire it for."""
        if not self._hooks.table().chains[commits.EVENT].hooks:
            return
        for commit in await shell.event.promptly(lambda: commits.unhooked_commits(shell.event.effects)):
            payload = {"root": commit.root, "message": commit.message}
            stage = await self._stage(check, generation, commits.EVENT, payload, context)
            await self._run(stage)
            if stage.denied:
                return
            if not commit.is_known and any(hook.is_guard for hook, *_ in stage.steps):
                check.policy = check.policy or commits.UNKNOWN_MESSAGE

    async def _run(self, stage: Stage) -> None:
        disabled = self._resources.disabled.current()
        await stage.run(disabled)
        if stage.event is not stage.emitted:
            await stage.recheck(disabled)
        withhold_if_unchecked(stage, disabled)

    def _own_arguments(self, check: Check, name: str, given: Mapping[str, Any]) -> dict[str, Any] | None:
        """A rewrite that the mapped tool cannot take denies the call, since it may have been a redaction."""
        try:
            return self._tools.own_arguments(name, given, thaw(check.stages[0].event.payload["arguments"]))
        except ValueError as error:
            check.policy = Decision("deny", f"A hook changed the arguments of {name}, but {error}.")
            return None

    async def _stage(
        self,
        check: Check,
        generation: Generation,
        name: str,
        payload: object,
        context: Mapping[str, Any],
        effects: CallEffects | None = None,
    ) -> Stage:
        table = self._hooks.table()
        chain = table.chains.get(name) or table.chain_for_unknown_event(name, self._resources.report)
        check.secrets = generation.environment.secrets
        event = new_event(chain, payload, self._scope, context, effects, generation.settings.wrappers)
        if chain.needs_effects:
            await event.promptly(lambda: chain.look_ahead(event))
        stage = Stage(chain, event, self._scope)
        check.stages.append(stage)
        return stage

    async def _ask_plugins(self, operation: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        with await self._gate.lease() as generation:
            seconds = generation.settings.hook_timeout_seconds
            answer = await operation(generation.registry, self._scope, seconds, *arguments)
        await self._scope.flush()
        return answer

    # The rest is for our own agent and frontends, like `Operations`.

    @property
    def scope(self) -> Scope:
        return self._scope

    def hook_table(self) -> HookTable:
        """Raises HostError while the workspace's hook files cannot be used."""
        return self._hooks.table()

    @property
    def has_usable_hooks(self) -> bool:
        return self._hooks.is_usable

    @property
    def guards_results(self) -> bool:
        """Whether a result that cannot be checked must be withheld. Raises HostError, as `hook_table` does."""
        chains = [self._hooks.table().chains[name] for name in RESULT_FIELDS]
        off = self._resources.disabled.current
        return any(guards_in_force(chain.hooks, chain, off()) for chain in chains if chain.hooks)

    async def end_tool(self, ending: tool_calls.Ending, **context: Any) -> Outcome:
        """Send the events that follow a tool. The outcome's `result` is for the model."""
        with Check(self._scope, self._resources.audit) as check:
            with await self._gate.lease() as generation:
                try:
                    payload = ending.payload(ending.result.text)
                    stage = await self._stage(check, generation, ending.event, payload, context)
                except Unsendable:
                    if not self.guards_results:
                        raise
                    stage = await self._stage(check, generation, ending.event, ending.payload(TOO_LARGE), context)
                await self._run(stage)
                own = ending.own_event(to_text(stage.event[RESULT_FIELDS[ending.event]]))
                if own:
                    await self._run(await self._stage(check, generation, *own, context))
            return await check.outcome()

    def with_origin(self, origin: Origin) -> Session:
        """A new session in this workspace, which does not read its hook files again."""
        return Session(self._host, self._hooks, origin)

    def one_turn(self) -> AbstractContextManager[None]:
        """Around an agent's turn, which keeps some dialects' hooks through any reload."""
        return self._hooks.one_turn()

    async def run_tool_unchecked(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        """Run a plugin's tool, once the caller has checked the call. Raises HostError."""
        tool = operations.find((await self.started_generation()).registry.tools, name, "tool")
        call = Call(self._scope, Cancellation(), may_ask=True)
        text = await operations.run(tool.handler, sendable(arguments, "The arguments"), call, f"Plugin tool {name}")
        return ToolResult(text or "")

    async def open_tab(self, tab_type: Extension, descriptor: Mapping[str, Any], surface: str) -> Tab:
        """`tab_type` must be of the generation that serves. Raises HostError."""
        generation = self.generation
        seconds = generation.settings.hook_timeout_seconds
        tab = Tab(tab_type, descriptor, surface, generation.registry, self._scope, seconds)
        await tab.open()
        return tab

    @property
    def _parts(self) -> HostParts:
        return self._host

    async def _change_trust(self, change: Callable[[Home, Path, Report], object]) -> None:
        home = self._resources.home
        if home is None:
            raise UsageError("Trust is kept in the home folder, and this host has none.")
        await self._resources.workers.in_thread(lambda: change(home, self.workspace, self._resources.report))
        await self.started_generation()
        self.read_workspaces_again()


async def check_and_call_tool(session: Session, name: str, args: Mapping[str, Any]) -> ToolResult:
    """`Session.call_tool`, with a result that tells a refusal from the tool's own words."""
    operations.find((await session.started_generation()).registry.tools, name, "tool")
    outcome = await session.check_tool(name, args)
    if not outcome.allowed:
        report_hints(outcome.hints, session.report)
        return ToolResult.declined(refusal(outcome, name))
    return await run_checked_tool(session, outcome, session.run_tool_unchecked(name, outcome.payload["arguments"]))


async def run_checked_tool(
    session: Session,
    checked: Outcome,
    work: Awaitable[ToolResult],
    on_outcome: Callable[[Outcome], object] | None = None,
    **context: Any,
) -> ToolResult:
    """Do the work of an allowed tool call, and return its result as the hooks leave it. Its error is theirs too.

    `on_outcome` gets the outcome of the events that follow the tool. `context` is as for `Session.emit`.
    """

    async def end(result: ToolResult, *, raised: bool) -> str:
        ending = tool_calls.Ending(checked.payload, str(session.workspace), result, raised)
        outcome = await session.end_tool(ending, **context)
        report_failures(session, outcome)
        if on_outcome:
            on_outcome(outcome)
        return outcome.result

    try:
        result = await work
    except Exception as error:
        reason = valid_text(error.quote if isinstance(error, Failure) and error.quote else str(error))
        final = await end(ToolResult(reason, "failed"), raised=True)
        if final == reason:
            raise
        if isinstance(error, Failure) and error.quote:
            raise type(error)(error.cause, final, error.note, error.path, error.line) from None
        raise RewrittenError(final, type(error)) from None
    return replace(result, text=await end(result, raised=False))


def report_failures(session: Session, outcome: Outcome) -> None:
    for text in guard_failures(outcome):
        session.report(Diagnostic(text))

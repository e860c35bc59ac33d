"""Send past calls through a host of their own, which leaves no trace."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from kward_host.base.errors import Diagnostic, HostError, Report, UsageError
from kward_host.frontends.shared.replay.comparison import Comparison, Replayed
from kward_host.frontends.shared.replay.history import read_calls
from kward_host.generations.sources import REHEARSING
from kward_host.handlers.http import HttpHook
from kward_host.handlers.mcp import McpHook
from kward_host.handlers.model import ModelHook
from kward_host.handlers.runners import HandlerRunner
from kward_host.host import Host
from kward_host.pipeline.decision import ALLOW, Decision
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.origin import Origin
from kward_host.pipeline.recording.call import RecordedCall, Verdict
from kward_host.pipeline.recording.masking import mask, masked_call
from kward_host.pipeline.tools.tool_map import read_tool_map
from kward_host.session import Session

# The hooks that reach beyond this machine, cost money or act, by what `--include` calls them.
_KINDS = {HttpHook: "http", ModelHook: "model", McpHook: "mcp"}
OPTIONAL_KINDS = ("async", *_KINDS.values())


@asynccontextmanager
async def rehearsal(
    folders: Sequence[str], workspace: str, report: Report, without: Sequence[Path] = ()
) -> AsyncIterator[Rehearsal]:
    """Raises HostError if a hook did not load, since "nothing changes" would then mislead."""
    mode = replace(REHEARSING, without=[path.resolve() for path in without])
    async with Host(on_diagnostic=report, plugin_dirs=folders, workspace=workspace, mode=mode) as host:
        broken = {str(fault.path) for fault in host.generation.faults if fault.level == "error"}
        broken -= host.generation.disabled.current().keys()
        if broken:
            raise HostError(f"No call is replayed until this is fixed or disabled: {', '.join(sorted(broken))}")
        yield Rehearsal(host, Path(workspace).resolve())


class Rehearsal:
    """Replays calls in one open host."""

    def __init__(self, host: Host, workspace: Path) -> None:
        self.host = host
        self._workspace = workspace
        self._sessions: dict[str, Session] = {}
        self._latest: deque[RecordedCall] = deque(maxlen=1)
        self.host.use_recorder().in_memory = self._latest

    async def history(self, files: Sequence[Path], tried: Collection[RecordedCall] = ()) -> list[RecordedCall]:
        """The calls in these files and those that were just `tried`, each once, oldest first."""
        tools = read_tool_map(self.host.generation.settings.tools)
        read = await self.host.workers.in_thread(lambda: read_calls(files, tools, self.host.report))
        by_id = {call.id: call for call in (*read, *tried)}
        return sorted(by_id.values(), key=lambda call: call.time)

    async def compare(
        self,
        calls: Sequence[RecordedCall],
        included: Collection[str] = (),
        on_call: Callable[[int], None] | None = None,
    ) -> Comparison:
        """One call at a time and in their order, since a plugin may count. What it returns has no known secret."""
        comparison = Comparison()
        for done, call in enumerate(calls, 1):
            try:
                now = await self._verdict(call, partial(_stand_in, call, included, comparison.left_out))
            except UsageError as error:
                self.host.report(Diagnostic(f"The call {call.id} is not replayed: {error}"))
            else:
                comparison.replayed.append(self._masked(Replayed(call, now)))
            if on_call:
                on_call(done)
        return comparison

    async def _verdict(self, call: RecordedCall, stand_in: Callable[[Hook], Decision | None]) -> Verdict:
        origin = Origin(native=call.native, event_id=call.id, stand_in=stand_in)
        session, payload = self._session_at(call.root).with_origin(origin), call.payload
        identity = call.context.get("session", {})
        session.id, session.name, session.path = (identity.get(part) for part in ("id", "name", "path"))
        self._latest.clear()
        if not call.is_tool_call:
            await session.emit(call.event, payload, **call.context)
        else:
            await session.check_tool(
                payload["tool_name"],
                payload["arguments"],
                tool_call_id=payload.get("tool_call_id"),
                server_name=payload.get("server_name"),
                remote_name=payload.get("remote_name"),
                cwd=call.cwd,
                **call.context,
            )
        if not self._latest:
            raise UsageError(f"{call.event} is no event that can stop anything here.")
        return self._latest[0].verdict

    def _session_at(self, root: str) -> Session:
        """A call from a folder that is gone meets the hook files of this workspace."""
        if root not in self._sessions:
            folder = Path(root) if os.path.isabs(root) and os.path.isdir(root) else self._workspace
            self._sessions[root] = self.host.session_from(Origin(), folder)
        return self._sessions[root]

    def _masked(self, replayed: Replayed) -> Replayed:
        """A hook may put a secret in its rewrite, which the recording has only masked."""
        if not (replayed.now.steps or replayed.differs):
            return replayed
        secrets = self.host.secrets
        call = replace(masked_call(replayed.call, secrets), is_masked=replayed.call.is_masked)
        return Replayed(call, mask(replayed.now, secrets))


def _stand_in(call: RecordedCall, included: Collection[str], left_out: dict[str, str], hook: Hook) -> Decision | None:
    """A hook that is left out answers as it did then, so that leaving it out changes nothing."""
    is_async = isinstance(hook.runner, HandlerRunner) and hook.runner.async_hooks
    kinds = ["async" if is_async else None, _KINDS.get(type(hook.target))]
    missing = [kind for kind in kinds if kind and kind not in included]
    if not missing:
        return None
    left_out[hook.id] = ",".join(missing)
    for step in call.verdict.steps:
        if (step.event, step.hook) == (hook.event, hook.id):
            return Decision(step.decision, step.message, step.payload, step.metadata)
    return ALLOW

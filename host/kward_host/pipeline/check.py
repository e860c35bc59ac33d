"""Close an event: put its asks to the user once, write its audit records, and give its outcome."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from kward_host.pipeline.approval import ApprovalAnswer, ask_for_approval
from kward_host.pipeline.audit.log import AuditLog
from kward_host.pipeline.audit.records import CheckRecords
from kward_host.pipeline.decision import Decision, message_for_the_user
from kward_host.pipeline.dispatch import Stage
from kward_host.pipeline.outcome import Outcome, combine
from kward_host.pipeline.scope import Scope

if TYPE_CHECKING:
    from kward_host.pipeline.recording.recorder import Recorder


class Check:
    """The stages of one event or tool call. As a context manager it audits them, however the block ends."""

    def __init__(self, scope: Scope, audit: AuditLog | None, recorder: Recorder | None = None) -> None:
        self.stages: list[Stage] = []
        self.policy: Decision | None = None  # The permission policy's, unless it allows.
        self.secrets: Collection[str] = ()
        self.cwd: str | None = None  # Where a tool call runs. An event by itself has none.
        self._recorder = recorder
        self._scope = scope
        self._audit = audit
        self._answer: ApprovalAnswer | None = None

    def __enter__(self) -> Check:
        return self

    def __exit__(self, error: type[BaseException] | None, *_details: object) -> None:
        listener = self._scope.origin.on_decided
        if listener and error is None:
            for stage in self.stages:
                if stage.steps:
                    listener(stage)
        if self._recorder and error is None and self.stages[0].chain.type.stops:
            self._recorder.add(self.stages, self.policy, self._scope, self.cwd, self.secrets)
        if self._audit is None:
            return
        ended_as = None
        if error:
            ended_as = "error" if issubclass(error, Exception) else "cancelled"
        records, lines = CheckRecords(self.stages, self.secrets), ""
        for stage in self.stages:
            policy = self.policy if stage is self.stages[0] else None
            if stage.steps or stage.disabled or policy or (error and stage.matched):
                lines += records.lines(stage, policy, self._answer, ended_as)
        if lines and self._scope.origin.shares_writes:
            self._audit.append_soon(lines)
        elif lines:
            self._audit.append(lines)

    async def outcome(self) -> Outcome:
        decided: list[tuple[str, Decision]] = []
        for stage in self.stages:
            decided += stage.decisions
        if self.policy:
            decided.append(("permissions", self.policy))
        if self._scope.sending:
            await self._scope.flush()
        if not decided:
            return Outcome(self.stages, (), approved=False)
        decisions = [decision for _, decision in decided]
        if combine(decisions).decision == "ask":
            asks = [(who, message_for_the_user(each)) for who, each in decided if each.decision == "ask"]
            self._answer = await self._ask(asks)
        return Outcome(self.stages, decisions, approved=self._answer in ("approved", "not needed"))

    async def _ask(self, asks: Sequence[tuple[str, str | None]]) -> ApprovalAnswer:
        first = self.stages[0]
        if not first.chain.type.stops:
            return "not needed"
        return await ask_for_approval(self._scope, first.event.id, first.event.name, first.event.payload, asks)

"""Run one event of another agent as Kward events, and gather what the hooks want."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.values import to_text
from kward_host.foreign.protocol import ForeignAgent, Reply, Role
from kward_host.foreign.tools import ToolCall, result_text, their_input
from kward_host.pipeline.extra_rounds import ExtraRounds, out_of_rounds
from kward_host.pipeline.frontend import Frontend
from kward_host.pipeline.outcome import Outcome
from kward_host.pipeline.tool_calls import after_events, call_payload, error_events
from kward_host.pipeline.tool_result import ToolResult, refusal
from kward_host.session import Session

_SESSION_EVENTS = {"resume": "session_resume", "fork": "session_fork", "compact": None}


@dataclass
class SessionMemory:
    """What is remembered between the events of one of an agent's sessions."""

    prompt: str | None = None
    rounds: ExtraRounds = field(default_factory=ExtraRounds)
    sent_back_for: str | None = None
    told: set[str] = field(default_factory=set)


class _Notes(Frontend):
    def __init__(self, agent: ForeignAgent, reply: Reply, also: Frontend) -> None:
        self.name = agent.name
        self.forwards_asks = agent.can_ask
        self._reply = reply
        self._also = also

    async def say(self, text: str) -> None:
        self._reply.notes.append(text)
        await self._also.say(text)


class Translation:
    """One event of another agent, on its way through a session. `reply` gathers what the hooks want."""

    def __init__(
        self, agent: ForeignAgent, event: Mapping[str, Any], session: Session, memory: SessionMemory, **context: Any
    ) -> None:
        """`context` goes into each event. Its `workspace` is the agent's, if that is not the session's own."""
        self.reply = Reply()
        self._agent = agent
        self._event = event
        self._session = session
        self._memory = memory
        self._root: str = context["workspace"]["root"] if "workspace" in context else str(session.workspace)
        session.frontend = _Notes(agent, self.reply, session.frontend)
        session.id, session.path = event.get("session_id"), event.get("transcript_path")
        turn = {
            "id": event.get("turn_id") or event.get("prompt_id"),
            "tool": event.get("tool_name"),
            "trigger": event.get("trigger"),
        }
        model = {"model": event.get("model"), "id": event.get("agent_id"), "type": event.get("agent_type")}
        self._context: dict[str, Any] = {"turn": _present(turn), "agent": _present(model), **context}

    async def run(self, role: Role) -> None:
        """Raises HostError."""
        try:
            await getattr(self, f"_{role}")()
        except ValueError as error:
            raise UsageError(f"{error}.") from None

    async def _start(self) -> None:
        event, path = _SESSION_EVENTS.get(to_text(self._event.get("source")), "session_create"), self._session.path
        payloads: dict[str, dict[str, Any]] = {
            "session_create": {"action": "create"},
            "session_resume": {"action": "resume", "path": path},
            "session_fork": {"source_path": None, "path": path, "entry_id": None},
        }
        if event:
            await self._emit(event, payloads[event])
        context = await self._session.prompt_context()
        if context:
            self.reply.context.insert(0, context)

    async def _prompt(self) -> None:
        memory = self._memory
        prompt = self._agent.users_prompt(to_text(self._event.get("prompt")), memory.sent_back_for)
        if prompt is None:
            return
        memory.prompt, memory.sent_back_for = prompt, None
        outcome = await self._emit("turn_start", {"input": prompt, "display_input": prompt})
        if not outcome.allowed:
            self.reply.block = outcome.message or "A hook denied this prompt."
        elif outcome.payload["input"] != prompt:
            why = outcome.message or ""
            self.reply.block = f"A hook wants to rewrite a prompt, which {self._agent.title} cannot do. {why}".strip()

    async def _stop(self) -> None:
        memory = self._memory
        if self._event.get("stop_hook_active") is True:  # A prompt in between was not the user's, whatever it said.
            memory.rounds.used = max(memory.rounds.used, 1)
        elif memory.sent_back_for is None:
            memory.rounds = ExtraRounds()
        self._context["turn"]["rounds"] = memory.rounds.used
        answer = self._event.get("last_assistant_message", self._event.get("prompt_response"))
        outcome = await self._emit("turn_end", {"input": memory.prompt, "answer": answer})
        if outcome.decision != "deny":
            return
        reason = outcome.message or "A hook asks you to keep going."
        if not memory.rounds.take():
            self.reply.notes.append(out_of_rounds(reason))
            return
        self.reply.block = reason
        memory.sent_back_for = "\n".join([reason, *self.reply.context]).strip()

    async def _before_compact(self) -> None:
        outcome = await self._emit("session_compact_before", {"instructions": self._event.get("custom_instructions")})
        if not outcome.allowed:
            self.reply.block = outcome.message or "A hook denied compaction."

    async def _after_compact(self) -> None:
        await self._emit("session_compact_after", {"old_message_count": None, "new_message_count": None})

    async def _subagent_start(self) -> None:
        await self._subagent("worker_job_start_after", "running")

    async def _subagent_stop(self) -> None:
        await self._subagent("worker_job_ready_for_review", "ready_for_review")

    async def _subagent(self, name: str, status: str) -> None:
        role = self._event.get("agent_type")
        if role:  # Claude's own compaction ends as a subagent with no type.
            worker = {"worker_id": self._event.get("agent_id"), "role": role, "title": None, "status": status}
            await self._emit(name, worker | {"session_path": self._event.get("agent_transcript_path")})

    async def _before_tool(self) -> None:
        call = self._agent.tool_call(self._event, self._root)
        if not self._agent.is_patch(call):
            arguments = await self._check(call)
            if self.reply.block is None and arguments != call.arguments:
                self._express(call, arguments)
            call = ToolCall(call.name, arguments, call.cwd)
        for change in self._agent.file_changes(call, self._root):
            if self.reply.block is None and await self._check(change) != change.arguments:
                path = change.arguments["path"]
                self.reply.block = self.reply.block or f"A hook changed {path}, and a patch cannot be rewritten."
        if self.reply.block is None and self.reply.ask is not None and not self._agent.can_ask:
            self.reply.block = (
                f"{self.reply.ask}\nThis needs the user's approval, which {self._agent.title} cannot ask for a hook."
            )

    async def _after_tool(self) -> None:
        response = self._event.get("tool_response")
        await self._ended(self._agent.tool_error(response), result_text(response))

    async def _tool_failure(self) -> None:
        error = to_text(self._event.get("error"))
        await self._ended(error, error)

    async def _ended(self, error: str | None, content: str) -> None:
        call = self._agent.tool_call(self._event, self._root)
        for each in self._agent.file_changes(call, self._root) if self._agent.is_patch(call) else [call]:
            payload = call_payload(
                each.name, each.arguments, False, self._event.get("tool_use_id"), each.server, each.remote
            )
            if error is None or each.name == "run_shell_command":  # To Kward a non-zero exit is a result.
                events = after_events(payload, each.cwd, ToolResult.from_text(content))
            else:
                events = error_events(payload, each.cwd, error)
            for name, fields in events:
                await self._emit(name, fields)

    async def _check(self, call: ToolCall) -> Mapping[str, Any]:
        """The final arguments."""
        names = {"tool_call_id": self._event.get("tool_use_id"), "server_name": call.server, "remote_name": call.remote}
        outcome = self._note(
            await self._session.check_tool(call.name, call.arguments, cwd=call.cwd, **names, **self._context)
        )
        if outcome.decision == "deny":
            self.reply.block = refusal(outcome, call.name)
        elif outcome.decision == "ask":
            asks = [run.message for run in outcome.trace if run.decision == "ask" and run.applied and run.message]
            reasons = [self.reply.ask or "", *(asks or [outcome.message or "A hook asks for approval."])]
            self.reply.ask = "\n".join(reasons).strip()
        arguments: Mapping[str, Any] = outcome.payload["arguments"]
        return arguments

    def _express(self, call: ToolCall, arguments: Mapping[str, Any]) -> None:
        if call.counterpart is None:
            self.reply.new_input = arguments
            return
        changed = {key: value for key, value in arguments.items() if value != call.arguments.get(key)}
        if "timeout_seconds" in changed and (
            "timeout_seconds" not in call.counterpart.names or changed["timeout_seconds"] is None
        ):
            del changed["timeout_seconds"]
            self.reply.notes.append(f"A hook changed this command's timeout, which {self._agent.title} cannot do.")
        try:
            fields = their_input(call.counterpart, changed, self._root)
            if fields:
                self.reply.new_input = {**self._event["tool_input"], **fields}
        except ValueError as error:  # It may have been a redaction, so the original must not run.
            self.reply.block = f"A hook changed {error}, which {self._agent.title}'s tool cannot take."

    async def _emit(self, name: str, payload: Mapping[str, Any]) -> Outcome:
        return self._note(await self._session.emit(name, payload, **self._context))

    def _note(self, outcome: Outcome) -> Outcome:
        self.reply.notes += outcome.warnings
        self.reply.context += outcome.context
        return outcome


def _present(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}

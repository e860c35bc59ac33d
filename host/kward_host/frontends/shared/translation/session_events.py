"""Another agent's events about its session, turns, compaction and subagents, as Kward's."""

from __future__ import annotations

from typing import Any

from kward_host.base.values import to_text
from kward_host.frontends.shared.translation.translation import Translation
from kward_host.pipeline.extra_rounds import ExtraRounds, out_of_rounds

_SESSION_EVENTS = {"resume": "session_resume", "fork": "session_fork", "compact": None}


class SessionEvents:
    """A method for each role of an event that is not about a tool. It lives for one event."""

    def __init__(self, translation: Translation) -> None:
        self._translation = translation
        self._event = translation.event
        self._reply = translation.reply

    async def start(self) -> None:
        event = _SESSION_EVENTS.get(to_text(self._event.get("source")), "session_create")
        path = self._translation.session.path
        payloads: dict[str, dict[str, Any]] = {
            "session_create": {"action": "create"},
            "session_resume": {"action": "resume", "path": path},
            "session_fork": {"source_path": None, "path": path, "entry_id": None},
        }
        if event:
            await self._translation.emit(event, payloads[event])
        context = await self._translation.session.prompt_context()
        if context:
            self._reply.context.insert(0, context)

    async def prompt(self) -> None:
        memory = self._translation.memory
        prompt = self._translation.agent.users_prompt(to_text(self._event.get("prompt")), memory.sent_back_for)
        if prompt is None:
            return
        memory.prompt, memory.sent_back_for = prompt, None
        outcome = await self._translation.emit("turn_start", {"input": prompt, "display_input": prompt})
        if not outcome.allowed:
            self._reply.block = outcome.message or "A hook denied this prompt."
        elif outcome.payload["input"] != prompt and self._translation.agent.can_rewrite_prompts:
            memory.prompt = self._reply.new_prompt = to_text(outcome.payload["input"])
        elif outcome.payload["input"] != prompt:
            reason = f"A hook wants to rewrite a prompt, which {self._translation.agent.title} cannot do."
            self._translation.refuse("turn_start", f"{reason} {outcome.message or ''}".strip(), audited_as=reason)

    async def stop(self) -> None:
        memory = self._translation.memory
        if self._event.get("stop_hook_active") is True:  # A prompt in between was not the user's, whatever it said.
            memory.rounds.used = max(memory.rounds.used, 1)
        elif memory.sent_back_for is None:
            memory.rounds = ExtraRounds()
        self._translation.turn["rounds"] = memory.rounds.used
        answer = self._event.get("last_assistant_message", self._event.get("prompt_response"))
        outcome = await self._translation.emit("turn_end", {"input": memory.prompt, "answer": answer})
        if outcome.decision != "deny":
            return
        self._translation.tell_hints(outcome)
        reason = outcome.reason or "A hook asks you to keep going."
        if not memory.rounds.take():
            self._reply.notes.append(out_of_rounds(reason))
            return
        self._reply.block = reason
        memory.sent_back_for = self._reply.reason.strip()

    async def before_compact(self) -> None:
        outcome = await self._translation.emit(
            "session_compact_before", {"instructions": self._event.get("custom_instructions")}
        )
        if not outcome.allowed:
            self._reply.block = outcome.message or "A hook denied compaction."

    async def after_compact(self) -> None:
        await self._translation.emit("session_compact_after", {"old_message_count": None, "new_message_count": None})

    async def subagent_start(self) -> None:
        await self._subagent("worker_job_start_after", "running")

    async def subagent_stop(self) -> None:
        await self._subagent("worker_job_ready_for_review", "ready_for_review")

    async def _subagent(self, name: str, status: str) -> None:
        role = self._event.get("agent_type")
        if role:  # Claude's own compaction ends as a subagent with no type.
            worker = {"worker_id": self._event.get("agent_id"), "role": role, "title": None, "status": status}
            await self._translation.emit(name, worker | {"session_path": self._event.get("agent_transcript_path")})

"""An agent may run two of our entries for one event, such as the user's and the project's. The hooks run only once."""

from __future__ import annotations

import asyncio
import json
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field, replace

from kward_host.foreign.protocol import Reply
from kward_host.foreign.results import result_text
from kward_host.frontends.shared.translation.heard import Heard

_REMEMBERED = 200
# They tell one event from another, and are the same in each format that an agent has.
_MARKS = ("session_id", "agent_id", "tool_use_id", "timestamp", "turn_id", "prompt_id", "stop_hook_active", "source")


@dataclass
class _Run:
    entries: set[Hashable]  # Those that have had its reply. If one comes again, it brings a new event.
    reply: Reply | None = None  # None if the hooks gave none.
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class TwinEntries:
    """Remembers the latest replies. Nothing is assumed from what is installed, since an agent may skip an entry."""

    def __init__(self) -> None:
        self._runs: OrderedDict[int, _Run] = OrderedDict()

    async def reply(self, heard: Heard, entry: Hashable, run_hooks: Callable[[], Awaitable[Reply]]) -> Reply:
        if heard.event.get("tool_name") and not (heard.event.get("tool_use_id") or heard.event.get("timestamp")):
            return await run_hooks()
        key = self._fingerprint(heard, Reply())
        if (first := self._runs.get(key)) and entry not in first.entries:
            first.entries.add(entry)
            await first.ended.wait()
            if first.reply:
                return _repeated(first.reply, heard)
        run = self._remember(key, _Run({entry}))
        try:
            run.reply = reply = await run_hooks()
        finally:
            run.ended.set()
        if not (reply.new_input is None and reply.new_prompt is None and reply.new_result is None):
            # Some agents show the second entry what the first has made of the event.
            rewritten = replace(reply, new_input=None, new_prompt=None, new_result=None, context=[])
            self._runs.setdefault(self._fingerprint(heard, reply), _Run(run.entries, rewritten, run.ended))
        return reply

    def _remember(self, key: int, run: _Run) -> _Run:
        self._runs[key] = run
        self._runs.move_to_end(key)
        while len(self._runs) > _REMEMBERED:
            self._runs.popitem(last=False)
        return run

    def _fingerprint(self, heard: Heard, changes: Reply) -> int:
        """Of the event as it is after these changes. Whatever somebody else's hook changes makes it another event."""
        event = heard.event
        result = event.get("tool_response") if changes.new_result is None else changes.new_result
        content = (
            event.get("tool_input") if changes.new_input is None else changes.new_input,
            event.get("prompt") if changes.new_prompt is None else changes.new_prompt,
            self._without_context(result_text(result)) if heard.agent.layout.script else result,
        )
        marks = [event.get(name) for name in _MARKS]
        return hash(json.dumps([heard.agent.name, heard.name, marks, content], sort_keys=True))

    def _without_context(self, result: str) -> str:
        """Our script puts the context of earlier replies at the end of a result, where the second script sees it."""
        for run in reversed(self._runs.values()):
            if run.reply and run.reply.context:
                result = result.rstrip("\n").removesuffix(run.reply.context_text.rstrip("\n"))
        return result.rstrip("\n")


def _repeated(reply: Reply, heard: Heard) -> Reply:
    """The decision again, in case the agent heeds only this entry, without what it would show or do twice."""
    if heard.role == "stop":
        return Reply()
    return replace(reply, ask=None if heard.agent.asks_for_each_entry else reply.ask, context=[], notes=[])

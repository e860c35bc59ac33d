"""Answer the events of other agents' sessions, with a safe answer for whatever goes wrong."""

from __future__ import annotations

from collections import OrderedDict, deque
from typing import Any

from kward_host.base.errors import Diagnostic
from kward_host.foreign.protocol import Reply, Role
from kward_host.frontends.shared.refusals import UnreadableCall
from kward_host.frontends.shared.translation.heard import Heard
from kward_host.frontends.shared.translation.session_events import SessionEvents
from kward_host.frontends.shared.translation.tool_events import ToolEvents
from kward_host.frontends.shared.translation.translation import SessionMemory, Translation
from kward_host.session import Session

_SESSIONS = 1000
_UNTOLD = 50


class Responder:
    """Answers other agents' events, and remembers what it must between those of one session.

    A warm host or a server has one, for as long as it runs.
    """

    def __init__(self) -> None:
        self.untold: deque[Diagnostic] = deque(maxlen=_UNTOLD)
        self._known: OrderedDict[tuple[str, str], SessionMemory] = OrderedDict()

    async def reply(self, heard: Heard, session: Session, **context: Any) -> Reply:
        """Run the hooks for an event that has a role. Raises HostError."""
        assert heard.role
        memory = self.memory_of(heard.agent.name, heard.session_id)
        translation = Translation(heard.agent, heard.event, session, memory, **context)
        await _run(heard.role, translation)
        translation.reply.notes += self._news(memory, session.standing_faults)
        return translation.reply

    def memory_of(self, agent: str, session_id: str) -> SessionMemory:
        memory = self._known.pop((agent, session_id), None) or SessionMemory()
        self._known[agent, session_id] = memory
        if len(self._known) > _SESSIONS:
            self._known.popitem(last=False)
        return memory

    def _news(self, memory: SessionMemory, standing: list[Diagnostic]) -> list[str]:
        """A lasting fault is reported once to each session. Any other diagnostic goes to the next caller only."""
        news = []
        for diagnostic in [*standing, *self.untold]:
            text = f"kward-host: {diagnostic}"
            if text not in memory.told and text not in news:
                news.append(text)
            if diagnostic in standing or (diagnostic.path and diagnostic.level == "warning"):
                memory.told.add(text)
        self.untold.clear()
        return news


async def _run(role: Role, translation: Translation) -> None:
    """Raises HostError."""
    session, tools = SessionEvents(translation), ToolEvents(translation)
    steps = {
        "start": session.start,
        "prompt": session.prompt,
        "stop": session.stop,
        "before_compact": session.before_compact,
        "after_compact": session.after_compact,
        "subagent_start": session.subagent_start,
        "subagent_stop": session.subagent_stop,
        "before_tool": tools.before,
        "after_tool": tools.after,
        "tool_failure": tools.failure,
    }
    try:
        await steps[role]()
    except ValueError as error:
        raise UnreadableCall(f"{error}.") from None

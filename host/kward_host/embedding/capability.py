"""The pydantic-ai capability, for anybody's own agent."""

from __future__ import annotations

from contextlib import AsyncExitStack
from typing import Any

from kward_host.base.extras import require

require("agent")

from pydantic_ai import RunContext  # noqa: E402

from kward_host.agent.capability import Innermost, TurnCapability  # noqa: E402
from kward_host.agent.toolsets import Binding  # noqa: E402
from kward_host.agent.turn import Turn  # noqa: E402
from kward_host.base.errors import UsageError  # noqa: E402
from kward_host.base.values import EMPTY  # noqa: E402
from kward_host.generations.sources import UNATTENDED  # noqa: E402
from kward_host.host import Host  # noqa: E402
from kward_host.pipeline.tools.tool_map import ToolMap, read_tool_map  # noqa: E402
from kward_host.session import Session  # noqa: E402


class KwardCapability(Innermost):
    """Gives an agent the user's hooks, plugin tools, prompt context and transcript events.

    Without a `session`, each run opens a host of its own, in the current folder. `tools` maps the agent's tools to
    Kward's: `{"bash": "run_shell_command", "save": ("write_file", {"file": "path", "text": "content"})}`.
    """

    def __init__(self, session: Session | None = None, *, tools: ToolMap = EMPTY) -> None:
        if not isinstance(session, Session | None):
            raise UsageError(
                "KwardCapability runs on the agent's own event loop, so it cannot take a BlockingHost's session. "
                "Give it a session of `async with Host()`, or none, and it opens a host for each run."
            )
        self._session = session
        self._tool_map = read_tool_map(tools)

    async def for_run(self, ctx: RunContext[Any]) -> TurnCapability:
        return _Run(Binding(self._tool_map), self._session)


class _Run(TurnCapability):
    def __init__(self, binding: Binding, session: Session | None) -> None:
        super().__init__(binding)
        self._session = session

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> Any:
        async with AsyncExitStack() as stack:
            session = self._session or (await stack.enter_async_context(Host(mode=UNATTENDED))).session()
            self.binding.turn = Turn(session)
            with session.one_turn():
                return await handler()

"""A hook's own agent. It can only read, its calls meet the guards, and it leaves no trace in the session."""

from __future__ import annotations

from collections.abc import AsyncIterable, Mapping
from importlib import import_module
from typing import Any

from kward_host.agent.tools.files import Files
from kward_host.agent.tools.offer import AgentTool
from kward_host.agent.turn import Turn
from kward_host.backends.model_types import ModelName
from kward_host.base.limits import HOOK_AGENT_REQUESTS
from kward_host.session import Session


class _Aside(Turn):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._files = Files(session.workspace)

    async def tools(self) -> list[AgentTool]:
        from kward_host.agent.tools.built_in import reading_tools

        return reading_tools(self._files)

    async def tell(self, kind: str, payload: Mapping[str, Any]) -> None:
        pass


async def consult(session: Session, prompt: str, name: ModelName) -> str:
    """Raises ModelError."""
    generation = await session.started_generation()
    async with generation.models.open(name) as model:
        await session.workers.in_thread(lambda: import_module("kward_host.agent.toolsets"))
        from pydantic_ai import Agent, UsageLimits

        from kward_host.agent.toolsets import Binding, Guarded, Offered
        from kward_host.backends.requests import model_errors

        binding = Binding()
        binding.turn = _Aside(session)
        agent = Agent(model, toolsets=[Guarded(Offered(binding), binding)], retries={"tools": HOOK_AGENT_REQUESTS})
        with model_errors(name):
            limits = UsageLimits(request_limit=HOOK_AGENT_REQUESTS)
            return (await agent.run(prompt, usage_limits=limits, event_stream_handler=_drain)).output


async def _drain(_context: object, events: AsyncIterable[object]) -> None:
    """Makes the requests stream, as all our others do."""
    async for _ in events:
        pass

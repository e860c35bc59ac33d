"""The one door through which our own agent and frontends reach what the public API leaves out.

It is `host.internals` and `session.internals`. It is not public, and changes without notice.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from kward_host.base.errors import Diagnostic
from kward_host.generations.generation import Generation
from kward_host.generations.keeper import GenerationKeeper
from kward_host.generations.resources import HostResources
from kward_host.generations.watching.watcher import Watcher
from kward_host.generations.workspaces import WorkspaceHooks
from kward_host.pipeline.envelope import sendable
from kward_host.pipeline.scope import Scope
from kward_host.pipeline.tool_result import ToolResult
from kward_host.plugins import operations
from kward_host.plugins.call import Call
from kward_host.plugins.cancellation import Cancellation
from kward_host.plugins.records import Extension
from kward_host.plugins.tabs import Tab


class HostInternals:
    """The inside of an open host. It lives until the host closes."""

    def __init__(self, resources: HostResources, keeper: GenerationKeeper, watcher: Watcher | None) -> None:
        self.watcher = watcher
        self.resources = resources
        self.keeper = keeper

    @property
    def generation(self) -> Generation:
        """The one that serves at this instant, which a reload may be about to replace."""
        return self.keeper.gate.generation

    async def started_generation(self) -> Generation:
        """The one that serves, after any swap that is under way. It is for work that a reload does not wait for."""
        with await self.keeper.gate.lease() as generation:
            return generation

    async def catch_up(self) -> None:
        """In a watching host, wait for the reload that a changed file needs. Cancelling this does not cancel that."""
        if self.watcher:
            await self.watcher.catch_up()

    @property
    def standing_faults(self) -> list[Diagnostic]:
        """What is wrong with the running generation, and why the files on disk have not replaced it."""
        refusal = self.keeper.refusal
        return [*self.generation.faults, *([refusal.diagnostic] if refusal else [])]


class SessionInternals(HostInternals):
    """The inside of one session, with that of its host. It lives as long as the session."""

    def __init__(self, host: HostInternals, hooks: WorkspaceHooks, scope: Scope) -> None:
        super().__init__(host.resources, host.keeper, host.watcher)
        self.hooks = hooks
        self.scope = scope

    def report(self, diagnostic: Diagnostic) -> None:
        self.resources.report(diagnostic)

    async def run_plugin_tool(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        """Run a plugin's tool with no check. Raises HostError."""
        tool = operations.find((await self.started_generation()).registry.tools, name, "tool")
        call = Call(self.scope, Cancellation(), may_ask=True)
        text = await operations.run(tool.handler, sendable(arguments, "The arguments"), call, f"Plugin tool {name}")
        return ToolResult(text or "")

    async def open_tab(self, tab_type: Extension, descriptor: Mapping[str, Any], surface: str) -> Tab:
        """`tab_type` must be of the generation that serves. Raises HostError."""
        generation = self.generation
        seconds = generation.settings.hook_timeout_seconds
        tab = Tab(tab_type, descriptor, surface, generation.registry, self.scope, seconds)
        await tab.open()
        return tab

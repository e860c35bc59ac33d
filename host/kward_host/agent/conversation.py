"""A session with a saved transcript, in which our own agent takes turns."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from kward_host.agent.compaction import ASSUMED_WINDOW
from kward_host.agent.own_turn import OwnTurn
from kward_host.agent.prompt import DEFAULTS, Prompt, TurnOptions
from kward_host.agent.tools.files import Files
from kward_host.agent.tools.offer import AgentTool, mcp_tools, plugin_tools
from kward_host.agent.transcript import Transcript
from kward_host.backends.model_types import OnEvent
from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.extras import require
from kward_host.plugins.records import Command, Result
from kward_host.session import Session


class Conversation:
    """The state between turns. It lives as long as the console, command or remote session that made it."""

    transcript: Transcript

    def __init__(self, session: Session) -> None:
        generation = session.generation
        self.session = session
        self.running: OwnTurn | None = None
        self.window = ASSUMED_WINDOW  # In tokens, of the model that took the last turn.
        home = generation.environment.home
        self.folder = home.sessions(session.workspace) if home else None
        self._resumes_last = generation.environment.config.section("sessions").get("auto_resume") is True
        self.take(Transcript.new(self.folder, session.workspace))

    def take(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.files = Files(self.session.workspace)
        self.context: list[str] = []  # What hooks of session events want the model to know.
        self.session.id, self.session.name = transcript.id, transcript.name
        self.session.path = str(transcript.path) if transcript.path else None
        self.session.messages = transcript.messages

    def saved(self) -> Iterator[Transcript]:
        """This workspace's other sessions, the last used first."""
        paths = [path for path in self.folder.glob("*.jsonl") if path != self.transcript.path] if self.folder else []
        for path in sorted(paths, key=_changed_at, reverse=True):
            try:
                transcript = Transcript.read(path)
                if transcript.messages or transcript.name:
                    yield transcript
            except HostError as error:
                self.session.report(Diagnostic(str(error)))

    def resume_last_if_wanted(self) -> bool:
        """Kward's `sessions.auto_resume`, which fires no event."""
        last = next(self.saved(), None) if self._resumes_last else None
        if last:
            self.take(last)
        return last is not None

    async def tools(self, options: TurnOptions) -> list[AgentTool]:
        """With a list of allowed tools, no MCP server starts unless the list names one of its tools."""
        from kward_host.agent.tools.built_in import built_in_tools

        wants_mcp = options.allowed_tools is None or any("__" in name for name in options.allowed_tools)
        tools = [*built_in_tools(self.files, self.transcript.outputs), *await plugin_tools(self.session)]
        if wants_mcp:
            tools += await mcp_tools(self.session, taken={tool.name for tool in tools})
        first_of_each = {tool.name: tool for tool in reversed(tools)}
        return [
            tool for tool in tools if first_of_each[tool.name] is tool and options.allows(tool.kward_name or tool.name)
        ]

    async def turn(self, prompt: Prompt, on_event: OnEvent, options: TurnOptions = DEFAULTS) -> str:
        """The answer. Raises Declined if a hook refuses the prompt, and HostError if the turn fails."""
        generation = await self.session.started_generation()
        model = generation.models.choose(options.model, options.provider)
        require("agent")
        workers = self.session.workers
        await workers.in_thread(lambda: import_module("kward_host.agent.own_agent"))  # It takes a second.
        from kward_host.agent.own_agent import run

        self.running = OwnTurn(self, generation.models, model, options, on_event)
        try:
            return await run(self.running, prompt)
        finally:
            self.running = None

    async def run_command(self, command: Command, arguments: str) -> tuple[Result | None, Prompt | None]:
        """The command's result, and the turn that it requested."""
        requested: list[Prompt] = []

        async def note(system: str) -> None:
            requested.append(Prompt(system, command=command))

        return await self.session.run_command(command.name, arguments, on_turn=note), next(iter(requested), None)

    async def steer(self, text: str) -> bool:
        """Whether a running turn took the text."""
        return self.running is not None and await self.running.steer(text)


def _changed_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0

"""What plugins register. Ruby and Python fill the same records."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from kward_host.base.errors import Diagnostic
from kward_host.pipeline.hook import Hook, Runner
from kward_host.plugins.calls.arguments import Arguments
from kward_host.plugins.calls.call import Call
from kward_host.plugins.identity import PluginInfo

Verify = Callable[[], Awaitable[None]]  # Raises Failure if a bundle's files are not those that were reviewed.


class Executor(Protocol):
    """Runs the handlers that live in one process."""

    def runner_for(self, target: Any, seconds: float | None) -> Runner:
        """`seconds` is the hook's own deadline. Hooks with the same one share a runner, and so a batch."""

    async def invoke(self, target: Any, value: Any, call: Call | None, seconds: float | None) -> Any:
        """Run a handler that is not a hook. Raises Failure.

        The reply is None or text, a `message` and `data` mapping for a result, or `text` and `tooltip` for a status.
        """


class Runtime(Protocol):
    """Loads one language's plugins, and keeps them for as long as their generation lives."""

    async def load_file(self, file: PluginFile, seconds: float) -> None:
        """Gather the file's declarations in `file`. Raises Failure."""

    async def activate(self, plugins: Sequence[str]) -> None:
        """Let these plugins start background work."""

    async def clean_up(self, plugin: str, seconds: float) -> None:
        """Cancel the plugin's tasks, run its cleanups and wait briefly for the tasks."""

    @property
    def busy(self) -> bool:
        """Whether a handler is still running."""

    async def wait_idle(self) -> None: ...

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Handler:
    """A block or function of a plugin. Calling it runs the code in its own language."""

    kind: str
    plugin: PluginInfo
    line: int | None
    runtime: Executor
    target: Any  # The runtime's own handle on the code.
    verify: Verify | None = None

    async def __call__(self, value: Any = None, call: Call | None = None, seconds: float | None = None) -> Any:
        if self.verify:
            await self.verify()
        return await self.runtime.invoke(self.target, value, call, seconds)


@dataclass(frozen=True)
class Command:
    """A slash command. It has `arguments` if it declared a schema."""

    name: str
    description: str
    argument_hint: str
    arguments: Arguments | None = field(repr=False)
    handler: Handler = field(repr=False)

    @property
    def schema(self) -> Mapping[str, Any] | None:
        return self.arguments.schema if self.arguments else None


@dataclass(frozen=True)
class Action:
    """An operation for programs, named `<plugin id>/<name>`."""

    id: str
    description: str
    arguments: Arguments = field(repr=False)
    handler: Handler = field(repr=False)

    @property
    def schema(self) -> Mapping[str, Any]:
        return self.arguments.schema


@dataclass(frozen=True)
class Tool:
    """A tool that a plugin offers to the model."""

    name: str
    description: str
    schema: Mapping[str, Any]
    handler: Handler = field(repr=False)


@dataclass(frozen=True)
class StatusSource:
    """A plugin's part of the status line."""

    id: str
    order: int
    priority: str
    handler: Handler = field(repr=False)


@dataclass(frozen=True)
class Extension:
    """A canvas command, tab type, transport or startup option, with its checked options."""

    name: str
    options: Mapping[str, Any]
    handler: Handler = field(repr=False)


# A bare Handler is a callback with no name: prompt context, an observer or a lifecycle step.
Record = Hook | Command | Action | Tool | StatusSource | Extension | Handler


@dataclass
class PluginFile:
    """What one file registered, or why it did not load."""

    path: str
    language: str
    plugins: list[PluginInfo] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    required: set[str] = field(default_factory=set)  # The user's other files that it loaded.
    error: Diagnostic | None = None
    error_may_pass: bool = False  # Whether the same files might load at another time.
    disabled: bool = False
    name_in_bundle: str | None = None
    verify: Verify | None = None

    @property
    def name(self) -> str:
        """The same in every revision of a bundle, while the path is not."""
        return self.name_in_bundle or self.path

    @property
    def hooks(self) -> list[Hook]:
        return [record for record in self.records if isinstance(record, Hook)]


@dataclass(frozen=True)
class Result:
    """What a command or an action returns: text for people, and JSON for programs."""

    message: str | None = None
    data: Any = None

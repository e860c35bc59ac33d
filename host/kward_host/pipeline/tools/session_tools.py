"""An embedder's own tools, as one session knows them."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from types import MappingProxyType
from typing import Any

from kward_host.base.errors import Diagnostic, Report, UsageError
from kward_host.pipeline.envelope import Unsendable
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.tools.tool_calls import MalformedCall, Payload, call_payload
from kward_host.pipeline.tools.tool_map import MappedTool, ToolMap, may_run_commands, read_tool_map

_EXAMPLE = 'session.tool_map = {{"{}": ("run_shell_command", {{"YOUR_ARGUMENT": "command"}})}}'


class SessionTools:
    """A session's tool map, and the unmapped tools that it has warned of. It lives as long as the session."""

    def __init__(self, report: Report) -> None:
        self.written: ToolMap = MappingProxyType({})
        self.mapped: dict[str, MappedTool] = {}
        self._report = report
        self._warned_of: set[str] = set()

    def replace(self, tool_map: ToolMap) -> None:
        """Raises UsageError, and then keeps the old map."""
        mapped = read_tool_map(tool_map)
        for tool in mapped.values():
            tool.check_target()
        self.mapped, self.written = mapped, MappingProxyType(dict(tool_map))

    def payload(
        self,
        name: str,
        arguments: Mapping[str, Any],
        plugin_tools: Container[str],
        call_id: str | None,
        server: str | None,
        remote: str | None,
    ) -> Payload:
        """The call as hooks see it. Raises UsageError."""
        if not isinstance(name, str):
            raise UsageError(f"A tool's name must be text, not {name!r}.")
        mapped = self.mapped.get(name)
        if mapped and mapped.ours != name:
            server = remote = None  # Or a mapped MCP tool would meet the MCP hooks in place of the shell's.
        if mapped and isinstance(arguments, Mapping):
            name, arguments = mapped.ours, mapped.to_kward(arguments)
        return call_payload(name, arguments, name in plugin_tools, call_id, server, remote)

    def in_own_names(self, name: str, error: MalformedCall | Unsendable) -> str:
        """The error, with the names that the caller's model knows."""
        if isinstance(error, Unsendable):
            return str(Unsendable(f"The arguments of the tool {name}", error.reason))
        renames = self.mapped[name].renames if name in self.mapped else {}
        argument = next((theirs for theirs, ours in renames.items() if ours == error.argument), error.argument)
        return str(MalformedCall(name, error.need, argument))

    def own_arguments(self, name: str, given: Mapping[str, Any], final: Mapping[str, Any]) -> dict[str, Any]:
        """For a mapped tool, the arguments that the hooks left, under its own names. Raises ValueError."""
        mapped = self.mapped[name]
        return dict(given) if final == mapped.to_kward(given) else mapped.from_kward(final, given)

    def warn_if_unguarded(self, name: str, call: Payload, hooks: Iterable[Hook]) -> None:
        """`call` is the payload of `tool_call_before` for the tool `name`."""
        is_described = name in self.mapped or name == "run_shell_command" or call["source"] != "builtin"
        if is_described or name in self._warned_of or not may_run_commands(name, call["arguments"]):
            return
        if any(hook.event == "shell_command_before" for hook in hooks):
            self._warned_of.add(name)
            problem = f"The tool {name} seems to run commands, and the shell guards do not see it."
            self._report(Diagnostic(f"{problem} Map it: {_EXAMPLE.format(name)}"))

"""The keys of an entry, and the handler that they describe."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from kward_host.base.config import deadline, is_positive
from kward_host.base.errors import Failure
from kward_host.base.spelling import suggest
from kward_host.base.values import to_list, to_text
from kward_host.dialects.claude.hook import MODEL_ANSWERS
from kward_host.dialects.fields import Fields, args_in, object_in, text_in, unknown_keys
from kward_host.dialects.handler_factory import HandlerFactory
from kward_host.foreign.claude_code import UNSTATED_HOOK_SECONDS
from kward_host.foreign.settings import command_line
from kward_host.handlers.command import CommandHook
from kward_host.handlers.http import HttpHook
from kward_host.handlers.mcp import McpHook
from kward_host.handlers.model import DEFAULT_SECONDS
from kward_host.handlers.output import compact_json
from kward_host.handlers.runners import Handler
from kward_host.pipeline.scope import Scope

_COMMON_KEYS = ("type", "if", "timeout", "onFailure")
_OWN_KEYS = {
    "command": ("command", "args", "shell", "async", "asyncRewake"),
    "http": ("url", "headers", "allowedEnvVars"),
    "prompt": ("prompt", "model"),
    "agent": ("prompt", "model"),
    "mcp_tool": ("server", "tool", "input"),
}
# These word Claude Code's own messages, or say whether its turn ends after a block. `once` holds only in a skill.
_NO_DIFFERENCE = ("statusMessage", "once", "continueOnBlock", "rewakeMessage", "rewakeSummary")
_SHELLS = {"bash": ("/bin/sh", "-c"), "powershell": ("pwsh", "-NoProfile", "-NonInteractive", "-Command")}
_PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
_PATH_PLACEHOLDER = re.compile(r"\$\{(CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA))\}")


@dataclass(frozen=True)
class EntryHandler:
    """One entry's handler, which is completed for each run. It lives as long as its generation."""

    fields: Fields
    env: Mapping[str, str]  # From its file and its plugin.
    factory: HandlerFactory
    secrets: set[str]

    @property
    def kind(self) -> str:
        return to_text(self.fields.get("type"))

    @property
    def wakes(self) -> bool:
        return self.kind == "command" and self.fields.get("asyncRewake") is True

    @property
    def is_async(self) -> bool:
        return self.wakes or (self.kind == "command" and self.fields.get("async") is True)

    @property
    def fails_closed(self) -> bool:
        """A mistyped value counts as block, since its author is unlikely to have wanted failures to pass."""
        return self.fields.get("onFailure", "continue") != "continue" and not self.is_async

    def build(self, project: str = ".") -> Handler:
        """The handler, as far as it can be built without an event. Raises ValueError."""
        if self.kind not in _OWN_KEYS:
            wrong = f"its type {self.kind} is not supported" if self.kind else 'it has no "type"'
            raise ValueError(f"{wrong}. Use {', '.join(_OWN_KEYS)}.{suggest(self.kind, _OWN_KEYS)}")
        if self.kind == "command":
            return self._command(project)
        if self.kind == "http":
            return self._http({})
        if self.kind == "mcp_tool":
            return self.factory.mcp_hook(self.fields, self._seconds)
        return self.factory.model_hook(self.kind, self.fields, self._seconds, MODEL_ANSWERS)

    def for_run(self, given: Fields, scope: Scope) -> Handler:
        """The handler for one run, with the caller's paths and variables. Raises Failure."""
        if self.kind == "http":
            try:
                return self._http(scope.origin.environment())
            except ValueError as error:
                raise Failure(f"HTTP hook failed: {str(error).removesuffix('.')}") from None
        handler = self.build(scope.root)
        if isinstance(handler, McpHook):
            return replace(handler, input=_filled(handler.input, given), sends_the_event=False)
        return handler

    def doubts(self) -> Iterator[str]:
        """A sentence for each key that is not obeyed as it is written."""
        fields = self.fields
        yield from unknown_keys(fields, (*_COMMON_KEYS, *_OWN_KEYS[self.kind], *_NO_DIFFERENCE))
        rejected = "Claude Code rejects that, and here"
        if "timeout" in fields and not is_positive(fields["timeout"]):
            yield f'its "timeout" is no number above 0. {rejected} it waits {self._default_seconds} seconds.'
        if fields.get("onFailure", "block") not in ("block", "continue"):
            yield f'its "onFailure" is neither block nor continue. {rejected} it counts as block.'
        for key in ("async", "asyncRewake"):
            if not isinstance(fields.get(key, False), bool):
                yield f'its "{key}" is neither true nor false. {rejected} it counts as false.'
        if "${CLAUDE_PLUGIN_" in command_line(fields) and "CLAUDE_PLUGIN_ROOT" not in self.env:
            yield "it uses a variable that only a plugin's hooks get. Name the plugin's folder, and not its file."

    @property
    def _default_seconds(self) -> int:
        return DEFAULT_SECONDS.get(self.kind, UNSTATED_HOOK_SECONDS)

    @property
    def _seconds(self) -> float:
        return deadline(self.fields["timeout"] if is_positive(self.fields.get("timeout")) else self._default_seconds)

    def _command(self, project: str) -> CommandHook:
        command = text_in(self.fields, "command")
        if "${user_config." in command_line(self.fields):
            raise ValueError("it uses ${user_config.*}, which only Claude Code can fill in.")
        env = {**self.env, _PROJECT_VARIABLE: self.factory.folder or project}
        if "args" not in self.fields:
            return self.factory.command_hook(self._in_a_shell(command), env, self._seconds)
        if self.fields["args"] is None:
            raise ValueError('its "args" must be a list of texts. Leave it out to use a shell.')
        words = [command, *args_in(self.fields)]
        argv = [_PATH_PLACEHOLDER.sub(lambda found: env.get(found[1], found[0]), word) for word in words]
        return self.factory.command_hook(argv, env, self._seconds)

    def _in_a_shell(self, command: str) -> list[str]:
        """The shell reads the paths from its environment, so none is ever taken for code."""
        shell = to_text(self.fields.get("shell", "bash"))
        if shell not in _SHELLS:
            raise ValueError(f'its "shell" must be {" or ".join(_SHELLS)}.')
        if shell == "powershell":
            command = _PATH_PLACEHOLDER.sub(r"${env:\1}", command)
        return [*_SHELLS[shell], command]

    def _http(self, environment: Mapping[str, str]) -> HttpHook:
        allowed = to_list(self.fields.get("allowedEnvVars"))

        def value(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            return self.env.get(name, environment.get(name, "")) if name in allowed else ""

        written = object_in(self.fields, "headers")
        headers = {name: re.sub(r"\$\{(\w+)\}|\$(\w+)", value, to_text(text)) for name, text in written.items()}
        return self.factory.http_hook({**self.fields, "headers": headers}, self._seconds, self.secrets)


def _filled(value: Any, given: Fields) -> Any:
    """An MCP tool's input, with each placeholder such as `${tool_input.file_path}` filled from the hook's input."""
    if isinstance(value, dict):
        return {key: _filled(item, given) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, given) for item in value]
    if isinstance(value, str):
        return re.sub(r"\$\{(\w+(?:\.\w+)*)\}", lambda found: _text_at(found[1], given), value)
    return value


def _text_at(path: str, given: Fields) -> str:
    value: Any = given
    for key in path.split("."):
        members = {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value
        value = members.get(key) if isinstance(members, dict) else None
    if value is None or isinstance(value, str):
        return value or ""
    return compact_json(value)

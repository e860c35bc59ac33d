"""Our tools as a pydantic-ai toolset, and the wrapper through which every call of any tool meets the hooks."""

from __future__ import annotations

import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import ApprovalRequired, CallDeferred, ModelRetry, RunContext, ToolReturn
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import TextContent, ToolCallPart, ToolReturnPart
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from pydantic_core import SchemaValidator, core_schema, to_jsonable_python

from kward_host.agent.tools.offer import AgentTool
from kward_host.agent.turn import Turn
from kward_host.backends.mcp import McpError
from kward_host.backends.messages import from_call, to_definition
from kward_host.backends.model_types import Message
from kward_host.base.values import valid_text
from kward_host.pipeline.outcome import Outcome
from kward_host.pipeline.tools.tool_map import NEEDED, MappedTool, read_tool_map
from kward_host.pipeline.tools.tool_result import RewrittenError, ToolResult

UNLIMITED = 1_000_000  # A model's mistake is told to it, and never ends the turn.
_GUARDS_OF_MAPPED_TOOLS = ("shell_command_before", "file_change_before")
_TOOLSET_ID = "kward"
_AN_OBJECT = SchemaValidator(core_schema.dict_schema())


@dataclass
class Binding:
    """pydantic-ai asks for toolsets before a run begins, so they get their turn by way of this."""

    tool_map: Mapping[str, MappedTool] = field(default_factory=dict)
    turn: Turn = field(init=False)


@dataclass(kw_only=True)
class _OurTool(ToolsetTool[Any]):
    ours: AgentTool


@dataclass
class Offered(AbstractToolset[Any]):
    """The turn's own tools, as pydantic-ai lists and calls them."""

    binding: Binding

    @property
    def id(self) -> str:
        return _TOOLSET_ID

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        return {
            tool.name: _OurTool(
                toolset=self,
                tool_def=replace(to_definition(tool.listed()), toolset_id=_TOOLSET_ID),
                max_retries=UNLIMITED,
                args_validator=_AN_OBJECT,
                ours=tool,
            )
            for tool in await self.binding.turn.tools()
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> ToolResult:
        """`Guarded` turns the result into the text that the model gets."""
        assert isinstance(tool, _OurTool)
        return await tool.ours.run(tool_args)


class _Postponed(BaseException):
    """Carries a deferral past the hooks, to which it is no error."""


@dataclass
class Guarded(WrapperToolset[Any]):
    """Wraps all of an agent's tools, so that no call runs before the hooks have allowed it."""

    binding: Binding

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await self.wrapped.get_tools(ctx)
        for tool in tools.values():
            mapped = self._tool_map().get(tool.tool_def.name) or _mapped(self.binding, tool.tool_def)
            mapped.check(_parameters(tool.tool_def))
        await self._warn_of_unguarded([name for name, tool in tools.items() if not _is_ours(tool.tool_def)])
        return tools

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        turn = self.binding.turn
        call, checked, changed = await check_call(self.binding, ctx, tool.tool_def, tool_args, _mcp_server(tool))
        if isinstance(checked, ToolResult):
            return await turn.end_call(call, checked.text, [])
        try:
            if changed is not None:
                tool_args = tool.args_validator.validate_json(json.dumps(changed), context=ctx.validation_context)
        except ValueError as error:
            return await turn.end_call(call, _unusable(name, error).text, [])
        result: Any = None

        async def work() -> ToolResult:
            nonlocal result
            try:
                result = await self.wrapped.call_tool(name, tool_args, ctx, tool)
            except (ApprovalRequired, CallDeferred) as deferral:
                raise _Postponed from deferral
            if isinstance(result, ToolResult):
                return result
            return ToolResult.from_text(_text_of(name, result))

        try:
            text, context = await turn.perform(checked, work())
        except _Postponed as postponed:
            assert postponed.__cause__
            raise postponed.__cause__ from None
        except McpError as error:
            return await turn.end_call(call, ToolResult.failed(error).text, [])
        except RewrittenError as error:
            if issubclass(error.kind, McpError):
                return await turn.end_call(call, ToolResult.failed(error).text, [])
            for told_to_the_model in (ModelRetry, ToolFailed):
                if issubclass(error.kind, told_to_the_model):
                    raise told_to_the_model(str(error)) from None
            raise
        if isinstance(result, str | ToolResult):
            return await turn.end_call(call, text, context)
        turn.context += context  # The result is not text, so the system message takes it.
        await turn.end_call(call, text, [])
        return result if text == _text_of(name, result) else _with_text(result, text)

    def _tool_map(self) -> dict[str, MappedTool]:
        """The session applies its own map when it checks a call."""
        return read_tool_map(self.binding.turn.session.tool_map) | dict(self.binding.tool_map)

    async def _warn_of_unguarded(self, theirs: list[str]) -> None:
        tool_map = self._tool_map()
        absent = [name for name in self.binding.tool_map if name not in theirs]
        is_mapped = any((tool_map[name].ours if name in tool_map else name) in NEEDED for name in theirs)
        if (absent or (theirs and not is_mapped)) and await self.binding.turn.is_heard(*_GUARDS_OF_MAPPED_TOOLS):
            fault = f"has no tool {absent[0]}" if absent else "has no tool that is mapped to one of Kward's"
            warnings.warn(
                f"Shell and file hooks may not run: this agent {fault}. "
                'Give KwardCapability a map of its tools, as in tools={"bash": "run_shell_command"}.',
                stacklevel=1,
            )


async def check_call(
    binding: Binding, ctx: RunContext[Any], tool: ToolDefinition, arguments: Any, server: str | None = None
) -> tuple[Message, Outcome | ToolResult, dict[str, Any] | None]:
    """The call in Kward's shape; its outcome, or the result of a refusal; and the arguments, if hooks changed them."""
    turn, mapped, parameters = binding.turn, _mapped(binding, tool), _parameters(tool)
    given = to_jsonable_python(arguments, fallback=str, bytes_mode="utf8")
    if len(given) == 1 and parameters and given.keys().isdisjoint(parameters) and not _is_ours(tool):
        given = next((inner for inner in given.values() if isinstance(inner, dict)), given)  # One model as argument.
    call = next((call for call in turn.open_calls if call["id"] == ctx.tool_call_id), None)
    call = call or from_call(ToolCallPart(tool.name, given, ctx.tool_call_id or ""))
    await turn.begin_call(call)
    origin: Mapping[str, Any] = {} if tool.name in binding.tool_map else {"serverName": server}
    if _is_ours(tool):
        origin = tool.metadata or {}
    shown = mapped.to_kward(given)
    checked = await turn.check(
        origin.get("kwardName") or mapped.ours,
        shown,
        tool_call_id=call["id"],
        server_name=origin.get("serverName"),
        remote_name=origin.get("remoteName"),
    )
    if isinstance(checked, ToolResult) or checked.arguments == shown:
        return call, checked, None
    try:
        return call, checked, mapped.from_kward(checked.arguments, [*parameters, *given])
    except ValueError as error:
        return call, _unusable(tool.name, error), None


def _text_of(tool: str, result: object) -> str:
    """All the text that the model would get of a tool's return value."""
    value = result.return_value if isinstance(result, ToolReturn) else result
    extras = [each.content if isinstance(each, TextContent) else each for each in _extras(result)]
    texts = [ToolReturnPart(tool, value).model_response_str(), *(each for each in extras if isinstance(each, str))]
    return valid_text("\n".join(texts))


def _with_text(result: object, text: str) -> object:
    if not isinstance(result, ToolReturn):
        return text
    media = [each for each in _extras(result) if not isinstance(each, str | TextContent)]
    return replace(result, return_value=text, content=media or None)


def _extras(result: object) -> list[Any]:
    content = result.content if isinstance(result, ToolReturn) else None
    return [content] if isinstance(content, str) else list(content or ())


def _unusable(name: str, error: ValueError) -> ToolResult:
    reason = f"{name} did not run, because a hook changed its arguments to ones that it cannot take: {error}"
    return ToolResult.failed(reason)


def _mapped(binding: Binding, tool: ToolDefinition) -> MappedTool:
    return binding.tool_map.get(tool.name) or MappedTool(tool.name, tool.name, {})


def _is_ours(tool: ToolDefinition) -> bool:
    return tool.toolset_id == _TOOLSET_ID


def _parameters(tool: ToolDefinition) -> list[str]:
    return list(tool.parameters_json_schema.get("properties", ()))


def _mcp_server(tool: ToolsetTool[Any]) -> str | None:
    """By its module's name, since importing pydantic-ai's MCP client needs packages that may be missing."""
    leaves: list[AbstractToolset[Any]] = []
    tool.toolset.apply(leaves.append)
    is_mcp = len(leaves) == 1 and any(kind.__module__ == "pydantic_ai.mcp" for kind in type(leaves[0]).__mro__)
    return (leaves[0].id or "mcp") if is_mcp else None

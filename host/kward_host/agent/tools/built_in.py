"""The built-in tools: their names and arguments, which are Kward's."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping
from inspect import iscoroutinefunction
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from kward_host.agent.tools.files import Files
from kward_host.agent.tools.offer import AgentTool
from kward_host.agent.tools.outputs import RETRIEVE, page
from kward_host.agent.tools.shell import run_shell
from kward_host.base.errors import HostError, UsageError, describe_os_error
from kward_host.pipeline.tools.tool_calls import SHELL_SECONDS
from kward_host.pipeline.tools.tool_result import ToolResult


class _Shell(BaseModel):
    command: str
    timeout_seconds: float = Field(SHELL_SECONDS, gt=0)


class _Path(BaseModel):
    path: str = Field(description="Relative to the workspace.")


class _Lines(BaseModel):
    offset: int = Field(1, ge=1, description="The first line, from 1.")
    limit: int | None = Field(None, ge=1, description="How many lines.")


class _Read(_Lines, _Path):
    pass


class _Write(_Path):
    content: str


class _Edit(BaseModel):
    old_text: str = Field(min_length=1, description="It must occur exactly once in the file.")
    new_text: str


class _Edits(_Path):
    edits: list[_Edit] = Field(min_length=1)


class _Retrieve(_Lines):
    id: str


def reading_tools(files: Files) -> list[AgentTool]:
    return [
        _tool("read_file", "Read a text file.", _Read, files.read),
        _tool("list_directory", "List a folder.", _Path, files.list_folder),
    ]


def built_in_tools(files: Files, originals: Mapping[str, str]) -> list[AgentTool]:
    async def shell(command: str, timeout_seconds: float) -> ToolResult:
        return (await run_shell(command, str(files.root), timeout_seconds)).result

    def retrieve(id: str, offset: int, limit: int | None) -> str:
        if id not in originals:
            raise UsageError(f"No output is kept under {id}.")
        return page(originals[id], offset, limit)

    return [
        _tool("run_shell_command", "Run a command with sh, in the workspace.", _Shell, shell),
        *reading_tools(files),
        _tool("write_file", "Create a file, or replace one that you have read.", _Write, files.write),
        _tool("edit_file", "Replace exact pieces of a file that you have read.", _Edits, files.edit),
        _tool(RETRIEVE, "Read the whole of a tool's output that was shortened.", _Retrieve, retrieve),
    ]


def _tool(name: str, description: str, model: type[BaseModel], work: Callable[..., Any]) -> AgentTool:
    async def run(arguments: Mapping[str, Any]) -> ToolResult:
        try:
            given = model.model_validate({key: value for key, value in arguments.items() if value is not None})
            fields = given.model_dump()
            if iscoroutinefunction(work):
                result: ToolResult = await work(**fields)
                return result
            return ToolResult(await asyncio.to_thread(work, **fields))
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            return ToolResult.failed(f"the arguments of {name} are wrong. {'; '.join(faults)}.")
        except HostError as error:
            return ToolResult.failed(error)
        except OSError as error:
            return ToolResult.failed(describe_os_error(error))

    return AgentTool(name, description, _plain(model.model_json_schema()), "builtin", run)


def _plain(schema: Any, definitions: Any = None) -> Any:
    """Without titles and references, which cost tokens and which some local servers cannot follow."""
    if not isinstance(schema, dict):
        return schema
    definitions = definitions or schema.get("$defs")
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    return {key: _plain(value, definitions) for key, value in schema.items() if key not in ("title", "$defs")}

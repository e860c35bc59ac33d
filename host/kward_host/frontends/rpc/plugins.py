"""The methods on commands, actions, tools and the audit log, and reload."""

from __future__ import annotations

from itertools import islice
from typing import Any

from kward_host.agent.conversation import Conversation
from kward_host.agent.prompt import DEFAULTS
from kward_host.frontends.rpc.protocol import Method, Params
from kward_host.frontends.rpc.sessions import RpcSession, SessionMethods
from kward_host.frontends.shared.remote.sessions import wire_result
from kward_host.frontends.shared.remote.turns import Json, present
from kward_host.host import Host
from kward_host.pipeline.audit.log import LOG_NAME, read_records
from kward_host.plugins.operations import find
from kward_host.plugins.records import Action, Command

_RECORDS = 20
_MOST_RECORDS = 200


class PluginMethods:
    """The methods that list and run what plugins have registered."""

    def __init__(self, host: Host, sessions: SessionMethods) -> None:
        self._host = host
        self._sessions = sessions

    def methods(self) -> dict[str, Method]:
        return {
            "commands/list": self._commands,
            "commands/run": self._run_command,
            "pluginActions/list": self._actions,
            "pluginActions/run": self._run_action,
            "tools/list": self._tools,
            "hooks/logs": self._logs,
            "runtime/reload": self._reload,
        }

    async def _commands(self, params: Params) -> Json:
        self._sessions.find(params)
        return {"commands": [_command(command) for command in self._host.commands.values()]}

    async def _run_command(self, params: Params) -> Json:
        remote, name = self._sessions.find(params), params.text("name").removeprefix("/")
        is_typed = find(self._host.commands, name, "command").schema is not None
        arguments = params.get("arguments")
        result = await remote.aside.run_command(name, "" if arguments is None else arguments)
        shown = wire_result(result) if is_typed else result and result.message
        return {"command": name, "output": _said(remote), "result": shown}

    async def _actions(self, params: Params) -> Json:
        self._sessions.find(params)
        return {"actions": [_action(action) for action in self._host.actions.values()]}

    async def _run_action(self, params: Params) -> Json:
        remote = self._sessions.find(params)
        result = await remote.aside.run_action(params.text("id"), params.get("arguments"))
        return {"action": params.text("id"), "output": _said(remote), "result": wire_result(result)}

    async def _tools(self, params: Params) -> Json:
        if params.get("sessionId"):
            conversation = self._sessions.find(params).conversation
        else:
            conversation = Conversation(self._host.session(self._sessions.workspace))
        return {"tools": [tool.listed() for tool in await conversation.tools(DEFAULTS)]}

    async def _logs(self, params: Params) -> Json:
        environment = self._host.generation.environment
        assert environment.home
        folder, limit = environment.home.logs, params.number("limit")
        limit = min(limit, _MOST_RECORDS) if limit > 0 else _RECORDS
        records = await environment.workers.in_thread(lambda: list(islice(read_records(folder), limit)))
        return {"path": str(folder / LOG_NAME), "records": records[::-1]}

    async def _reload(self, params: Params) -> Json:
        self._sessions.find(params)
        await self._host.reload()
        for remote in list(self._sessions.open.values()):
            remote.tell_faults()
            await remote.refresh_footer()
        return {"ok": True, "message": "Resources reloaded."}


def _said(remote: RpcSession) -> list[str]:
    held = remote.buffer.held
    return [held.popleft() for _ in range(len(held))] if held else []


def _command(command: Command) -> Json:
    plugin, arguments = command.handler.plugin, command.arguments
    return present(
        name=command.name,
        description=command.description,
        argumentHint=command.argument_hint,
        source="plugin",
        path=plugin.path,
        pluginId=plugin.id,
        executable=True,
        typed=arguments is not None,
        schema=command.schema,
        positionals=arguments.positionals if arguments else [],
    )


def _action(action: Action) -> dict[str, Any]:
    plugin_id, _, name = action.id.rpartition("/")
    return {
        "id": action.id,
        "name": name,
        "pluginId": plugin_id,
        "description": action.description,
        "schema": action.schema,
    }

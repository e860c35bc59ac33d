"""The methods by which a client learns about the server, its model and a session's size."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from kward_host.agent import compaction
from kward_host.agent.texts import tokens_used
from kward_host.frontends.rpc.capabilities import capabilities
from kward_host.frontends.rpc.protocol import Method, Params
from kward_host.frontends.rpc.sessions import RpcSession, SessionMethods
from kward_host.frontends.shared.remote.turns import Json, present
from kward_host.host import Host
from kward_host.plugins.services.model_chat import current_model


class RuntimeMethods:
    """The methods that describe the server and its model."""

    def __init__(self, host: Host, sessions: SessionMethods, all_methods: Collection[str]) -> None:
        self._host = host
        self._sessions = sessions
        self._all_methods = all_methods

    def methods(self) -> dict[str, Method]:
        return {
            "initialize": self._initialize,
            "models/list": self._models,
            "runtime/state": self._state,
            "runtime/stats": self._stats,
        }

    async def _initialize(self, _params: Params) -> Json:
        able = capabilities(self._host.generation, self._all_methods)
        return {"protocolVersion": 1, "serverName": "kward", "experimental": False, "capabilities": able}

    async def _models(self, _params: Params) -> Json:
        return {"models": [model] if (model := self._model()) else []}

    async def _state(self, params: Params) -> Json:
        remote, model = self._sessions.find(params), self._model()
        return _about(remote) | present(
            model=model,
            defaultProvider=model and model["provider"],
            defaultModel=model and f"{model['provider']}/{model['id']}",
            isStreaming=bool(remote.queue.having("running")),
            isCompacting=False,
            steeringMode="in-flight",
            followUpMode="one-at-a-time",
            autoRetryEnabled=True,
            workspaceGuardrailsEnabled=True,
            activePersonaLabel="Assistant",
            transport="kward-rpc",
            enabledModels=[],
            messageCount=len(remote.session.messages),
            pendingMessageCount=len(remote.queue.having("queued", "running")),
        )

    async def _stats(self, params: Params) -> Json:
        remote = self._sessions.find(params)
        messages, window = remote.session.messages, remote.conversation.window
        roles, used = Counter(message.get("role") for message in messages), tokens_used(messages)
        return _about(remote) | {
            "userMessages": roles["user"],
            "assistantMessages": roles["assistant"],
            "toolCalls": sum(len(message.get("tool_calls") or ()) for message in messages),
            "toolResults": roles["tool"],
            "totalMessages": len(messages),
            "usingSubscription": False,
            "contextUsage": {"tokens": used, "contextWindow": window, "percent": round(100 * used / window, 2)},
        }

    def _model(self) -> Json | None:
        provider, model = current_model(self._host.generation.models).values()
        return {"provider": provider, "id": model, "name": model, "model": model, "current": True} if model else None


def _about(remote: RpcSession) -> Json:
    return present(
        sessionFile=remote.session.path,
        rpcSessionId=remote.id,
        persistentSessionId=remote.session.id,
        sessionName=remote.session.name,
        autoCompactionEnabled=True,
        autoCompactionReserveTokens=compaction.reserve(remote.conversation.window),
    )

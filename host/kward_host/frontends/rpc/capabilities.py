"""What `initialize` says that this server can and cannot do."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from kward_host.base.limits import IMAGE_BYTES
from kward_host.frontends.shared.remote.chats import chat_types, describe_type
from kward_host.frontends.shared.remote.inputs import IMAGE_TYPES
from kward_host.frontends.shared.remote.turns import Json
from kward_host.generations.generation import Generation
from kward_host.pipeline.audit.log import LOG_NAME
from kward_host.pipeline.catalog import KWARD_EVENTS
from kward_host.pipeline.decision import DECISIONS
from kward_host.plugins.calls import ui
from kward_host.plugins.calls.call import TURN_BYTES
from kward_host.plugins.services.host import API_VERSION
from kward_host.plugins.status import PRIORITIES

_ASK = {"requestNotification": "tool/approvalRequested", "answerMethod": "tool/answerApproval"}
_LACKING = {"supported": False, "reason": "kward-host does not have this"}
_NOT_HERE = ("auth", "config", "logging", "memory", "prompts", "skills", "startupResources", "transports", "workspace")
_NOT_FOR_SESSIONS = ("list", "rename", "clone", "compact", "fork", "tree", "export", "delete")


def _yes(**facts: Any) -> Json:
    return {"supported": True, **facts}


def capabilities(generation: Generation, methods: Collection[str]) -> Json:
    def under(prefix: str) -> list[str]:
        return [name for name in methods if name.startswith(f"{prefix}/")]

    registry, types = generation.registry, [describe_type(each) for each in chat_types(generation, "rpc").values()]
    identified = [{"id": p.id, "version": p.version, "apiVersion": API_VERSION} for p in registry.plugins if p.id]
    images = _yes(encoding="base64", mimeTypes=IMAGE_TYPES, maxBytes=IMAGE_BYTES)
    return {
        "framing": "content-length",
        "plugins": {"apiVersion": API_VERSION, "identified": identified},
        "pluginTools": _yes(
            registered=len(registry.tools),
            discoveryMethod="tools/list",
            source="plugin",
            executionProfileFiltering=True,
            permissionPolicy=True,
        ),
        "pluginActions": _yes(
            methods=under("pluginActions"),
            registered=len(registry.actions),
            namespace="pluginId/actionName",
            arguments="jsonSchemaObject",
            structuredResults=True,
            blockingUi=False,
            localTui=False,
        ),
        "pluginChats": {
            "supported": bool(types),
            "methods": under("pluginChats"),
            "notification": "pluginChat/event",
            "subscriptions": _yes(
                methods=["pluginChats/subscribe", "pluginChats/unsubscribe"], requiredForLiveEvents=True
            ),
            "attachments": images | {"method": "pluginChats/turns/start"},
            "types": types,
        },
        "commands": _commands(under("commands")),
        "lifecycleHooks": _hooks(generation),
        "extensionUi": _ui(),
        "security": {"toolApproval": _yes(defaultMode="none", modes=["none", "ask"], **_ASK)},
        "events": {"notification": "turn/event", "pluginCommands": {"structuredResult": "pluginCommandResult"}},
        "turns": {"mode": "async", "methods": under("turns"), "busyInput": {"steer": "native", "followUp": "queue"}},
        "attachments": {"input": images | {"method": "turns/start"}},
        "sessions": _yes(methods=under("sessions"), **dict.fromkeys(_NOT_FOR_SESSIONS, _LACKING)),
        "models": _yes(methods=under("models")),
        "runtime": _yes(methods=["runtime/state", "runtime/stats"]),
        "runtimeSettings": _yes(methods=["runtime/reload"], settings=[]),
        **dict.fromkeys(_NOT_HERE, _LACKING),
    }


def _commands(methods: list[str]) -> Json:
    return _yes(
        methods=methods,
        method="commands/list",
        runMethod="commands/run",
        sources=["plugin"],
        executableSources=["plugin"],
        structuredResults=True,
        typedArguments=_yes(schema="jsonSchemaObject", textSyntax="shellFlags", legacyRawStrings=True),
        modelTurns=_yes(
            method="turns/start",
            synchronous=False,
            inputRole="system",
            scope="turn",
            maxSystemBytes=TURN_BYTES,
            pluginChats=False,
            pan=False,
        ),
    )


def _hooks(generation: Generation) -> Json:
    home = generation.environment.home
    return _yes(
        events=[event.name for event in KWARD_EVENTS],
        decisions=DECISIONS,
        approvals=_yes(via="toolApproval", **_ASK),
        notifications=["hook/event", "hook/message"],
        methods=["hooks/logs"],
        auditLog=_yes(path=str(home.logs / LOG_NAME)) if home else _LACKING,
        commandHooks=True,
        pluginHooks=True,
        workspaceHooks=_yes(trustRequired=True, trustCommand="/hooks trust"),
        httpHooks=_yes(protocol="jsonPost"),
        asyncHooks=_yes(semantics="observeOnly"),
    )


def _ui() -> Json:
    request = _yes(notification="ui/request", method="ui/answerRequest")
    return {
        "question": _yes(
            notification="ui/question",
            method="ui/answerQuestion",
            maxQuestions=ui.QUESTIONS,
            multiSelect=False,
            preview=False,
        ),
        "select": request | {"maxOptions": ui.OPTIONS},
        "confirm": request,
        "input": request | {"maxBytes": ui.TEXT_BYTES},
        "progress": _yes(notification="ui/progress"),
        "notify": _yes(notification="ui/notification", levels=ui.LEVELS),
        "footer": _yes(notification="ui/footer", segments=True, tooltip=True, priorities=PRIORITIES),
        **dict.fromkeys(("editor", "widgets", "custom", "terminalInput"), False),
    }

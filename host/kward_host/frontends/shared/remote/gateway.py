"""What a transport's `host` can do with sessions, chats and turns. A call `name` is the method `_name`."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

from kward_host.agent.operations import read_for
from kward_host.base.errors import Diagnostic, HostError, UsageError
from kward_host.base.files import short_digest
from kward_host.base.home import workspace_at
from kward_host.base.values import freeze, to_text
from kward_host.frontends.shared.remote.chats import RemoteChat, chat_id, chat_types, scope_for
from kward_host.frontends.shared.remote.dialogs import ID_KEYS
from kward_host.frontends.shared.remote.sessions import RemoteSession
from kward_host.frontends.shared.remote.shapes import camel
from kward_host.frontends.shared.remote.turns import Json, RemoteTurn, present
from kward_host.host import Host
from kward_host.plugins.operations import find
from kward_host.plugins.records import Extension
from kward_host.plugins.services.storage import Storage
from kward_host.plugins.services.stores.protocol import BINDING_PREFIX


class Gateway:
    """Serves one running transport, and holds the sessions and chats that it has opened."""

    def __init__(self, host: Host, transport: Extension, workspace: Path) -> None:
        environment = host.generation.environment
        self._host = host
        self._id: str = transport.options["id"]
        self._profile = transport.options["execution_profile"]
        self._workspace = workspace
        self._report = environment.report
        # Kward keeps its own under `binding:`, and cannot read our sessions.
        self._bindings = Storage(environment.stores.open_local("transport", self._id), BINDING_PREFIX)
        self._bound: dict[str, RemoteSession] = {}
        self._targets: dict[str, RemoteSession | RemoteChat] = {}
        self._subscribers: dict[str, asyncio.Queue[Json]] = {}

    async def __call__(self, method: str, fields: Mapping[str, Any]) -> Any:
        return freeze(await getattr(self, f"_{method}")(**fields))

    async def close(self) -> None:
        await asyncio.gather(*(target.queue.close() for target in self._targets.values()))

    async def _begin(self) -> None:
        """An adapter that starts again after a crash knows nothing of what the last one was asked."""
        self._subscribers.clear()
        for session in self._bound.values():
            session.channel.refuse_all()

    async def _resolve_session(
        self, conversation: Json, workspace_root: Any = None, name: Any = None, actor: Any = None
    ) -> Json:
        key, root = short_digest(self._external_id(conversation)), self._root(workspace_root)
        if key not in self._bound:
            remote = RemoteSession(self._host, root, "transport", self._on_notification, self._profile)
            if not self._resume(remote, self._bindings.get(key)):
                remote.save(to_text(name) or None)
                self._bindings.put(key, {"path": remote.session.path, "workspace_root": str(root)})
            self._bound[key] = self._targets[remote.id] = remote
        session = self._bound[key].session
        return {"id": self._bound[key].id, "workspace_root": str(session.workspace), "name": session.name}

    def _resume(self, remote: RemoteSession, binding: Any) -> bool:
        if not isinstance(binding, dict):
            return False
        try:
            remote.conversation.take(read_for(Path(to_text(binding.get("path"))), remote.session.workspace))
        except HostError as error:
            self._report(Diagnostic(f"{error}\nThis conversation goes on in a new session."))
            return False
        return True

    async def _resolve_chat(
        self,
        type_id: str,
        conversation: Json,
        actor: Any,
        scope_key: Any = None,
        descriptor: Any = None,
        workspace_root: Any = None,
    ) -> Json:
        declared = find(chat_types(self._host.generation, "transport"), type_id, "chat")
        external_id = self._external_id(conversation)
        keys = [to_text(scope_key)] if to_text(scope_key) else [f"{self._id}:{external_id}", external_id]
        scope_key = await scope_for(declared, self._host.generation.environment, *keys)
        key = chat_id(declared, scope_key)
        if key not in self._targets:
            origin = {"kind": "transport", "transport_id": self._id, "conversation": conversation, "actor": actor}
            session = self._host.session(self._root(workspace_root))
            about = origin | dict(descriptor or {}) | {"scope_key": scope_key}
            self._targets[key] = chat = RemoteChat(session, declared, "transport", about, self._on_notification)
            chat.subscribed = True
            await chat.tab()
        return {"id": key, "type_id": type_id, "scope_key": scope_key, "name": declared.options["title"]}

    async def _start_turn(
        self, id: str, input: Any, attachments: Any, options: Any, streaming_behavior: Any, actor: Any
    ) -> str:
        target = self._targets[id]
        if attachments and self._profile and not self._profile["attachments"]:
            raise UsageError("transport execution profile does not allow attachments")
        if isinstance(target, RemoteChat):
            return (await target.start_turn(to_text(input), attachments, actor)).id
        # Several people may write in one conversation, so a message steers only if the transport says so.
        behavior = "steer" if streaming_behavior == "steer" else "followUp"
        return (await target.start_turn(to_text(input), attachments, camel(options), behavior)).id

    async def _transcript(self, id: str) -> Json:
        target = self._targets[id]
        return {"messages": (await target.tab()).messages} if isinstance(target, RemoteChat) else target.transcript()

    async def _status(self, turn: str) -> Json:
        return self._turn(turn).describe()

    async def _cancel(self, turn: str) -> Json:
        self._turn(turn).cancel()
        return await self._status(turn)

    async def _events(self, turn: str, after: int) -> list[Json]:
        return [_event(each) for each in self._turn(turn).events(after)]

    async def _next_events(self, turn: str, after: int) -> list[Json]:
        return [_event(each) for each in await self._turn(turn).next_events(after)]

    async def _subscribe_interactions(self) -> str:
        self._subscribers[key := str(uuid4())] = asyncio.Queue()
        return key

    async def _next_interactions(self, subscription: str) -> list[Json]:
        return [await self._subscribers[subscription].get()]

    async def _answer(self, id: str, request_id: str, answer: Any) -> Json:
        target = self._targets[id]
        if isinstance(target, RemoteSession) and (method := target.channel.asked_by(request_id)):
            if method == "ui/question" and not isinstance(answer, list | None):
                answer = [{"question": request_id, "answer": to_text(answer)}]
            target.channel.answer(method, request_id, answer)
        return {"ok": True}

    def _on_notification(self, method: str, params: Json) -> None:
        if method in ("hook/message", "ui/notification"):
            self._report(Diagnostic(params["message"], level="log"))
        if params.get("type") == "turnFinished" and (error := params["payload"].get("error")):
            self._report(Diagnostic(f"A turn failed: {error['message']}"))
        if method in ID_KEYS:
            session = self._targets[params["sessionId"]]
            assert isinstance(session, RemoteSession)
            turn_id = next((turn.id for turn in session.queue.having("running")), None)
            about = {"id": params[ID_KEYS[method]], "session_id": session.id, "turn_id": turn_id}
            for subscriber in self._subscribers.values():
                subscriber.put_nowait(about | _interaction(method, params))
            if not self._subscribers:  # Nobody will ever answer.
                session.channel.answer(method, params[ID_KEYS[method]], None)

    def _external_id(self, conversation: Json) -> str:
        if conversation["transport_id"] != self._id:
            raise UsageError(f"This conversation is of the transport {conversation['transport_id']}, not {self._id}")
        return to_text(conversation["external_id"])

    def _root(self, wanted: Any) -> Path:
        is_fixed = self._profile and self._profile["workspace_mode"] == "fixed"
        return workspace_at(wanted) if wanted and not is_fixed else self._workspace

    def _turn(self, turn_id: str) -> RemoteTurn:
        for target in self._targets.values():
            turn = target.queue.turns.get(turn_id)
            if turn:
                return turn
        raise HostError(f"Unknown turn: {turn_id}")


def _event(event: Json) -> Json:
    owner = event.get("sessionId") or event["chatId"]
    return {"session_id": owner, "turn_id": event["turnId"], **{k: event[k] for k in ("type", "sequence", "payload")}}


def _interaction(method: str, params: Json) -> Json:
    if method == "tool/approvalRequested":
        prompt = "\n".join([*params.get("messages", ()), f"Allow {params['toolName']}?"])
        choices = [{"id": "approve", "label": "Approve"}, {"id": "deny", "label": "Deny"}]
        metadata = {"tool_call_id": params["toolCallId"], "args": params["args"]}
        return {"kind": "tool_approval", "prompt": prompt, "choices": choices, "metadata": metadata}
    if method == "ui/question":
        prompt = "\n".join(question["question"] for question in params["questions"])
        return {"kind": "question", "prompt": prompt, "choices": params["questions"], "metadata": {}}
    kind, payload = params["kind"], params["payload"]
    yes_or_no = [{"label": "Yes", "value": True}, {"label": "No", "value": False}]
    return {
        "kind": kind,
        "prompt": payload.get("message") or payload["title"],
        "choices": yes_or_no if kind == "confirm" else payload.get("options", []),
        "metadata": present(**{key: payload.get(key) for key in ("title", "placeholder", "default")}),
    }

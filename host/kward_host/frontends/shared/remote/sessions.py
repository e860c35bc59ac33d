"""A conversation that another program drives."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from kward_host.agent.conversation import Conversation
from kward_host.agent.prompt import Prompt, TurnOptions
from kward_host.agent.turn import Declined
from kward_host.base.clock import timestamp
from kward_host.base.errors import UsageError
from kward_host.base.home import workspace_at
from kward_host.frontends.shared.activity import activity
from kward_host.frontends.shared.lines import first_word
from kward_host.frontends.shared.remote import inputs, shapes
from kward_host.frontends.shared.remote.dialogs import (
    ApprovingFrontend,
    ClientChannel,
    NotifyingFrontend,
    PromptingFrontend,
)
from kward_host.frontends.shared.remote.turns import Json, Notify, RemoteTurn, TurnQueue, present
from kward_host.host import Host
from kward_host.pipeline.origin import Origin
from kward_host.plugins.records import Command, Result

_BEHAVIORS = (None, "newTurn", "followUp", "steer")


def wire_result(result: Result | None) -> Json:
    return present(**vars(result or Result()))


class RemoteSession:
    """A session and its conversation, as RPC and transports drive them. It lives until its client closes it."""

    def __init__(
        self, host: Host, workspace: str | Path, frontend: str, notify: Notify, profile: Mapping[str, Any] | None = None
    ) -> None:
        self.id = str(uuid4())
        self.channel = ClientChannel(frontend, self.id, notify)
        origin = Origin(on_decided=lambda stage: notify("hook/event", activity(stage)))
        self.session = host.session_from(origin, workspace_at(workspace))
        self.session.frontend = NotifyingFrontend(self.channel, holds=False)
        self.conversation = Conversation(self.session)
        self.queue = TurnQueue(
            {"sessionId": self.id},
            lambda event: notify("turn/event", event),
            host.workers.background,
        )
        self._host = host
        self._profile = profile

    @property
    def is_unused(self) -> bool:
        transcript = self.conversation.transcript
        return not (transcript.messages or transcript.name or self.queue.having("queued", "running"))

    def save(self, name: str | None) -> None:
        """A client is told the path at once, so there must be a file to resume."""
        transcript = self.conversation.transcript
        transcript.rename(name)
        self.conversation.take(transcript)

    def describe(self) -> Json:
        transcript, root = self.conversation.transcript, str(self.session.workspace)
        changed = None
        with suppress(OSError):
            changed = datetime.fromtimestamp(Path(self.session.path or "").stat().st_mtime, UTC)
        return present(
            id=self.id,
            persistentId=transcript.id,
            path=self.session.path,
            workspaceRoot=root,
            cwd=root,
            name=transcript.name,
            createdAt=transcript.header["created_at"],
            modifiedAt=changed and timestamp(changed),
            parentId=transcript.header.get("parent_id"),
            parentPath=transcript.header.get("parent_path"),
            activePersonaLabel="Assistant",
        )

    def transcript(self) -> Json:
        return {"session": self.describe(), "messages": shapes.messages(self.conversation.transcript.messages)}

    async def start_turn(
        self, text: str, attachments: Any, options: Any, behavior: Any, context: Any = None
    ) -> RemoteTurn:
        images, chosen = inputs.images(attachments), inputs.turn_options(options, self._profile)
        if behavior not in _BEHAVIORS:
            raise UsageError(f"Unsupported streamingBehavior: {behavior}. Use newTurn, followUp or steer")
        if not (text.strip() or images):
            raise UsageError("input is required")
        whole = inputs.with_context(text, context)
        # The running turn has options of its own, so a message that brings any waits for its own turn.
        may_steer = behavior == "steer" or (behavior is None and not options and self._command(text) is None)
        running = self.queue.having("running")
        if running and may_steer and not images and await self.conversation.steer(whole):
            return running[0]
        if behavior == "steer" and (images or not running):
            raise UsageError("Steering needs a running turn, and takes no attachments")
        prompt = Prompt(whole, images, shown=text if whole != text else None)
        return self.queue.start(lambda turn: self._take(turn, prompt, chosen))

    async def close(self) -> None:
        await self.queue.close()
        self.conversation.transcript.discard_if_empty()

    def after_turn(self) -> None:
        pass

    def _command(self, text: str) -> tuple[Command, str] | None:
        first, rest = first_word(text)
        may = first.startswith("/") and (self._profile is None or self._profile["plugin_commands"])
        return (self._host.commands[first[1:]], rest) if may and first[1:] in self._host.commands else None

    async def _take(self, turn: RemoteTurn, prompt: Prompt, options: TurnOptions) -> None:
        def on_event(kind: str, payload: Mapping[str, Any]) -> None:
            running = self.conversation.running
            turn.add(*shapes.session_event(kind, payload, running.offered if running else ()))

        kind: type[NotifyingFrontend] = ApprovingFrontend if options.approve_each else PromptingFrontend
        if self._profile and self._profile["approval_mode"] == "deny":
            kind = NotifyingFrontend
        try:
            if not prompt.images and (typed := self._command(prompt.shown or prompt.text)):
                requested = await self._run_command(turn, *typed, kind(self.channel, holds=True))
                if requested is None:
                    return
                prompt = requested
            self.session.frontend = kind(self.channel, holds=False)
            await self.conversation.turn(prompt, on_event, options)
        except Declined as refusal:
            self.channel.tell("ui/notification", {"message": str(refusal), "level": "warning"})
        finally:
            self.session.frontend = NotifyingFrontend(self.channel, holds=False)
            self.after_turn()

    async def _run_command(
        self, turn: RemoteTurn, command: Command, arguments: str, frontend: NotifyingFrontend
    ) -> Prompt | None:
        self.session.frontend = frontend
        result, requested = await self.conversation.run_command(command, arguments)
        if command.schema is not None:
            turn.add("pluginCommandResult", {"command": command.name, "result": wire_result(result)})
        text = "\n".join(filter(None, [*(frontend.held or ()), result.message if result else None]))
        if text:
            turn.add("assistantDelta", {"delta": text})
            if requested is None:
                turn.add("answer", {"content": text})
        return requested

"""What can be done to a saved conversation, each between its hook events."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from kward_host.agent.compaction import summarise
from kward_host.agent.conversation import Conversation
from kward_host.agent.texts import markdown, text_of
from kward_host.agent.transcript import Transcript
from kward_host.agent.turn import announce, permitted
from kward_host.base.errors import UsageError
from kward_host.base.home import absolute


async def new(conversation: Conversation) -> None:
    conversation.take(Transcript.new(conversation.folder, conversation.session.workspace))
    await _announce(conversation, "session_create", action="create")


def find(conversation: Conversation, wanted: str) -> Transcript:
    """By `last`, a name, the start of an id, or a path."""
    if wanted.endswith(".jsonl"):
        return read_for(
            absolute(conversation.session.workspace / os.path.expanduser(wanted)), conversation.session.workspace
        )
    for transcript in conversation.saved():
        if wanted in ("last", transcript.name) or transcript.id.startswith(wanted):
            return transcript
    which = "" if wanted == "last" else f" with the name or id {wanted}"
    raise UsageError(f"This workspace has no other saved session{which}. /resume in the console lists them.")


def read_for(path: Path, workspace: Path | None) -> Transcript:
    """Raises HostError if it belongs elsewhere, where other hooks and files are."""
    transcript = Transcript.read(path)
    if workspace and (own := transcript.header["workspace"]) != str(workspace):
        raise UsageError(f"{path} is a session of the workspace {own}, not of {workspace}. Resume it there.")
    return transcript


async def resume(conversation: Conversation, transcript: Transcript) -> None:
    conversation.take(transcript)
    await _announce(conversation, "session_resume", action="resume", path=conversation.session.path)


async def rename(conversation: Conversation, name: str | None) -> None:
    old = conversation.transcript.name
    conversation.transcript.rename(name)
    conversation.session.name = name
    await _announce(conversation, "session_rename", old_name=old, new_name=name)


async def clone(conversation: Conversation) -> None:
    source = conversation.session.path
    conversation.take(conversation.transcript.copy(len(conversation.transcript.messages)))
    await _announce(conversation, "session_clone", source_path=source, path=conversation.session.path)


def prompts(conversation: Conversation) -> list[tuple[int, str]]:
    """Where a fork can begin: the place and text of each of the user's messages."""
    messages = enumerate(conversation.transcript.messages)
    return [(index, text_of(message)) for index, message in messages if message.get("role") == "user"]


async def fork(conversation: Conversation, index: int) -> None:
    """Go on in a new session, from just before the message at `index`."""
    source, entry_id = conversation.session.path, conversation.transcript.ids[index]
    conversation.take(conversation.transcript.copy(index))
    await _announce(conversation, "session_fork", source_path=source, path=conversation.session.path, entry_id=entry_id)


async def export(conversation: Conversation, given: str) -> Path:
    """As Markdown. A file that is there already is never replaced."""
    session, transcript = conversation.session, conversation.transcript
    path = absolute(session.workspace / os.path.expanduser(given or f"session-{transcript.id[:8]}.md"))
    if os.path.lexists(path):
        raise UsageError(f"{path} exists. Give another path, or remove it.")
    await permitted(session, "session_export_before", {"path": str(path)})
    with open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(f"# {transcript.name or transcript.id}\n\n{markdown(transcript.messages)}")
    await _announce(conversation, "session_export_after", path=str(path))
    return path


async def compact(conversation: Conversation, instructions: str) -> int:
    """How many messages the summary stands for."""
    session, transcript = conversation.session, conversation.transcript
    if not transcript.messages:
        raise UsageError("There is nothing to compact yet.")
    generation = await session.started_generation()
    model = generation.models.choose()
    outcome = await permitted(session, "session_compact_before", {"instructions": instructions})
    with transcript.held():
        count = len(transcript.messages)
        await summarise(session, transcript, count, model, "\n\n".join([instructions, *outcome.context]))
    await _announce(
        conversation, "session_compact_after", old_message_count=count, new_message_count=len(transcript.messages)
    )
    return count


async def _announce(conversation: Conversation, event: str, **payload: Any) -> None:
    outcome = await announce(conversation.session, event, payload)
    conversation.context += [text for text in outcome.context if text not in conversation.context]

"""A turn of our agent on a terminal or a pipe, for the console and for `ask`."""

from __future__ import annotations

from pathlib import Path

from kward_host.agent.conversation import Conversation
from kward_host.agent.prompt import Prompt
from kward_host.frontends.shared.terminal.images import image_part, image_paths
from kward_host.frontends.shared.terminal.results import show_result
from kward_host.frontends.shared.terminal.stream import Stream
from kward_host.plugins.records import Command


def typed_prompt(line: str, workspace: Path) -> Prompt:
    return Prompt(line, [image_part(path) for path in image_paths(line, workspace)])


async def take_turn(conversation: Conversation, prompt: Prompt, stream: Stream) -> None:
    try:
        await conversation.turn(prompt, stream.show)
    finally:
        stream.end()


async def run_command(conversation: Conversation, command: Command, arguments: str, stream: Stream) -> None:
    result, requested = await conversation.run_command(command, arguments)
    show_result(result, as_json=False)
    if requested:
        await take_turn(conversation, requested, stream)

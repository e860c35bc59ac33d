"""`kward-host ask`."""

from __future__ import annotations

import sys
from dataclasses import replace

import click

from kward_host.agent import operations
from kward_host.agent.conversation import Conversation
from kward_host.agent.turn import Declined
from kward_host.base.errors import UsageError
from kward_host.base.files import encoding_fault
from kward_host.base.limits import CONFIG_BYTES, MIB
from kward_host.base.values import valid_text
from kward_host.frontends.cli.support.opening import with_host
from kward_host.frontends.cli.support.options import host_options
from kward_host.frontends.shared.lines import first_word
from kward_host.frontends.shared.terminal.output import complain
from kward_host.frontends.shared.terminal.running import NOT_ALLOWED
from kward_host.frontends.shared.terminal.stream import Stream
from kward_host.frontends.shared.terminal.turns import run_command, take_turn, typed_prompt
from kward_host.host import Host
from kward_host.session import Session


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="PROMPT...")
@click.option("--resume", metavar="SESSION", help="Go on with a saved session: last, a name, an id or a path.")
@host_options
def ask(words: tuple[str, ...], resume: str | None) -> int:
    """Run one turn of the agent, with your plugins and hooks.

    The answer goes to stdout, and tool calls to stderr. A - as the last word adds stdin to the prompt, and
    /NAME runs a plugin's command, which may request a turn.

    Exit status: 0 answered, 2 a hook refused the prompt, 1 an error.
    """
    piped = _stdin() if words[-1] == "-" else ""
    typed = valid_text(" ".join(words[:-1] if words[-1] == "-" else words)).strip()
    text = "\n\n".join(filter(None, (typed, piped)))
    if not text.strip():
        raise UsageError('The prompt is empty. Write one, as in: kward-host ask "What is in this folder?"')

    async def work(host: Host, session: Session) -> None:
        conversation = Conversation(session)
        if resume:
            await operations.resume(conversation, operations.find(conversation, resume))
        first, rest = first_word(text)
        if typed.startswith("/") and (command := host.commands.get(first[1:])):
            await run_command(conversation, command, rest, Stream(None))
        else:  # Only what the user typed can name an image to send.
            await take_turn(conversation, replace(typed_prompt(typed, session.workspace), text=text), Stream(None))

    try:
        with_host(work, stdout_is_taken=True)
    except Declined as refusal:
        complain("not allowed", str(refusal))
        return NOT_ALLOWED
    return 0


def _stdin() -> str:
    data = sys.stdin.buffer.read(CONFIG_BYTES + 1)
    if len(data) > CONFIG_BYTES:
        raise UsageError(f"The prompt on stdin is larger than the limit of {CONFIG_BYTES // MIB} MiB.")
    fault = encoding_fault(data)
    if fault:
        raise UsageError(f"The prompt on stdin cannot be read: {fault}")
    return data.decode("utf-8-sig", errors="replace")

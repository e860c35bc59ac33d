"""The console's commands for the saved conversation, and `/git`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from kward_host.agent import operations
from kward_host.agent.conversation import Conversation
from kward_host.agent.git import Git
from kward_host.agent.texts import text_of
from kward_host.agent.transcript import Transcript
from kward_host.agent.turn import Declined
from kward_host.base.errors import UsageError
from kward_host.frontends.shared.lines import first_word
from kward_host.frontends.shared.terminal.output import write, write_foreign, write_table
from kward_host.frontends.shared.terminal.stream import show_transcript
from kward_host.frontends.shared.terminal.text import one_line, safe
from kward_host.patterns import split_words
from kward_host.pipeline.frontend import supports

CONVERSATION_COMMANDS = {
    "new": ("", "Begin a new session"),
    "resume": ("[last|NAME|ID|PATH]", "Go on with a saved session"),
    "rename": ("[NAME]", "Name this session"),
    "clone": ("", "Go on in a copy of this session"),
    "fork": ("[NUMBER]", "Go on in a copy, from before an earlier prompt"),
    "export": ("[PATH]", "Save this session as Markdown"),
    "compact": ("[INSTRUCTIONS]", "Replace the conversation with a summary"),
    "git": ("status|diff|stage|unstage|commit", "Use git, through the hooks"),
}
_LISTED = 30
_EXCERPT = 60
_GIT_USAGE = "Use /git status, /git diff [PATH]..., /git stage PATH..., /git unstage PATH... or /git commit MESSAGE."


async def run_conversation_command(conversation: Conversation, name: str, rest: str) -> None:
    if rest and not CONVERSATION_COMMANDS[name][0]:
        raise UsageError(f"/{name} takes no arguments.")
    match name:
        case "new":
            await operations.new(conversation)
            write("This is a new session.")
        case "resume":
            await _resume(conversation, rest)
        case "rename":
            await operations.rename(conversation, rest or None)
            write(f"This session is now {one_line(rest) or 'unnamed'}.")
        case "clone":
            await operations.clone(conversation)
            write("You are now in a copy.")
        case "fork":
            await _fork(conversation, rest)
        case "export":
            write(safe(f"Exported to {await operations.export(conversation, ' '.join(words_of(rest)))}."))
        case "compact":
            write(f"A summary now stands for {await operations.compact(conversation, rest)} messages.")
        case "git":
            await _git(Git(conversation.session), *first_word(rest))


def words_of(text: str) -> list[str]:
    try:
        return split_words(text)
    except ValueError as error:
        raise UsageError(f"{error}. Close the quote.") from None


async def _resume(conversation: Conversation, wanted: str) -> None:
    saved = [operations.find(conversation, wanted)] if wanted else list(islice(conversation.saved(), _LISTED))
    if not saved:
        raise UsageError("This workspace has no other saved session.")
    rows = [(each.id[:8], each.header["created_at"][:10], each.name or _opening(each)) for each in saved]
    chosen = 0 if wanted else await _choose(conversation, "Resume which session?", rows)
    if chosen is not None:
        await operations.resume(conversation, saved[chosen])
        show_transcript(conversation.transcript.messages, "Assistant")
        write(f"Resumed {one_line(saved[chosen].name or saved[chosen].id[:8])}.")


def _opening(transcript: Transcript) -> str:
    return text_of(transcript.messages[0])[:_EXCERPT] if transcript.messages else ""


async def _fork(conversation: Conversation, number: str) -> None:
    prompts = operations.prompts(conversation)
    if not prompts:
        raise UsageError("This session has no prompt to fork from.")
    rows = [(str(n), text[:_EXCERPT]) for n, (_, text) in enumerate(prompts, 1)]
    if number and number not in dict(rows):
        raise UsageError(f"There is no prompt {number}. Give a number from 1 to {len(rows)}.")
    chosen = int(number) - 1 if number else await _choose(conversation, "Fork before which prompt?", rows)
    if chosen is not None:
        index, text = prompts[chosen]
        await operations.fork(conversation, index)
        write(safe(f"You are now in a fork, from before: {text}"))


async def _choose(conversation: Conversation, title: str, rows: Sequence[Sequence[str]]) -> int | None:
    """Where nobody can be asked, the rows are listed, and their first column can be given as the argument."""
    from kward_host.requests import Option, Select

    frontend = conversation.session.frontend
    if not supports(frontend, "select"):
        write_table((), rows)
        return None
    options = [Option(label="  ".join(row[1:]), value=str(index)) for index, row in enumerate(rows)]
    chosen = await frontend.select(Select(title=title, message=None, options=options))
    return None if chosen is None else int(chosen)


async def _git(git: Git, action: str, rest: str) -> None:
    if action in ("", "status") and not rest:
        changes = [f"{change.state} {one_line(change.path)}" for change in await git.status()]
        write("\n".join(changes) or "Nothing has changed.")
    elif action == "commit" and rest:
        is_quoted = len(rest) > 1 and rest[0] == rest[-1] and rest[0] in "'\""
        write_foreign((await git.commit(rest[1:-1] if is_quoted else rest)).rstrip())
    elif action == "diff" or (action in ("stage", "unstage") and rest):
        await _for_each_file(git, action, words_of(rest))
    else:
        raise UsageError(_GIT_USAGE)


async def _for_each_file(git: Git, action: str, paths: list[str]) -> None:
    refusals = []
    for change in await git.changed(paths):
        try:
            if action == "diff":
                write_foreign(await git.diff(change), end="")
            else:
                await git.stage(change, action)
                write(f"{action.capitalize()}d {one_line(change.path)}.")
        except Declined as refusal:
            refusals.append(f"{change.path}: {refusal}")
    if refusals:
        raise Declined("\n".join(refusals))

"""Replace the start of a transcript with the model's summary of it."""

from __future__ import annotations

from kward_host.agent.texts import markdown, tokens_used
from kward_host.agent.transcript import Transcript
from kward_host.agent.turn import permitted
from kward_host.backends.model_types import ContextFull, ModelError, ModelName
from kward_host.base.values import to_list, to_text
from kward_host.session import Session

ASSUMED_WINDOW = 128_000  # For a model whose context window nobody knows.
_FULL = 0.8
_LONGEST_RESULT = 1000
_SHORTEST_TEXT = 2000
_TASK = (
    "Summarise the conversation below for an agent that will go on with it and sees nothing else. Keep the user's "
    "goals and constraints, decisions, file names, what is done and what is left. Reply with the summary alone."
)


def reserve(window: int) -> int:
    """With fewer tokens left than this, a turn begins with a compaction."""
    return round(window * (1 - _FULL))


async def summarise(
    session: Session, transcript: Transcript, first_kept: int, name: ModelName, wishes: str = ""
) -> None:
    """Raises HostError, and then nothing has changed."""
    text = markdown(transcript.messages[:first_kept], shown=False, longest_result=_LONGEST_RESULT)
    while True:
        try:
            summary = await _ask(session, name, f"{_TASK}\n\n{wishes}".strip(), text)
            break
        except ContextFull:  # What is too long even to summarise loses its middle, or the session could never go on.
            if len(text) < _SHORTEST_TEXT:
                raise
            text = f"{text[: len(text) // 4]}\n[...]\n{text[-len(text) // 4 :]}"
    if not summary:
        raise ModelError(f"The model {name.model} gave an empty summary, so nothing is compacted.")
    transcript.compact(summary, first_kept, tokens_used(transcript.messages))


async def _ask(session: Session, name: ModelName, task: str, text: str) -> str:
    """This request holds the conversation too, so the hooks that mask or refuse requests must see it."""
    agent = {"provider": name.provider, "model": name.model, "reasoning": None}
    messages = [{"role": "system", "content": task}, {"role": "user", "content": text}]
    request = {"messages": messages, "tools": [], **agent, "provider_required": False}
    final = (
        await permitted(session, "model_request_before", request, agent=agent, turn={"purpose": "summary"})
    ).payload
    generation = await session.started_generation()
    chosen = name.changed(to_text(final["provider"]), to_text(final["model"]))
    return to_text((await generation.models.chat(to_list(final["messages"]), chosen))["content"]).strip()

"""Replace the start of a transcript with the model's summary of it."""

from __future__ import annotations

from kward_host.agent.texts import markdown, tokens_used
from kward_host.agent.transcript import Transcript
from kward_host.base.values import to_text
from kward_host.clients.models import ContextFull, ModelError, ModelName, Models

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


async def summarise(transcript: Transcript, first_kept: int, models: Models, name: ModelName, wishes: str = "") -> None:
    """Raises HostError, and then nothing has changed."""
    text = markdown(transcript.messages[:first_kept], shown=False, longest_result=_LONGEST_RESULT)
    if not (summary := (await _summary(text, f"{_TASK}\n\n{wishes}".strip(), models, name)).strip()):
        raise ModelError(f"The model {name.model} gave an empty summary, so nothing is compacted.")
    transcript.compact(summary, first_kept, tokens_used(transcript.messages))


async def _summary(text: str, task: str, models: Models, name: ModelName) -> str:
    """What is too long even to summarise loses its middle, or the session could never go on."""
    try:
        reply = await models.chat([{"role": "system", "content": task}, {"role": "user", "content": text}], name)
    except ContextFull:
        if len(text) < _SHORTEST_TEXT:
            raise
        quarter = len(text) // 4
        return await _summary(f"{text[:quarter]}\n[...]\n{text[-quarter:]}", task, models, name)
    return to_text(reply["content"])

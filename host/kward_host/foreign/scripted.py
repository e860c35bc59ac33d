"""Agents that load JavaScript. Our script there passes each event on, and applies an answer in our own form."""

from __future__ import annotations

from typing import Any

from kward_host.base.values import to_text
from kward_host.foreign.protocol import ForeignAgent, Reply
from kward_host.foreign.tools import Fields


class ScriptedAgent(ForeignAgent):
    """`scripts/relay.js` is the other end."""

    can_rewrite_prompts = True

    def answer(self, event: str, reply: Reply) -> dict[str, Any]:
        """It always has a decision, so that the script can tell it from rubbish."""
        notes = {"message": "\n".join(reply.notes)} if reply.notes else {}
        if reply.block is not None:
            return {"decision": "deny", "reason": reply.reason} | notes
        fields = {
            "decision": "allow" if reply.ask is None else "ask",
            "reason": reply.ask,
            "input": reply.new_input,
            "prompt": reply.new_prompt,
            "result": reply.new_result,
            "context": reply.context_text or None,
        }
        return {key: value for key, value in fields.items() if value is not None} | notes

    def denial_in(self, answer: Fields) -> str | None:
        return to_text(answer.get("reason")) if answer.get("decision") == "deny" else None


def part_of(event: object, *keys: str) -> Fields:
    """The object under these keys, or an empty one."""
    for key in keys:
        event = event.get(key) if isinstance(event, dict) else None
    return event if isinstance(event, dict) else {}


def texts_in(blocks: object) -> list[str]:
    """Those in a list of blocks of content. A block that the agent made up itself is not the user's."""
    listed = [block for block in blocks if isinstance(block, dict)] if isinstance(blocks, list) else []
    return [
        to_text(block.get("text")) for block in listed if block.get("type") == "text" and not block.get("synthetic")
    ]

"""Show a call of one of Kward's tools in another agent's words, and take a changed input back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any
from unicodedata import normalize

from kward_host.base.errors import Failure
from kward_host.base.values import to_list, to_text
from kward_host.dialects.fields import Fields
from kward_host.foreign import claude_code
from kward_host.foreign.tools import kward_arguments, their_input
from kward_host.pipeline.event import Event
from kward_host.pipeline.selecting.mcp_names import is_from_another_agent
from kward_host.pipeline.tools.tool_map import Counterpart


@dataclass(frozen=True)
class ToolNames:
    """One agent's names for Kward's tools and their arguments."""

    counterparts: Sequence[Counterpart]

    def counterpart(self, event: Event) -> Counterpart | None:
        """The tool that the client itself used, else the usual one for the job."""
        fitting = [each for each in self.counterparts if each.ours == event["tool_name"]]
        used = [each for each in fitting if each.theirs == event.turn.get("tool")]
        return next(iter(used or fitting), None)

    def name(self, event: Event) -> str:
        return self.spellings(event)[0]

    def spellings(self, event: Event) -> list[str]:
        """The names that a matcher may use. An MCP tool also goes by its name with odd characters left in.

        Another agent may have written `_` for each hyphen.
        """
        if event["source"] == "mcp":
            server, remote = to_text(event["server_name"]), to_text(event["remote_name"])
            names = [claude_code.mcp_tool_name(server, remote), f"mcp__{server}__{remote}"]
            if is_from_another_agent(event):
                halves = ((half, half.replace("_", "-")) for half in (server, remote))
                names += [claude_code.mcp_tool_name(*each) for each in product(*halves)]
            return list(dict.fromkeys(names))
        counterpart = self.counterpart(event)
        return [counterpart.theirs if counterpart else to_text(event["tool_name"])]

    def inputs(self, event: Event, root: str) -> list[Fields]:
        """Usually one: an edit of several parts is shown as one call for each. Raises Failure."""
        arguments, counterpart = event["arguments"] or {}, self.counterpart(event)
        if not isinstance(arguments, dict):
            raise Failure("The call cannot be shown to this hook, because its arguments are not an object")
        if counterpart is None:
            return [arguments]
        taken = {key: value for key, value in arguments.items() if _takes(counterpart, key) and value is not None}
        calls = [taken]
        if counterpart.edit:
            edits = to_list(arguments.get("edits")) or [{"old_text": "", "new_text": ""}]
            calls = [taken | {"edits": [edit]} for edit in edits]
        try:
            return [their_input(counterpart, call, root) for call in calls]
        except ValueError as error:
            raise Failure(f"The call cannot be shown to this hook, because of {error}") from None

    def changed_arguments(self, new: Fields, shown: Fields, event: Event, root: str) -> dict[str, Any]:
        """The modification that turns the call into `new`. Raises Failure if that lacks what the tool needs."""
        counterpart, old = self.counterpart(event), event["arguments"] or {}
        if counterpart is None:
            return _replacing(old, new)
        optional = counterpart.names.get("timeout_seconds")
        lacking = [key for key in _keys_of(counterpart) if key != optional and key in shown and new.get(key) is None]
        if lacking:
            raise Failure("The new input replaces the whole input, and lacks", ", ".join(lacking))
        replaced = {key: value for key, value in old.items() if _takes(counterpart, key)}
        return _replacing(replaced, kward_arguments(counterpart, new, root, root))

    def changes_left_out(self, new: Fields, shown: Fields, event: Event) -> list[str]:
        """The keys that `new` changes, and that Kward's tool does not have."""
        counterpart = self.counterpart(event)
        if counterpart is None or counterpart.keeps_others:
            return []
        return sorted(key for key, value in new.items() if key not in _keys_of(counterpart) and value != shown.get(key))

    def meant(self, word: str) -> str | None:
        """The right name of the tool, if `word` is a misspelling of one."""
        plain = normalize("NFKC", word).lower().rstrip(".")
        meant = [each.theirs for each in self.counterparts if plain in (each.theirs.lower(), each.ours)]
        return meant[0] if meant and word not in meant else None


CLAUDE_TOOLS = ToolNames(claude_code.COUNTERPARTS)


def _takes(counterpart: Counterpart, argument: str) -> bool:
    return argument in counterpart.names or counterpart.keeps_others


def _keys_of(counterpart: Counterpart) -> list[str]:
    return [*counterpart.names.values(), *counterpart.edit.values()]


def _replacing(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """A modification merges at every depth, so what `new` leaves out has to be set to null."""
    changes: dict[str, Any] = dict.fromkeys(old)
    for key, value in new.items():
        both_are_objects = isinstance(value, dict) and isinstance(old.get(key), dict)
        changes[key] = _replacing(old[key], value) if both_are_objects else value
    return changes

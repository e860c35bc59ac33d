"""The type of each payload field. The catalog says which fields an event has, and which of them are text."""

from dataclasses import dataclass

from kward_host.pipeline.catalog import KWARD_EVENTS, TEXT_FIELDS, EventType
from kward_host.pipeline.selecting.selectors import selector_keys


@dataclass(frozen=True)
class Kind:
    """One type, as each language spells it."""

    python: str
    ruby: str


TEXT = Kind("str", "String")
COUNT = Kind("int", "Integer")
NUMBER = Kind("float", "Numeric")
SWITCH = Kind("bool", "bool")
OBJECT = Kind("Mapping[str, Any]", "Hash[String, untyped]")
OBJECTS = Kind("Sequence[Mapping[str, Any]]", "Array[Hash[untyped, untyped]]")

_KINDS = {
    **dict.fromkeys(TEXT_FIELDS, TEXT),
    **dict.fromkeys(("message_count", "old_message_count", "new_message_count", "status_count"), COUNT),
    **dict.fromkeys(("bytes", "bytes_before", "bytes_after"), COUNT),
    **dict.fromkeys(("duplicate", "compacted", "untracked", "success", "provider_required"), SWITCH),
    **dict.fromkeys(("arguments", "message"), OBJECT),
    **dict.fromkeys(("messages", "tools", "files", "edits"), OBJECTS),
    "timeout_seconds": NUMBER,
}
# The fields that may be missing or null, in the events whose names start so. Other agents send less than ours does.
_OPTIONAL = {
    "turn_": "display_input input_role provider model reasoning provider_required",
    "turn_end": "input answer",
    "model_": "provider model reasoning provider_required",
    "session_": "source_path entry_id old_name new_name instructions old_message_count new_message_count",
    "session_resume": "path",
    "tool_call_": "server_name remote_name",
    "file_change_": "edits",
    "file_change_before": "content",
    "worker_": "title session_path",
    "git_diff_": "path",
}


@dataclass(frozen=True)
class Field:
    """One field of one event's payload."""

    name: str
    kind: Kind
    is_optional: bool


def fields_of(event: EventType) -> list[Field]:
    optional = [name for start, names in _OPTIONAL.items() if event.name.startswith(start) for name in names.split()]
    kinds = _KINDS | ({"message": TEXT} if event.name.startswith("git_") else {})
    return [Field(name, kinds[name], name in optional) for name in event.fields]


def class_name(event: EventType) -> str:
    return event.name.title().replace("_", "")


def match_keys() -> list[str]:
    """Each key that a `match` can have at some event of the catalog."""
    return sorted({key for event in KWARD_EVENTS for key in (*selector_keys(event.name), *event.fields)})

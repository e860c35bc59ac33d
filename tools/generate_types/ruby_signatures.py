"""The part of the RBS that follows the catalog: each event, and the overload of `hook` that hands it to the block."""

from kward_host.pipeline.catalog import KWARD_EVENTS, POLICIES, EventType
from kward_host.pipeline.decision import DECISIONS

from .payloads import Field, class_name, fields_of

_OPTIONS = (
    "?id: name?, ?description: String, ?order: Integer, ?match: Hash[name, untyped]?, "
    "?failure_policy: Hooks::policy?, ?recheck: bool, ?timeout_seconds: Numeric?"
)


def events() -> str:
    named = [(f'"{event.name}" | :{event.name}', f"Hooks::_{class_name(event)}") for event in KWARD_EVENTS]
    overloads = [
        f"({name} event, {_OPTIONS}) {{ ({event}, Context) -> Hooks::answer }} -> void"
        for name, event in (*named, ("name", "Hooks::Event"))
    ]
    lines = [
        "module Kward",
        "  module Hooks",
        f"    type policy = {_words(POLICIES)}",
        f"    type decision_name = {_words(DECISIONS)}",
        *(line for event in KWARD_EVENTS for line in _interface(event)),
        "  end",
        "",
        "  class Plugin",
        "    def hook: " + "\n            | ".join(overloads),
        "  end",
        "end",
    ]
    return "\n".join([*lines, ""])


def _interface(event: EventType) -> list[str]:
    fields = fields_of(event)
    return [
        "",
        f"    interface _{class_name(event)}",
        "      include _Envelope",
        f"      def payload: () -> {{ {', '.join(f'{field.name}: {_type(field)}' for field in fields)} }}",
        "      def []: " + "\n            | ".join(f"(:{field.name}) -> {_type(field)}" for field in fields),
        "    end",
    ]


def _words(words: tuple[str, ...]) -> str:
    return " | ".join(f'"{word}" | :{word}' for word in words)


def _type(field: Field) -> str:
    return f"{field.kind.ruby}?" if field.is_optional else field.kind.ruby

"""`kward_host.events`, and the decorator that holds a hook's annotation to its event's name."""

from kward_host.pipeline.catalog import KWARD_EVENTS, EventType

from .payloads import Field, class_name, fields_of, match_keys

_EVENTS_HEAD = """\
# Each class takes fewer keys than `Event` does, which is how a misspelt one is caught.
# mypy: disable-error-code="override"

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict, overload

from typing_extensions import ReadOnly

from kward_host.pipeline.event import Event

"""
_HOOKS_HEAD = """\
# mypy: disable-error-code="overload-overlap"

from typing import Generic, Literal, TypeVar, overload

from kward_host import events
from kward_host.pipeline.event import Event
from kward_host.plugins.python.handler_types import HookFunction

_Name = TypeVar("_Name", bound=events.EventName)
_AnyEventsHook = TypeVar("_AnyEventsHook", bound=HookFunction[Event])
"""


def events() -> str:
    names = ", ".join(repr(event.name) for event in KWARD_EVENTS)
    match = "".join(f"    {key}: object\n" for key in match_keys())
    head = f"{_EVENTS_HEAD}EventName: TypeAlias = Literal[{names}]\n\nclass Match(TypedDict, total=False):\n{match}"
    return "\n".join([head, *map(_event_classes, KWARD_EVENTS)])


def hook_types() -> str:
    variables = overloads = ""
    for event in KWARD_EVENTS:
        hook = f"_{class_name(event)}Hook"
        variables += f"{hook} = TypeVar({hook!r}, bound=HookFunction[events.{class_name(event)}])\n"
        overloads += "    @overload\n"
        overloads += f"    def __call__(self: HookDecorator[Literal[{event.name!r}]], hook: {hook}, /) -> {hook}: ...\n"
    overloads += "    @overload  # For a name that is one of several.\n"
    overloads += "    def __call__(self, hook: _AnyEventsHook, /) -> _AnyEventsHook: ...\n"
    return f"{_HOOKS_HEAD}{variables}\nclass HookDecorator(Generic[_Name]):\n{overloads}"


def _event_classes(event: EventType) -> str:
    name, fields = class_name(event), fields_of(event)
    lines = [f"class {name}Payload(TypedDict):"]
    for field in fields:
        annotation = f"NotRequired[{_type(field)}]" if field.is_optional else _type(field)
        lines.append(f"    {field.name}: ReadOnly[{annotation}]")
    lines += ["", f"class {name}(Event):", "    @property", f"    def payload(self) -> {name}Payload: ..."]
    by_type: dict[str, list[str]] = {}
    for field in fields:
        by_type.setdefault(_type(field), []).append(repr(field.name))
    for annotation, keys in by_type.items():
        if len(by_type) > 1:
            lines.append("    @overload")
        lines.append(f"    def __getitem__(self, key: Literal[{', '.join(keys)}]) -> {annotation}: ...")
    return "\n".join([*lines, ""])


def _type(field: Field) -> str:
    python = field.kind.python
    return f"{python} | None" if field.is_optional else python

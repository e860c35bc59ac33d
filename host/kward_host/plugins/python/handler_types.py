"""What each kind of Python handler may look like, for type checkers. A handler may leave out trailing parameters."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeAlias, TypeVar

from kward_host.pipeline.decision import Decision, DecisionName
from kward_host.pipeline.event import Event
from kward_host.plugins.python.canvas import Canvas
from kward_host.plugins.python.context import Context, TranscriptEvent
from kward_host.plugins.python.host import PluginHost
from kward_host.plugins.python.tabs import TabHost
from kward_host.plugins.python.transports import TransportHost
from kward_host.plugins.records import Result

A = TypeVar("A")
B = TypeVar("B")
R = TypeVar("R")

_TakesOne: TypeAlias = Callable[[], R | Awaitable[R]] | Callable[[A], R | Awaitable[R]]
_TakesTwo: TypeAlias = _TakesOne[R, A] | Callable[[A, B], R | Awaitable[R]]

HookAnswer: TypeAlias = Decision | DecisionName | Mapping[str, Any] | None
HookFunction: TypeAlias = _TakesTwo[HookAnswer, A, Context]

# The name shows in a type checker's message, and so says why the hook got a plain `Event`.
HookOfAnUnknownEventOrSelector = TypeVar("HookOfAnUnknownEventOrSelector", bound=HookFunction[Event])
Operation = TypeVar("Operation", bound=_TakesTwo[object, Any, Context])
ToolFunction = TypeVar("ToolFunction", bound=_TakesTwo[str | float | Result | None, Any, Context])
StatusFunction = TypeVar("StatusFunction", bound=_TakesOne[str | float | Mapping[str, Any] | None, Context])
PromptFunction = TypeVar("PromptFunction", bound=_TakesOne[str | None, Context])
Observer = TypeVar("Observer", bound=_TakesTwo[object, TranscriptEvent, Context])
LifecycleFunction = TypeVar("LifecycleFunction", bound=_TakesOne[object, PluginHost])
CanvasFunction = TypeVar("CanvasFunction", bound=_TakesTwo[object, Canvas, Context])
TabFactory = TypeVar("TabFactory", bound=_TakesTwo[object, TabHost, Any])
TransportFactory = TypeVar("TransportFactory", bound=_TakesTwo[object, TransportHost, Any])

"""The `ctx` of a Python handler."""

from __future__ import annotations

import sys
from collections.abc import Callable, Coroutine, Generator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NoReturn, TypedDict, Unpack

from kward_host.base.values import freeze, thaw, to_text
from kward_host.pipeline.decision import Decision
from kward_host.plugins.calls.call import Call
from kward_host.plugins.calls.cancellation import Cancellation
from kward_host.plugins.records import Result

Fields = Mapping[str, Any]
ForTheModel = str | Sequence[str] | None


class _DecisionOptions(TypedDict, total=False):
    payload: Fields | None
    metadata: Fields | None
    context: ForTheModel


@dataclass(frozen=True)
class TranscriptEvent:
    """What an `on_transcript_event` observer is given."""

    type: str
    payload: Fields


class Transcript:
    """The session's conversation, as `ctx.transcript`."""

    def __init__(self, call: Call) -> None:
        self._call = call

    @property
    def messages(self) -> Sequence[Fields]:
        """A frozen copy."""
        messages: Sequence[Fields] = self._call.messages()
        return messages


class UI:
    """Await `question`, `select`, `confirm` and `input` in an `async` handler. In a plain one they block."""

    def __init__(self, call: Call) -> None:
        self._call = call

    @property
    def capabilities(self) -> dict[str, bool]:
        return self._call.capabilities()

    def supported(self, primitive: Literal["question", "select", "confirm", "input", "progress", "notify"]) -> bool:
        return self.capabilities.get(primitive, False)

    def question(self, questions: Sequence[Fields]) -> Any:
        return self._ask("question", questions)

    def select(self, title: str, options: Sequence[str | Fields], *, message: str | None = None) -> Any:
        return self._ask("select", title, options, message)

    def confirm(self, title: str, message: str | None = None, *, default: bool = False) -> Any:
        return self._ask("confirm", title, message, default)

    def input(self, title: str, placeholder: str | None = None, *, default: str | None = None) -> Any:
        return self._ask("input", title, placeholder, default)

    def progress(self, id: str, message: str, *, percent: float | None = None, done: bool = False) -> None:
        self._call.tell("progress", self._call.check("progress", [id, message, percent, done]))

    def notify(self, message: str, level: Literal["info", "success", "warning", "error"] = "info") -> None:
        self._call.tell("notify", self._call.check("notify", [message, level]))

    def _ask(self, kind: str, *arguments: Any) -> Any:
        fields = self._call.check(kind, list(arguments))
        return _result_or_pending(self._call, f"ui.{kind}", lambda: self._call.ask(kind, fields))


class Context:
    """A handler's `ctx`: its session, its UI and its decisions. One that is kept can still `say`."""

    def __init__(self, call: Call, args: Any = "") -> None:
        self._call = call
        self.args = args
        self._last_decision: tuple[str, int] | None = None  # Where it was made, in case it is not returned.

    @property
    def workspace_root(self) -> Path:
        return Path(self._call.scope.root)

    @property
    def session_id(self) -> str | None:
        return self._call.scope.identity()[0]

    @property
    def session_name(self) -> str | None:
        return self._call.scope.identity()[1]

    @property
    def session_path(self) -> str | None:
        return self._call.scope.identity()[2]

    @property
    def transcript(self) -> Transcript:
        return Transcript(self._call)

    @property
    def ui(self) -> UI:
        return UI(self._call)

    @property
    def cancellation(self) -> Cancellation | None:
        """None outside commands and tools."""
        return self._call.cancellation

    @property
    def cancelled(self) -> bool:
        return self._call.is_cancelled

    @property
    def turn_requests_supported(self) -> bool:
        return self._call.may_request_turn

    def request_turn(self, *, system: str) -> None:
        """Ask for a model turn with these instructions, once this command has returned."""
        self._call.request_turn(system)

    def refresh_system_message(self) -> None:
        """Does nothing. Kward has this method, but here prompt context is never cached."""

    def say(self, message: object) -> None:
        self._call.scope.show("say", text_of(message))

    def run_action(self, id: str, args: Fields | None = None) -> Any:
        """Run any plugin's action, of either language, and return its `Result`. An `async` handler awaits it.

        Raises HostError if the action is unknown or fails.
        """

        async def run() -> Result:
            return Result(**await self._call.run_action(id, {} if args is None else args))

        return _result_or_pending(self._call, "run_action", run)

    def result(self, *, message: object = None, data: Any = None) -> Result:
        try:
            return Result(None if message is None else text_of(message), thaw(freeze(data)))
        except ValueError as error:
            raise ValueError(f"Plugin result data must contain only JSON-compatible values: {error}") from None

    def allow(
        self, message: str | None = None, *, metadata: Fields | None = None, context: ForTheModel = None
    ) -> Decision:
        return Decision("allow", message, None, metadata, context)

    def deny(
        self, message: str | None = None, *, metadata: Fields | None = None, context: ForTheModel = None
    ) -> Decision:
        return self._tracked(Decision("deny", message, None, metadata, context))

    def ask(
        self, message: str | None = None, *, metadata: Fields | None = None, context: ForTheModel = None
    ) -> Decision:
        return self._tracked(Decision("ask", message, None, metadata, context))

    def warn(
        self, message: str | None = None, *, metadata: Fields | None = None, context: ForTheModel = None
    ) -> Decision:
        return self._tracked(Decision("warn", message, None, metadata, context))

    def modify(
        self,
        payload: Fields | None = None,
        *,
        message: str | None = None,
        metadata: Fields | None = None,
        context: ForTheModel = None,
        **fields: Any,
    ) -> Decision:
        """Give the changes as a mapping, or as keywords."""
        return self._tracked(Decision("modify", message, {**(payload or {}), **fields}, metadata, context))

    def retry(self, message: str | None = None, **options: Unpack[_DecisionOptions]) -> Decision:
        """Recorded, and otherwise an allow. The options are `payload`, `metadata` and `context`."""
        return Decision("retry", message, **options)

    def defer(self, message: str | None = None, **options: Unpack[_DecisionOptions]) -> Decision:
        """Recorded, and otherwise an allow. The options are `payload`, `metadata` and `context`."""
        return Decision("defer", message, **options)

    def _tracked(self, decision: Decision) -> Decision:
        caller = sys._getframe(2)
        self._last_decision = caller.f_code.co_filename, caller.f_lineno
        return decision


def _result_or_pending(call: Call, method: str, run: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
    """A plain handler waits for the result. An `async` handler gets something to await."""
    workers = call.scope.workers
    return _Pending(method, run) if workers.on_loop else workers.wait_for(run())


class _Pending:
    """An awaitable that raises if it is used as the result. A coroutine would be true, as if the user had said yes."""

    def __init__(self, method: str, run: Callable[[], Coroutine[Any, Any, Any]]) -> None:
        self._method = method
        self._run = run

    def __await__(self) -> Generator[Any, None, Any]:
        return self._run().__await__()

    def __bool__(self) -> NoReturn:
        raise TypeError(f"in an async handler, write `await ctx.{self._method}(...)`")

    message = data = property(__bool__)


def text_of(value: object) -> str:
    return "" if value is None else to_text(str(value))

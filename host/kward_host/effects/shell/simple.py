"""Follows one simple command: to a function, to a builtin, or to the table of programs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

from kward_host.effects.flow import taken
from kward_host.effects.programs.invocation import Process
from kward_host.effects.programs.launch import Launcher
from kward_host.effects.programs.purposes import uses_substitutions
from kward_host.effects.record import Record
from kward_host.effects.shell import syntax, zsh
from kward_host.effects.shell.builtins import BUILTINS, BuiltinCall
from kward_host.effects.shell.expand import Expander
from kward_host.effects.shell.redirections import redirect
from kward_host.effects.shell.state import Result, State, Value, distinct
from kward_host.effects.unknown import UNKNOWN_OUTPUT, UNLISTED

_SAME_SHELL_WRAPPERS = ("command", "builtin", "time")


class Walker(Protocol):
    """What `walk.Walk` does for the commands that hold more shell code."""

    def shell(self, text: str, process: Process, arguments: tuple[str, ...] | None) -> str: ...
    def script(self, text: str, state: State, stdin: str) -> Result: ...
    def run(self, node: syntax.Node, state: State, stdin: str) -> Result: ...
    def expander(self, state: State, stdin: str) -> Expander: ...


class SimpleCommands:
    """Lives for one call."""

    def __init__(self, record: Record, walker: Walker) -> None:
        self._record = record
        self._walker = walker
        self._launcher = Launcher(record, walker.shell)
        self._running: list[syntax.Function] = []
        self._uncalled: dict[syntax.Function, State] = {}
        self._traps: list[tuple[str, State]] = []
        self._jumped: list[State] = []

    @contextmanager
    def until_exit(self) -> Iterator[list[State]]:
        """Around one shell, which adds its last states to the list. Then follows its traps and uncalled functions."""
        outer = self._uncalled, self._traps
        self._uncalled, self._traps = {}, []
        last_states: list[State] = []
        yield last_states
        for text, state in self._traps:
            # A trap reads its variables when it fires, so those that are set later count too.
            self._walker.script(text, state.assign({**last_states[0].variables, **state.variables}), UNKNOWN_OUTPUT)
        while self._uncalled:
            function, state = self._uncalled.popitem()
            self._call(function, None, state, UNKNOWN_OUTPUT)
        self._uncalled, self._traps = outer

    @contextmanager
    def jumps(self) -> Iterator[list[State]]:
        """Around a loop or a function. The list gets the state at each `break`, `continue` and `return` inside."""
        outer, self._jumped = self._jumped, []
        yield self._jumped
        self._jumped = outer

    def define(self, function: syntax.Function, state: State) -> State:
        self._uncalled[function] = state
        return replace(state, functions={**state.functions, function.name: function})

    def run(self, node: syntax.Simple, state: State, stdin: str) -> Result:
        expander = self._walker.expander(_with_doubt_about_prefix(node, state), stdin)
        flow = self._record.flow
        piped, printed, opened = taken(flow.input), len(flow.printed), len(flow.opened)
        words = expander.words(node.words)
        if len(flow.printed) > printed and words and words[0] not in ("echo", "printf"):
            flow.settle(taken(flow.printed, printed), "use" if uses_substitutions(words) else "content")
        echoed = len(flow.printed)
        assigned = self._assignments(node.assignments, state, stdin)
        flow.settle(taken(flow.printed, echoed), "use")
        streams = redirect(node.redirections, expander, self._record, state.cwd, stdin)
        piped += taken(flow.opened, opened) + taken(flow.printed, echoed)
        if not words:
            if streams.stdout is None:
                flow.printed += piped
            else:
                flow.settle(piped)
            is_bare_input = bool(node.redirections) and not assigned  # As in `$(< file)`.
            return Result.either([state.assign(assigned)], UNKNOWN_OUTPUT if is_bare_input else "")
        if UNLISTED in words[0]:
            self._record.lose_sight(words[0], "it runs too many programs to list")
        if state.is_zsh and words[0] not in state.functions:
            words = zsh.as_bash_command(words, state, self._record)
        if words[0] in syntax.DECLARATIONS:
            assigned |= {name: (value,) for name, equals, value in (w.partition("=") for w in words[1:]) if equals}
            words += [f"{each.name}={' '.join(assigned[each.name])}" for each in node.assignments]
            state, assigned = state.assign(assigned), {}
        if words[0] in state.functions:  # Any of its commands may read the input.
            flow.settle(piped)
        else:
            flow.input += piped
        with flow.fed_by(piped, inherits=streams.stdin == stdin):
            result = self._dispatch(words, assigned, state, streams.stdin)
        flow.settle(taken(flow.input))
        if state.is_zsh and "\\" in result.output:
            self._record.shells_differ = True
            result = result._replace(output=zsh.printed(words, result.output))
        return streams.deliver(result, self._record, state, printed)

    def _assignments(self, assignments: list[syntax.Assignment], state: State, stdin: str) -> dict[str, Value]:
        assigned: dict[str, Value] = {}
        for assignment in assignments:
            name, so_far = assignment.name, state.assign(assigned)
            expander = self._walker.expander(so_far, stdin)
            before = (so_far.lookup(name, self._record.surroundings.environment) or ()) if assignment.appends else ()
            if assignment.is_array:
                assigned[name] = (*before, *expander.words(assignment.values))
            else:
                assigned[name] = ("".join(before[:1]) + expander.text(assignment.values[0]), *before[1:])
        return assigned

    def _dispatch(self, words: list[str], assigned: dict[str, Value], state: State, stdin: str) -> Result:
        process = Process(state.cwd, stdin, state.exports(self._record.surroundings.environment) | assigned)
        if words[0] in state.functions:
            return self._call(state.functions[words[0]], tuple(words), state, stdin, assigned)
        while len(words) > 1 and words[0] in _SAME_SHELL_WRAPPERS and words[1] in (*BUILTINS, *state.functions, "eval"):
            self._launcher.note(words, process)
            words = words[1:]
        name, args = words[0], words[1:]
        output = self._launcher.launch(words, process)
        if name in BUILTINS:
            return BUILTINS[name](BuiltinCall(name, args, state, stdin, self._record))
        if name == "eval":
            return self._walker.script(" ".join(args).removeprefix("-- "), state.assign(assigned), stdin)
        if name in state.functions:
            return self._call(state.functions[name], tuple(words), state, stdin)
        script = process.content(args[0], self._record) if name in ("source", ".") and args else UNKNOWN_OUTPUT
        if script != UNKNOWN_OUTPUT:
            return self._walker.script(script.replace(UNKNOWN_OUTPUT, ""), state, UNKNOWN_OUTPUT)
        if name == "trap":
            self._traps += [(text, state) for text in args[:2] if not text.startswith("-")][:1]
        elif name in ("break", "continue", "return"):
            self._jumped.append(state)
        elif name == "printf" and args[:1] == ["-v"]:
            return Result.either([state.forget(args[1:2])])
        return Result.either([state], output)

    def _call(
        self,
        function: syntax.Function,
        words: Value | None,
        state: State,
        stdin: str,
        assigned: dict[str, Value] | None = None,
    ) -> Result:
        self._uncalled.pop(function, None)
        if self._running.count(function) > 1:
            return Result.either([state], UNKNOWN_OUTPUT)
        if function in self._running:  # One more call, in which the arguments may be anything, stands for all.
            words = None
        inside = replace(state.assign(assigned or {}), arguments=words, local_names=frozenset(assigned or ()))
        self._running.append(function)
        with self.jumps() as returned:
            result = self._walker.run(function.body, inside, stdin)
        self._running.pop()
        return Result.either(distinct([_after_call(end, state) for end in result.states + returned]), result.output)


def _after_call(end: State, before: State) -> State:
    variables = {name: value for name, value in end.variables.items() if name not in end.local_names}
    variables |= {name: value for name, value in before.variables.items() if name in end.local_names}
    return replace(end, variables=variables, arguments=before.arguments, local_names=before.local_names)


def _with_doubt_about_prefix(node: syntax.Simple, state: State) -> State:
    """In `A=x rm -r $A`, bash uses the old value of `A`, and the author meant the new one. So neither is relied on."""
    if not (node.assignments and node.words) or not isinstance(node.words[0][0], syntax.Text):
        return state
    if node.words[0][0].text in syntax.DECLARATIONS:
        return state
    return state.forget(each.name for each in node.assignments if each.name != "IFS")

"""Follows shell text through every branch that it may take, and runs nothing."""

from __future__ import annotations

from kward_host.effects import limits
from kward_host.effects.limits import PastLimit
from kward_host.effects.programs.invocation import Process
from kward_host.effects.record import Record
from kward_host.effects.shell import syntax
from kward_host.effects.shell.expand import Expander
from kward_host.effects.shell.parse import parse
from kward_host.effects.shell.redirections import redirect
from kward_host.effects.shell.simple import SimpleCommands
from kward_host.effects.shell.state import Result, State, distinct, merged
from kward_host.effects.unknown import UNKNOWN_OUTPUT, hide, is_known


def follow(text: str, cwd: str, record: Record) -> None:
    """Put what the text will do in the record."""
    try:
        Walk(record).shell(text, Process(cwd, UNKNOWN_OUTPUT, {}), None)
    except PastLimit as error:
        record.unparsed(text, str(error))
    except RecursionError:  # The caller's own stack was deep already.
        record.unparsed(text, "it nests too deep")


class Walk:
    """Lives for one call. Its methods raise PastLimit."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._simple = SimpleCommands(record, self)

    def shell(self, text: str, process: Process, arguments: tuple[str, ...] | None) -> str:
        """Follow a text in a shell of its own, and return what it prints."""
        variables = process.variables
        state = State(process.cwd, variables, frozenset(variables), arguments)
        with self._simple.until_exit() as last_states:
            result = self.script(text, state, process.stdin)
            last_states += result.states or [state]
        return result.output

    def script(self, text: str, state: State, stdin: str) -> Result:
        record = self._record
        record.spend(len(text), limits.TEXT_CHARACTERS, "characters")
        script, is_understood = parse(text.replace("\0", ""), record.clock)
        if is_understood:
            return self.run(script, state, stdin)
        record.unparsed(text, "it cannot be parsed")
        with record.guessing():
            return self.run(script, state, stdin)

    def expander(self, state: State, stdin: str) -> Expander:
        return Expander(self._record, state, lambda body, its_state: self.run(body, its_state, stdin).output)

    def run(self, node: syntax.Node, state: State, stdin: str) -> Result:
        self._record.spend(1, limits.STEPS, "steps")
        with self._record.nesting:
            return self._run(node, state, stdin)

    def run_from(self, node: syntax.Node, states: list[State], stdin: str) -> Result:
        """From each of several states, of which only one will be real."""
        if len(states) == 1:
            return self.run(node, states[0], stdin)
        with self._record.without_repeats():
            results = [self.run(node, state, stdin) for state in states]
        return _any_of(results)

    def _run(self, node: syntax.Node, state: State, stdin: str) -> Result:
        match node:
            case syntax.Simple():
                return self._simple.run(node, state, stdin)
            case syntax.Sequence(steps):
                return self._sequence(steps, state, stdin)
            case syntax.AndOr():
                return self._and_or(node, state, stdin)
            case syntax.Pipeline(stages):
                for stage in stages:
                    stdin = self.run(stage, state, stdin).output
                return Result.either([state], stdin)
            case syntax.Subshell(body):
                return Result.either([state], self.run(body, state, stdin).output)
            case syntax.Not(body):
                passed, failed, output = self.run(body, state, stdin)
                return Result(failed, passed, output)
            case syntax.Redirected(body, redirections):
                streams = redirect(redirections, self.expander(state, stdin), self._record, state.cwd, stdin)
                result = self.run(body, state, streams.stdin)
                return streams.deliver(result, self._record, state.cwd)
            case syntax.If():
                return self._if(node, state, stdin)
            case syntax.Case():
                return self._case(node, state, stdin)
            case syntax.For():
                return self._for(node, state, stdin)
            case syntax.While():
                return self._while(node, state, stdin)
            case syntax.Function():
                return Result.either([self._simple.define(node, state)])
            case syntax.Calculation(expression, changes):
                self.expander(state, stdin).text([expression])
                return Result.either([state.forget(changes)])

    def _branch(self, node: syntax.Node, states: list[State], otherwise: list[State], stdin: str) -> Result:
        """Code that no state reaches still counts, from the states `otherwise`. But it leaves none."""
        if states:
            return self.run_from(node, states, stdin)
        self.run_from(node, otherwise, stdin)
        return Result([], [])

    def _sequence(self, steps: list[syntax.Node], state: State, stdin: str) -> Result:
        result = Result.either([state])
        latest, outputs = [state], []
        for step in steps:
            states = result.states
            latest = states or latest
            result = self._branch(step, states, latest, stdin)
            outputs.append(result.output)
        return result._replace(output=self._joined(outputs))

    def _and_or(self, node: syntax.AndOr, state: State, stdin: str) -> Result:
        passed, failed, output = self.run(node.first, state, stdin)
        outputs = [output]
        for operator, command in node.rest:
            if operator == "&&":
                result = self._branch(command, passed, failed or [state], stdin)
                passed, failed = result.passed, distinct(failed + result.failed)
                outputs.append(result.output)
            else:
                result = self._branch(command, failed, passed or [state], stdin)
                passed, failed = distinct(passed + result.passed), result.failed
                outputs.append("" if result.output == outputs[-1] else _perhaps(result.output))
        return Result(passed, failed, self._joined(outputs))

    def _if(self, node: syntax.If, state: State, stdin: str) -> Result:
        results = []
        untaken = [state]
        for condition, body in node.branches:
            test = self._branch(condition, untaken, [state], stdin)
            results.append(self._branch(body, test.passed, [state], stdin))
            results.append(Result([], [], test.output))
            untaken = test.failed
        results.append(self._branch(node.otherwise, untaken, [state], stdin))
        return _any_of(results)

    def _case(self, node: syntax.Case, state: State, stdin: str) -> Result:
        expander = self.expander(state, stdin)
        for word in node.words:
            expander.text(word)
        return _any_of([Result.either([state]), *(self.run(branch, state, stdin) for branch in node.branches)])

    def _for(self, node: syntax.For, state: State, stdin: str) -> Result:
        values = self.expander(state, stdin).words(node.values)
        if len(values) > limits.LOOP_ROUNDS:
            self._record.unparsed(" ".join(values), f"a loop has over {limits.LOOP_ROUNDS} rounds")
            values = []
        if not values or not all(map(is_known, values)):  # Then the number of rounds is unknown too.
            results = [
                self._while(syntax.While(syntax.Sequence([]), node.body), state.assign({node.name: (value,)}), stdin)
                for value in values or [hide(f"${node.name}")]
            ]
            return _any_of([Result.either([state]), *results])
        states, outputs = [state], []
        with self._simple.jumps() as jumped:
            for value in values:
                starts = distinct([each.assign({node.name: (value,)}) for each in (states + jumped) or [state]])
                result = self.run_from(node.body, starts, stdin)
                states = result.states
                outputs.append(result.output)
        return Result.either(distinct(states + jumped), self._joined(outputs))

    def _while(self, node: syntax.While, state: State, stdin: str) -> Result:
        """Follow the loop until its state stops changing. Whatever one round changes is unknown in the next."""
        start, ends, outputs = state, [], []
        with self._record.without_repeats(), self._simple.jumps() as jumped:
            while True:
                test = self.run(node.condition, start, stdin)
                body = self._branch(node.body, test.passed, [start], stdin)
                ends += test.failed
                outputs.append(test.output + body.output)
                widened = merged([start, *body.states, *jumped])
                if widened == start:
                    return Result.either(distinct(ends + jumped), _perhaps(self._joined(outputs)))
                start = widened

    def _joined(self, outputs: list[str]) -> str:
        self._record.spend_characters(sum(map(len, outputs)))
        return "".join(outputs)


def _any_of(results: list[Result]) -> Result:
    outputs = list(dict.fromkeys(result.output for result in results))
    return Result(
        distinct([state for result in results for state in result.passed]),
        distinct([state for result in results for state in result.failed]),
        outputs[0] if len(outputs) == 1 else _perhaps("".join(outputs)),
    )


def _perhaps(output: str) -> str:
    """Output that may or may not be printed. As a value it is unknown, but a shell that is given it may run it."""
    return UNKNOWN_OUTPUT + output if output else ""

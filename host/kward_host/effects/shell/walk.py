"""Follows shell text through every branch that it may take, and runs nothing."""

from __future__ import annotations

from dataclasses import replace

from kward_host.effects import limits
from kward_host.effects.flow import taken
from kward_host.effects.limits import PastLimit
from kward_host.effects.programs.invocation import Process
from kward_host.effects.record import Record
from kward_host.effects.shell import powershell, syntax, zsh
from kward_host.effects.shell.expand import Expander
from kward_host.effects.shell.parse import parse
from kward_host.effects.shell.redirections import redirect
from kward_host.effects.shell.simple import SimpleCommands
from kward_host.effects.shell.skim import possible_commands
from kward_host.effects.shell.state import Result, State, distinct, merged
from kward_host.effects.unknown import NUMBER, UNKNOWN_OUTPUT, UNLISTED, disarmed, hide, is_known, looks_disarmed

_POWERSHELLS = ("pwsh", "powershell")
# These give their text to the user's own shell. Any other program gives it to `sh`.
_USE_THE_CALLERS_SHELL = ("", "su", "sudo", "script", "flock", "tmux", "screen", "parallel")


def follow(text: str, cwd: str, record: Record, shell: str) -> None:
    """Put what the text will do in the record."""
    if len(text) > limits.TEXT_CHARACTERS:
        record.lose_sight(text, f"it has over {limits.TEXT_CHARACTERS:,} characters")
        return
    plain = disarmed(text)
    if plain != text and looks_disarmed(text):  # Then two words that differ may have become alike.
        record.lose_sight(text, "it has private-use characters")
    try:
        Walk(record).in_shell(shell, plain, Process(disarmed(cwd), UNKNOWN_OUTPUT, {}), None)
    except PastLimit as error:
        record.lose_sight(text, str(error))
    except RecursionError:  # The caller's own stack was deep already.
        record.lose_sight(text, "it nests too deep")


class Walk:
    """Lives for one call. Its methods raise PastLimit."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._simple = SimpleCommands(record, self)

    def shell(self, text: str, process: Process, arguments: tuple[str, ...] | None) -> str:
        """Follow a text that the latest command gives to a shell, and return what it prints."""
        return self.in_shell(self._record.commands[-1].program, text, process, arguments)

    def in_shell(self, program: str, text: str, process: Process, arguments: tuple[str, ...] | None) -> str:
        record, program = self._record, program.lower().rstrip("0123456789.-")
        state = State(process.cwd, process.variables, frozenset(process.variables), arguments)
        if program in _POWERSHELLS:
            return self._powershell(text, state, process)
        shell = record.surroundings.environment.get("SHELL", "")
        is_callers = program in _USE_THE_CALLERS_SHELL or program in ("$shell", "${shell}")
        if program != "zsh" and not (is_callers and shell.rpartition("/")[2].startswith("zsh")):
            return self._to_its_end(text, state, process)
        output = self._to_its_end(text, replace(state, is_zsh=True), process)
        if is_callers and record.shells_differ:  # Some agents run bash whatever SHELL says.
            with record.reading_again():
                self._to_its_end(text, state, process)
        return output

    def _powershell(self, text: str, state: State, process: Process) -> str:
        self._record.spend(len(text), limits.TEXT_CHARACTERS, "characters")
        same = powershell.as_bash(text)
        if same is not None:
            return self._to_its_end(same, state, process)
        self._record.lose_sight(text, "it is PowerShell, of which only plain commands are read")
        return UNKNOWN_OUTPUT

    def _to_its_end(self, text: str, state: State, process: Process) -> str:
        with self._simple.until_exit() as last_states:
            result = self.script(text, state, process.stdin)
            last_states += result.states or [state]
        return result.output

    def script(self, text: str, state: State, stdin: str) -> Result:
        record = self._record
        record.spend(len(text), limits.TEXT_CHARACTERS, "characters")
        forms = zsh.Forms()
        script, is_understood = parse(text.replace("\0", ""), record.clock, forms if state.is_zsh else None)
        record.shells_differ |= forms.differ
        if is_understood and forms.are_read:
            return self.run(script, state, stdin)
        record.unparsed(text, "it cannot be parsed")
        if state.is_zsh:
            zsh.not_read(text, record)
        with record.guessing():
            result = self.run(script, state, stdin)
        with record.reading_again():
            pieces = [parse(piece, record.clock)[0] for piece in possible_commands(text.replace("\0", ""))]
            self.run(syntax.Sequence(pieces), state, stdin)
        return result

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
                return self._pipeline(stages, state, stdin)
            case syntax.Subshell(body):
                return Result.either([state], self.run(body, state, stdin).output)
            case syntax.Not(body):
                passed, failed, output = self.run(body, state, stdin)
                return Result(failed, passed, output)
            case syntax.Redirected(body, redirections):
                streams = redirect(redirections, self.expander(state, stdin), self._record, state.cwd, stdin)
                printed = len(self._record.flow.printed)
                result = self.run(body, state, streams.stdin)
                return streams.deliver(result, self._record, state, printed)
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

    def _pipeline(self, stages: list[syntax.Node], state: State, stdin: str) -> Result:
        """zsh runs the last stage in the shell itself."""
        flow = self._record.flow
        printed = len(flow.printed)
        for stage in stages:
            piped = taken(flow.printed, printed)
            if isinstance(stage, syntax.Simple):
                flow.input += piped
                result = self.run(stage, state, stdin)
            else:  # Any of its commands may read the input.
                flow.settle(piped)
                with flow.fed_by(piped):
                    result = self.run(stage, state, stdin)
            stdin = result.output
        if not state.is_zsh or result.states in ([], [state]):
            return Result.either([state], stdin)
        self._record.shells_differ = True
        return Result.either(result.states, stdin)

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
        if not values or not all(map(is_known, values)):
            return self._any_rounds(node, values or [hide(f"${node.name}")], state, stdin)
        states = [state]
        outputs: list[str] = []
        with self._simple.jumps() as jumped:
            for done, value in enumerate(values):
                jumped[:] = distinct(jumped)
                if self._has_had_enough(done):
                    start = merged((states + jumped) or [state])
                    result = self._any_rounds(node, [self._stand_in(values[done:])], start, stdin)
                    return Result.either(result.states, self._joined([*outputs, result.output]))
                starts = distinct([each.assign({node.name: (value,)}) for each in (states + jumped) or [state]])
                result = self.run_from(node.body, starts, stdin)
                states = result.states
                outputs.append(result.output)
        return Result.either(distinct(states + jumped), self._joined(outputs))

    def _any_rounds(self, node: syntax.For, values: list[str], state: State, stdin: str) -> Result:
        """For a loop whose number of rounds is unknown."""
        loop, results = syntax.While(syntax.Sequence([]), node.body), [Result.either([state])]
        for done, value in enumerate(values):
            is_last = self._has_had_enough(done)
            word = self._stand_in(values[done:]) if is_last else value
            results.append(self._while(loop, state.assign({node.name: (word,)}), stdin))
            if is_last:
                break
        return _any_of(results)

    def _has_had_enough(self, rounds: int) -> bool:
        """A loop leaves half of each limit to what comes after it."""
        return rounds >= limits.LOOP_ROUNDS or (rounds > 0 and self._record.is_running_low)

    def _stand_in(self, values: list[str]) -> str:
        """One word for all the rounds that are left."""
        self._record.unparsed(" ".join(values), "a loop has too many rounds")
        return NUMBER if all(value.isdecimal() or value == NUMBER for value in values) else UNLISTED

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

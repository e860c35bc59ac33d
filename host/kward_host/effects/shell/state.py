"""What a shell knows at one point of a text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from kward_host.base.secrets.variables import has_url_with_password, suggests_a_secret
from kward_host.effects import limits
from kward_host.effects.shell.syntax import Function
from kward_host.effects.unknown import disarmed, hide

# Every variable is an array, as in bash: a plain one has one item, and one that is unset has none.
Value = tuple[str, ...]

_NOT_INHERITED = ("OLDPWD", "RANDOM", "_")


@dataclass(frozen=True)
class State:
    """Never changed. Each branch of a text goes on from its own."""

    cwd: str
    variables: Mapping[str, Value] = field(default_factory=dict)  # Those that the text has set.
    exported: frozenset[str] = frozenset()
    arguments: Value | None = None  # `$0`, `$1` and so on, if they are known.
    functions: Mapping[str, Function] = field(default_factory=dict)
    local_names: frozenset[str] = frozenset()
    pushed_folders: tuple[str, ...] = ()
    options: frozenset[str] = frozenset()
    is_zsh: bool = False

    def lookup(self, name: str, environment: Mapping[str, str]) -> Value | None:
        """None if nobody has set it. Effects go to other programs, so a secret in the environment stays unknown."""
        if name in self.variables:
            return self.variables[name]
        if name in ("PWD", "IFS"):
            return (self.cwd if name == "PWD" else " \t\n",)
        if name in ("@", "*") or name.isdecimal():
            if self.arguments is None:
                return (hide(f"${name}"),)
            return self.arguments[int(name[:9]) :][:1] if name.isdecimal() else self.arguments[1:]
        value = environment.get(name)
        if value is None or name in _NOT_INHERITED:
            return None
        # A path stays known, since guards must see which file `$KEY_FILE` names.
        is_secret = (suggests_a_secret(name) and not value.startswith("/")) or has_url_with_password(value)
        return (hide(f"${name}") if is_secret else disarmed(value),)

    def assign(self, values: Mapping[str, Value]) -> State:
        return replace(self, variables={**self.variables, **values}) if values else self

    def forget(self, names: Iterable[str]) -> State:
        return self.assign({name: (hide(f"${name}"),) for name in names})

    def exports(self, environment: Mapping[str, str]) -> dict[str, Value]:
        """What a child process inherits of the variables that the text has set."""
        return {name: value for name, value in self.variables.items() if name in self.exported or name in environment}


class Result(NamedTuple):
    """The states that a command may leave by succeeding and by failing, and what it prints."""

    passed: list[State]
    failed: list[State]
    output: str = ""

    @classmethod
    def either(cls, states: list[State], output: str = "") -> Result:
        return cls(states, states, output)

    @property
    def states(self) -> list[State]:
        return self.passed if self.passed is self.failed else distinct(self.passed + self.failed)


def distinct(states: list[State]) -> list[State]:
    """Without repeats. Too many become one, in which whatever differs is unknown."""
    if len(states) < 2:
        return states
    kept: list[State] = []
    for state in states:
        if state not in kept:
            kept.append(state)
        if len(kept) > limits.STATES:
            return [merged(states)]
    return kept


def merged(states: list[State]) -> State:
    first, *others = states
    names = {name for state in states for name in state.variables}
    differing = [name for name in names if any(s.variables.get(name) != first.variables.get(name) for s in others)]
    return replace(
        first.forget(differing),
        cwd=first.cwd if all(state.cwd == first.cwd for state in others) else hide("$PWD"),
        arguments=first.arguments if all(state.arguments == first.arguments for state in others) else None,
        functions={name: function for state in states for name, function in state.functions.items()},
        pushed_folders=first.pushed_folders if all(s.pushed_folders == first.pushed_folders for s in others) else (),
    )

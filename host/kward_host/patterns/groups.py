"""Capture groups, and the backreferences and calls that name them."""

import re
from graphlib import CycleError, TopologicalSorter

from .errors import PatternError, unsupported
from .fragments import Fragment

# The engine remembers where a repeat has failed, and so misses matches that depend on what a group holds.
# It does not in a pattern with a fuzzy part, even one that never runs.
_FORGET_FAILURES = "(?:|(?!)x{e<=1})"


class Groups:
    """Every group captures here. In Ruby plain groups do not beside named ones, but then nothing can refer to them."""

    def __init__(self) -> None:
        self.count = 0
        self.in_negative_lookbehind: set[int] = set()
        self.in_empty_loop: set[int] = set()
        self._bodies: dict[int, Fragment] = {}
        self._names: dict[str, list[int]] = {}
        self._referenced: set[int] = set()
        self._calls: list[str] = []
        self._uses_numbers = False

    def open(self, name: str | None) -> int:
        self.count += 1
        if name is not None:
            if not re.fullmatch(r"[^\W\d][\w -]*", name):
                raise unsupported(f"the group name <{name}>")
            self._names.setdefault(name, []).append(self.count)
        return self.count

    def close(self, number: int, body: Fragment) -> Fragment:
        self._bodies[number] = body
        return body.wrapped(f"(?P<g{number}>")._replace(fixed_choices=False)

    def backreference(self, target: str, *, ignore_case: bool) -> Fragment:
        numbers = self._numbers(self._absolute(target))
        if not all(number in self._bodies for number in numbers):
            raise unsupported(f"a backreference to <{target}> before that group has closed")
        self._referenced.update(numbers)
        pattern = "|".join(f"(?P=g{number})" for number in reversed(numbers))
        return Fragment(
            f"(?i-f:(?>{pattern}))" if ignore_case else f"(?>{pattern})",
            may_be_empty=any(self._bodies[number].may_be_empty for number in numbers),
        )

    def call(self, target: str) -> Fragment:
        target = self._absolute(target)
        if target not in self._calls:
            self._calls.append(target)
        called = frozenset([target])
        return Fragment(f"(?&c{self._calls.index(target)})", leading_calls=called, certain_calls=called)

    def finish(self, whole: Fragment) -> Fragment:
        """Make the checks that need the whole pattern, and define the groups that it calls."""
        bodies = {target: whole if target == "0" else self._called_body(target) for target in self._calls}
        if self._names and self._uses_numbers:
            raise PatternError("numbered backref/call is not allowed. (use name)")
        named = {number for numbers in self._names.values() for number in numbers}
        if self.in_negative_lookbehind & named if named else self.in_negative_lookbehind:
            raise PatternError("invalid pattern in look-behind")
        if self._referenced & self.in_empty_loop:
            raise unsupported("a backreference to a group inside a repeat that can match nothing")
        if self._referenced and bodies:
            raise unsupported(r"a backreference together with \g")
        if self._referenced:
            return whole._replace(pattern=whole.pattern + _FORGET_FAILURES)
        if not bodies:
            return whole
        try:
            TopologicalSorter({target: body.leading_calls for target, body in bodies.items()}).prepare()
            TopologicalSorter({target: body.certain_calls for target, body in bodies.items()}).prepare()
        except CycleError:
            raise unsupported("recursion that may never end") from None
        definitions = "".join(f"(?P<c{index}>{body.pattern})" for index, body in enumerate(bodies.values()))
        return whole._replace(pattern=f"{whole.pattern}(?(DEFINE){definitions})")

    def _called_body(self, target: str) -> Fragment:
        number, *others = self._numbers(target)
        if others:
            raise PatternError(f"multiplex definition name <{target}> call")
        return self._bodies[number]

    def _absolute(self, target: str) -> str:
        if re.fullmatch("-[1-9][0-9]{0,3}", target):
            if -int(target) > self.count:
                raise PatternError("invalid backref number/name")
            return str(self.count + 1 + int(target))
        if "-" in target:
            raise unsupported(f"the reference <{target}>")
        return target

    def _numbers(self, target: str) -> list[int]:
        if target in self._names:
            return self._names[target]
        if re.fullmatch("[1-9][0-9]{0,3}", target) and int(target) <= self.count:
            self._uses_numbers = True
            return [int(target)]
        raise unsupported(f"a reference to <{target}>, which is not a group defined so far,")

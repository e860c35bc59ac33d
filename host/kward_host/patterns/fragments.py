"""Pieces of a translated pattern, what is known of each, and how they combine."""

from typing import NamedTuple

from .errors import unsupported

MAX_SIZE = 250_000


class Fragment(NamedTuple):
    """A translated part of a pattern, with what the parser must know about it."""

    pattern: str
    # A cheaper pattern that means the same in an unbounded repeat.
    looped: str = ""
    # The number of characters, if it is fixed and Ruby allows the fragment in a look-behind.
    width: int | None = None
    # A look-behind may also be a choice between fixed widths.
    fixed_choices: bool = False
    may_be_empty: bool = True
    # If there are any, a text that matches holds one of these once it is case-folded.
    needles: tuple[str, ...] = ()
    # The engine unrolls counted repeats; this estimates the result.
    size: int = 1
    # Groups that `\g` may call before any text is consumed, and groups that it calls on every path.
    leading_calls: frozenset[str] = frozenset()
    certain_calls: frozenset[str] = frozenset()

    def wrapped(self, opening: str) -> "Fragment":
        return self._replace(pattern=f"{opening}{self.pattern})", looped="")


def anchor(pattern: str) -> Fragment:
    return Fragment(pattern, width=0)


def one_character(pattern: str) -> Fragment:
    return Fragment(pattern, width=1, may_be_empty=False)


def sequence(parts: list[Fragment]) -> Fragment:
    if len(parts) == 1:
        return parts[0]
    widths = [part.width for part in parts if part.width is not None]
    leading_calls: frozenset[str] = frozenset()
    for part in parts:
        leading_calls |= part.leading_calls
        if not part.may_be_empty:
            break
    return Fragment(
        "".join(part.pattern for part in parts),
        width=sum(widths) if len(widths) == len(parts) else None,
        may_be_empty=all(part.may_be_empty for part in parts),
        needles=max((part.needles for part in parts), key=_shortest, default=()),
        size=_bounded(1 + sum(part.size for part in parts)),
        leading_calls=leading_calls,
        certain_calls=frozenset().union(*(part.certain_calls for part in parts)),
    )


def choice(branches: list[Fragment]) -> Fragment:
    if len(branches) == 1:
        return branches[0]
    widths = {branch.width for branch in branches}
    needles = [branch.needles for branch in branches]
    return Fragment(
        f"(?:{'|'.join(branch.pattern for branch in branches)})",
        width=branches[0].width if len(widths) == 1 else None,
        fixed_choices=None not in widths,
        may_be_empty=any(branch.may_be_empty for branch in branches),
        needles=tuple(needle for some in needles for needle in some) if all(needles) else (),
        size=_bounded(sum(branch.size for branch in branches)),
        leading_calls=frozenset().union(*(branch.leading_calls for branch in branches)),
        certain_calls=frozenset.intersection(*(branch.certain_calls for branch in branches)),
    )


def repeat(body: Fragment, least: int, most: int | None, *, lazy: bool) -> Fragment:
    pattern = body.looped if body.looped and most is None else body.pattern
    return Fragment(
        f"(?:{pattern}){{{least},{'' if most is None else most}}}{'?' if lazy else ''}",
        width=body.width * least if body.width is not None and least == most else None,
        may_be_empty=body.may_be_empty or not least,
        needles=body.needles if least else (),
        size=_bounded(body.size * (least + 1)),
        leading_calls=body.leading_calls,
        certain_calls=body.certain_calls if least else frozenset(),
    )


def atomic(body: Fragment) -> Fragment:
    return body.wrapped("(?>")._replace(width=None, fixed_choices=False)


def _shortest(needles: tuple[str, ...]) -> int:
    return min(map(len, needles), default=0)


def _bounded(size: int) -> int:
    if size > MAX_SIZE:
        raise unsupported(f"a pattern whose repeats unroll to more than {MAX_SIZE} parts")
    return size

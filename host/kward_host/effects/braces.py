"""Brace expansion as in bash, for shell words and for globs."""

from __future__ import annotations

import re
from itertools import pairwise

from kward_host.effects import limits
from kward_host.effects.limits import PastLimit
from kward_host.effects.unknown import NUMBER

_TOKEN = re.compile(r"\\.|[{},]", re.DOTALL)
_NUMBERS = re.compile(r"(-?[0-9]{1,9})\.\.(-?[0-9]{1,9})(?:\.\.-?([0-9]{1,9}))?")
_LETTERS = re.compile(r"([A-Za-z])\.\.([A-Za-z])")


def expand_braces(text: str) -> list[str]:
    """`a{b,c}` and `{1..3}`. Other braces, and those after a backslash, stay. Raises PastLimit."""
    if "{" not in text:
        return [text]
    done: list[str] = []
    pending = [text]
    characters = 0
    while pending:
        word = pending.pop()
        choices = _expand_first(word)
        if choices is None:
            done.append(word)
            continue
        pending += reversed(choices)
        characters += len(word) * len(choices)
        if len(done) + len(pending) > limits.BRACE_WORDS or characters > limits.TEXT_CHARACTERS:
            raise _too_many()
    return done


def without_ranges(text: str) -> str:
    """The text with an unknown number for each range of numbers."""
    return re.sub(rf"\{{{_NUMBERS.pattern}\}}", NUMBER, text)


def _expand_first(word: str) -> list[str] | None:
    """The leftmost braces that offer a choice."""
    open_groups: list[list[int]] = []  # For each `{` so far, its place and those of its commas.
    first: tuple[int, int, list[str]] | None = None
    for token in _TOKEN.finditer(word):
        if token[0] == "{":
            open_groups.append([token.start()])
        elif token[0] == "," and open_groups:
            open_groups[-1].append(token.start())
        elif token[0] == "}" and open_groups:
            marks = [*open_groups.pop(), token.start()]
            if first and first[0] < marks[0]:
                continue
            if len(open_groups) > limits.NESTING:
                raise limits.too_deep()
            choices = [word[start + 1 : end] for start, end in pairwise(marks)]
            choices = choices if len(choices) > 1 else _sequence(choices[0])
            if choices:
                first = marks[0], token.end(), choices
    if first is None:
        return None
    start, end, choices = first
    if len(choices) > limits.BRACE_WORDS:
        raise _too_many()
    return [word[:start] + choice + word[end:] for choice in choices]


def _sequence(text: str) -> list[str]:
    letters = _LETTERS.fullmatch(text)
    if letters:
        return [chr(code) for code in _inclusive(ord(letters[1]), ord(letters[2]), 1)]
    numbers = _NUMBERS.fullmatch(text)
    if numbers is None:
        return []
    first, last, step = numbers.groups("1")
    is_padded = any(re.match(r"-?0[0-9]", end) for end in (first, last))
    width = max(len(first), len(last)) if is_padded else 0
    return [str(number).zfill(width) for number in _inclusive(int(first), int(last), int(step) or 1)]


def _inclusive(first: int, last: int, step: int) -> range:
    numbers = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    if len(numbers) > limits.BRACE_WORDS:
        raise _too_many()
    return numbers


def _too_many() -> PastLimit:
    return PastLimit(f"its braces give over {limits.BRACE_WORDS:,} words")

"""Case folding, spelled out as sets because the engine's own differs from Ruby's."""

from functools import cache
from itertools import chain

from .engine import quote
from .errors import unsupported

MAX_OVERLAP = 12

# Scanning all of Unicode would slow a cold start.
_CASED_RANGES = (
    range(0x2E00),
    range(0xA640, 0xAC00),
    range(0xFB00, 0x11900),
    range(0x16E00, 0x16F00),
    range(0x1E900, 0x1E960),
)
_LONGEST_FOLD = 3


@cache
def variants() -> dict[str, str]:
    """The characters that fold to each text: `k` has k, K and the Kelvin sign; `ss` has ß and ẞ."""
    table: dict[str, str] = {}
    for character in map(chr, chain(*_CASED_RANGES)):
        folded = character.casefold()
        if folded != character:
            table[folded] = table.get(folded, folded if len(folded) == 1 else "") + character
    return table


def any_case_by_character(text: str) -> str:
    return "".join(_one_of(character.casefold()) for character in text)


def any_case(text: str) -> str:
    """A pattern for every text that folds as this one does, so that `file` also matches it with a ligature."""
    folded = text.casefold()
    pattern = ""
    start = end = 0
    for index in range(len(folded)):
        end = max(end, index + max(_fold_lengths(folded[index : index + _LONGEST_FOLD])))
        if end == index + 1:
            pattern += _spellings(folded[start:end])
            start = end
    return pattern


def _fold_lengths(folded: str) -> list[int]:
    return [1, *(n for n in range(2, _LONGEST_FOLD + 1) if n <= len(folded) and folded[:n] in variants())]


def _spellings(folded: str) -> str:
    if len(folded) > MAX_OVERLAP:
        raise unsupported(f"ignoring case in more than {MAX_OVERLAP} letters in a row that could form ligatures")
    if not folded:
        return ""
    choices = [_one_of(folded[:n]) + _spellings(folded[n:]) for n in _fold_lengths(folded)]
    return choices[0] if len(choices) == 1 else f"(?:{'|'.join(choices)})"


def _one_of(folded: str) -> str:
    return f"[{quote(variants()[folded])}]" if folded in variants() else quote(folded)

"""Words of which a part is unknown, such as `$DIR/.env`.

Such a word stays a plain string, so that it can be cut, joined and parsed again like any other. The unknown part is its
own source text, moved to private-use characters. There it holds no slash, space or quote, and can still be shown.
"""

import re

_FIRST = 0x10FF00
_HIDDEN = re.compile("[\U0010ff00-\U0010ff7f]+")
_HIDE = {code: _FIRST + code for code in range(128)}
_LONGEST_SOURCE = 80

# `folder/<FOUND>name` stands for whatever a search finds by that name, at any depth in the folder.
FOUND = chr(_FIRST + 128)
_SHOW: dict[int, int | str] = {hidden: code for code, hidden in _HIDE.items()} | {ord(FOUND): "**/"}

# All that we use as marks, here and in `shell`. In what comes from outside, they move to another private plane.
_MARKS = re.compile("[\U0010ff00-\U0010ffff]")
_DISARMED = re.compile("[\U000fff00-\U000fffff]")
_PLANE = 0x10000


def disarmed(text: str) -> str:
    """Text from outside, in which no character is one of our marks."""
    return text if text.isascii() else _MARKS.sub(lambda mark: chr(ord(mark[0]) - _PLANE), text)


def looks_disarmed(text: str) -> bool:
    return not text.isascii() and _DISARMED.search(text) is not None


def hide(source: str) -> str:
    """The unknown value of `source`, as a part of a word."""
    if not source.isascii() or len(source) > _LONGEST_SOURCE:
        source = excerpt(show(source)).encode("ascii", "replace").decode()
    return source.translate(_HIDE)


def show(word: str) -> str:
    """The word, with each unknown part as it was written."""
    return word if word.isascii() else word.translate(_SHOW)


def is_known(word: str) -> bool:
    return word.isascii() or _HIDDEN.search(word) is None


def known_parts(word: str) -> list[str]:
    """What stands before, between and after the unknown parts."""
    return _HIDDEN.split(word)


def could_be(word: str, text: str) -> bool:
    """Whether some value of the word's unknown parts makes it `text`."""
    if is_known(word):
        return word == text
    first, *middle, last = known_parts(word)
    if not text.startswith(first):
        return False
    rest = text[len(first) :]
    for part in middle:
        _, found, rest = rest.partition(part)
        if not found:
            return False
    return rest.endswith(last)


def excerpt(text: str) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: 2 * _LONGEST_SOURCE].split())
    return line if len(line) <= _LONGEST_SOURCE else line[: _LONGEST_SOURCE - 3] + "..."


# What a program prints, if we cannot tell.
UNKNOWN_OUTPUT = hide("(output)") + "\n"
# Past a limit: any number of a long range, and any of the names or words that were not listed.
NUMBER = hide("(number)")
UNLISTED = hide("(many)")

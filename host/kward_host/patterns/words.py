"""Ruby's `Shellwords.split`."""

import re

_PIECE = re.compile(
    r"""\s*+(?:
        (?P<bare>[^\0\s\\'"]++)
      | '(?P<single>[^\0']*+)'
      | "(?P<double>(?>(?:[^\0"\\]|\\[^\0])*))"
      | (?P<escape>\\[^\0]?)
      | (?P<stray>\S)
    )(?P<end>\s|\Z)?""",
    re.ASCII | re.VERBOSE,
)
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`"\\\n])')


def split_words(text: str) -> list[str]:
    """Split a command line. Raises ValueError for an unmatched quote or a NUL."""
    words: list[str] = []
    pieces: list[str] = []
    position = 0
    while piece := _PIECE.match(text, position):
        stray = piece["stray"]
        if stray:
            problem = "Nul character" if stray == "\0" else "Unmatched quote"
            raise ValueError(f"{problem} at {position}: {'...' if position else ''}{piece[0]}")
        pieces.append(_unquote(piece))
        if piece["end"] is not None:
            words.append("".join(pieces))
            pieces.clear()
        position = piece.end()
    return words


def _unquote(piece: re.Match[str]) -> str:
    escape = piece["escape"]
    if escape:
        # Unlike a shell, Ruby keeps both characters of a line continuation.
        return escape if escape == "\\\n" else escape[-1]
    if piece["double"]:
        return _ESCAPE_IN_QUOTES.sub(r"\1", piece["double"])
    return piece["bare"] or piece["single"] or ""

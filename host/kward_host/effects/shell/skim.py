"""The commands that may be in a text which the parser does not understand."""

from __future__ import annotations

import re

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_BETWEEN_COMMANDS = re.compile(r"\$[({]|<<+|[;&|()`\n#]|(?<!\S)[{}](?!\S)")
_QUOTING = re.compile(r"""['"\\]""")
_KEYWORDS = re.compile(r"\s*+(?:(?:if|then|elif|else|fi|while|until|do|done|case|esac|for|function|!)(?:\s+|\Z))*+")


def possible_commands(text: str) -> list[str]:
    """Nothing tells which quotes are meant, so each is taken once for nothing, and once for the edge of a command."""
    text = _VARIABLE.sub(r"$\1", text.replace("\\\n", ""))
    pieces = (piece for edge in ("", "\n") for piece in _BETWEEN_COMMANDS.split(_QUOTING.sub(edge, text)))
    return list(dict.fromkeys(filter(None, (_KEYWORDS.sub("", piece, count=1) for piece in pieces))))

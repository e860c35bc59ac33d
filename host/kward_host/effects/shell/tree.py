"""The parser itself: tree-sitter-bash, under a deadline."""

from __future__ import annotations

import threading

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from kward_host.effects.limits import Clock

_BASH = Language(tree_sitter_bash.language())
_CHUNK_BYTES = 1024


class _Parsers(threading.local):
    """A parser cannot be shared between threads."""

    def __init__(self) -> None:
        self.bash = Parser(_BASH)


_parsers = _Parsers()


def parse_tree(source: bytes, clock: Clock) -> Node:
    """The root of the tree. Raises PastLimit, since some texts take the parser quadratic time."""
    parser = _parsers.bash
    if len(source) <= _CHUNK_BYTES:
        return parser.parse(source).root_node

    def read(offset: int, _point: object) -> bytes:
        """Past the deadline the text seems to end, which stops the parser."""
        return b"" if clock.must_stop() else source[offset : offset + _CHUNK_BYTES]

    root = parser.parse(read).root_node
    clock.check()
    return root

"""The parser itself: tree-sitter-bash, under a deadline."""

from __future__ import annotations

import time

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from kward_host.effects import limits

_BASH = Language(tree_sitter_bash.language())
_CHUNK_BYTES = 1024


def parse_tree(source: bytes, deadline: float) -> Node:
    """The root of the tree. Raises PastLimit, since some texts take the parser quadratic time."""
    parser = Parser(_BASH)  # One cannot be shared between threads, and costs next to nothing.
    if len(source) <= _CHUNK_BYTES:
        return parser.parse(source).root_node

    def read(offset: int, _point: object) -> bytes:
        """Past the deadline the text seems to end, which stops the parser."""
        return source[offset : offset + _CHUNK_BYTES] if time.thread_time() < deadline else b""

    root = parser.parse(read).root_node
    limits.check_time(deadline)
    return root

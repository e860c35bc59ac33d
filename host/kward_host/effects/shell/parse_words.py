"""Turns the parser's nodes for a word into the parts of a `syntax.Word`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from tree_sitter import Node

from kward_host.effects.escapes import decode_escapes
from kward_host.effects.limits import Clock
from kward_host.effects.shell import syntax
from kward_host.effects.shell.respell import UNDISGUISE
from kward_host.effects.shell.syntax import Computed, Parameter, Part, ProcessSubstitution, Substitution, Text, Word

_LONGEST_SHOWN = 70
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`"\\])')
_PARAMETER = re.compile(
    r"\$\{(?P<name>\w+|[@*#?$!-])(?:\[(?P<index>[@*]|[0-9]+)\])?(?P<operator>:?[-=+?]|##?|%%?|//?|(?=\}\Z))", re.ASCII
)
_PLAIN_PATTERN = re.compile(r"""[^$'"\\]*""")
_PLAIN_VARIABLE = re.compile(r"\$\{(\w+)\}")


class WordParser:
    """Lives as long as the parse of one text. `block` parses the statements inside a substitution."""

    def __init__(self, source: bytes, block: Callable[[Iterable[Node]], syntax.Node], clock: Clock) -> None:
        self._clock = clock
        self.misread = False  # Whether the parser has hidden something in what it calls plain text.
        self._source = source
        self._block = block

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)

    def between(self, start: int, end: int) -> str:
        text = self._source[start:end].decode(errors="replace")
        return text if text.isascii() else text.translate(UNDISGUISE)

    def words(self, nodes: Iterable[Node]) -> list[Word]:
        """Nodes that touch are one word, whatever the parser says."""
        words: list[Word] = []
        end = -1
        for node in pieces_of(nodes):
            if node.start_byte != end:
                words.append([])
            words[-1] += self.parts(node)
            end = node.end_byte
        return words

    def parts(self, node: Node, *, quoted: bool = False) -> list[Part]:
        self._clock.tick()
        kind = node.type
        if kind == "string":
            return self._double_quoted(node)
        if kind == "command_substitution":
            return [Substitution(_as_written(self.text(node)), quoted, self._block(node.children[1:-1]))]
        if kind == "process_substitution":
            return [ProcessSubstitution(self._block(node.children[1:-1]))]
        if kind == "expansion":
            return [self._parameter(node, quoted)]
        if kind == "concatenation":
            return [part for child in node.children for part in self.parts(child, quoted=quoted)]
        if node.child_count:
            return [self.computed(node)]
        text = self.text(node)
        if kind == "raw_string":
            return [Text(text[1:-1], quoted=True)]
        if kind == "ansi_c_string":
            return [Text(decode_escapes(text[2:-1]).partition("\0")[0], quoted=True)]
        self.misread |= "$(" in text or "\n" in text
        return [Text(text, quoted)]

    def computed(self, node: Node) -> Computed:
        substitutions = []
        pending = [node]
        while pending:
            self._clock.tick()
            inner = pending.pop()
            if inner.type in _SUBSTITUTIONS:
                substitutions.append(self._block(inner.children[1:-1]))
            elif inner.child_count:
                pending += reversed(inner.children)
            elif inner.is_named and inner.type not in ("raw_string", "ansi_c_string", "string_content"):
                self.misread |= "$(" in self.text(inner)
        return Computed(_PLAIN_VARIABLE.sub(r"$\1", self.text(node).lstrip()), substitutions)

    def _double_quoted(self, node: Node) -> list[Part]:
        """The text comes from the source, since the parser drops newlines and gives spaces to the next expansion."""
        parts: list[Part] = []
        at = node.start_byte + 1
        for child in node.named_children:
            if child.type != "string_content":
                parts.append(self._quoted_text(at, self._source.find(b"$", child.start_byte)))
                parts += self.parts(child, quoted=True)
                at = child.end_byte
        parts.append(self._quoted_text(at, node.end_byte - 1))
        return parts if len(parts) == 1 else [part for part in parts if part != Text("", quoted=True)]

    def _quoted_text(self, start: int, end: int) -> Text:
        return Text(_ESCAPE_IN_QUOTES.sub(r"\1", self.between(start, end)), quoted=True)

    def _parameter(self, node: Node, quoted: bool) -> Part:
        source = self.text(node).lstrip()
        form = _PARAMETER.match(source)
        if form is None:
            return self.computed(node)
        written = _PLAIN_VARIABLE.sub(r"$\1", source)
        parameter = Parameter(written, quoted, form["name"], form["index"], form["operator"])
        rest = source[form.end() : -1]
        if _PLAIN_PATTERN.fullmatch(rest):
            parameter.argument = [Text(rest, quoted)] if rest else []
        elif parameter.operator[0] in "#%/":
            return self.computed(node)
        else:
            for child in node.named_children[1:]:
                parameter.argument += self.parts(child, quoted=quoted)
        return parameter


def _as_written(substitution: str) -> str:
    """For showing. It has been respelled, so a long or unusual one is cut short."""
    inner = _PLAIN_VARIABLE.sub(r"$\1", substitution.strip()[2:-1].strip()[:_LONGEST_SHOWN])
    is_plain = inner.isascii() and "\n" not in inner and len(inner) < _LONGEST_SHOWN
    return f"$({inner})" if is_plain else f"$({inner.partition(' ')[0]} ...)"


def pieces_of(nodes: Iterable[Node]) -> Iterator[Node]:
    """The nodes, with those that only hold the pieces of a word opened up."""
    for node in nodes:
        if node.type in ("concatenation", "command_name"):
            yield from pieces_of(node.children)
        else:
            yield node

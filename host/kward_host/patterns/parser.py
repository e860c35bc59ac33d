"""Translate Onigmo's Ruby syntax into a pattern for the `regex` module."""

from typing import NamedTuple

from .classes import ASCII_WORD, EVERYTHING, UNICODE_WORD, CharacterClass, read_brackets, read_property, shorthand
from .engine import quote
from .errors import PatternError, unsupported
from .folding import any_case, any_case_by_character
from .fragments import Fragment, anchor, atomic, choice, one_character, repeat, sequence
from .groups import Groups
from .scanner import Scanner, deeper

MAX_REPEAT = 100_000

_QUANTIFIER = r"([?*+])([?+]?)|\{([0-9]+)\}|\{(?!,\})([0-9]*),([0-9]*)\}(\??)"
_NAME = r"<([^>]*)>|'([^']*)'"
_SIGNS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_LINE_START = anchor(r"(?:\A|(?<=\n)(?!\Z))")
_LINE_END = anchor("(?m:$)")
_ESCAPES = {
    "A": anchor(r"\A"),
    "G": anchor(r"\A"),
    "K": anchor(""),
    "z": Fragment(r"\Z"),
    "Z": Fragment(r"(?=\n?\Z)"),
    "R": Fragment(r"(?>\r\n|[\n-\r\x85\u2028\u2029])", may_be_empty=False),
    "X": Fragment(r"(?>\X)", may_be_empty=False),
}


class _Context(NamedTuple):
    ignore_case: bool = False
    dot_all: bool = False
    extended: bool = False
    charset: str = "d"
    behind: bool = False
    depth: int = 0


class _Literal(NamedTuple):
    character: str
    # Neighbours fold together, as `ss` to ß, unless one is spelled as a number.
    joins: bool = True


def translate(source: str) -> Fragment:
    """The result has the engine's own `\\b`, which is Ruby's for ASCII text; see `with_exact_boundaries`."""
    try:
        source.encode()
    except UnicodeEncodeError:
        raise PatternError("invalid multibyte character") from None
    return _Parser(source).parse()


def with_exact_boundaries(pattern: str) -> str:
    # `quote` spells a literal backslash in hex, so these two can be nothing else.
    return pattern.replace(r"\b", _boundary(UNICODE_WORD, "b")).replace(r"\B", _boundary(UNICODE_WORD, "B"))


def _boundary(word: str, letter: str) -> str:
    after_word, after_other = "!=" if letter == "b" else "=!"
    return f"(?:(?<={word})(?{after_word}{word})|(?<!{word})(?{after_other}{word}))"


class _Parser:
    def __init__(self, source: str) -> None:
        self._scanner = Scanner(source)
        self._groups = Groups()
        self._past_isolated_x = False

    def parse(self) -> Fragment:
        whole = self._alternatives(_Context())
        if not self._scanner.at_end():
            raise PatternError("unmatched close parenthesis")
        return self._groups.finish(whole)

    def _alternatives(self, context: _Context) -> Fragment:
        context = context._replace(depth=deeper(context.depth))
        branches = [self._branch(context)]
        while self._scanner.skip("|"):
            branches.append(self._branch(context))
        return choice(branches)

    def _branch(self, context: _Context) -> Fragment:
        parts: list[Fragment] = []
        text = ""
        self._skip_comments(context)
        while not (self._scanner.at_end() or self._scanner.sees("|", ")")):
            part = self._repeated_atom(context)
            if isinstance(part, _Literal) and (part.joins or not context.ignore_case):
                text += part.character
                continue
            if text:
                parts.append(_text(text, context))
                text = ""
            parts.append(_fragment(part, context))
        if text:
            parts.append(_text(text, context))
        return sequence(parts)

    def _skip_comments(self, context: _Context) -> None:
        while True:
            if context.extended:
                self._scanner.scan(r"(?>(?:[ \t\n\r\f]+|#[^\n]*)*)")
            if not self._scanner.skip("(?#"):
                return
            if not self._scanner.scan(r"(?s)(?>(?:[^\\)]|\\.)*)\)"):
                raise PatternError("end pattern in group")

    def _repeated_atom(self, context: _Context) -> Fragment | _Literal:
        if self._scanner.scan(_QUANTIFIER):
            raise PatternError("target of repeat operator is not specified")
        groups_before = self._groups.count
        atom = self._atom(context)
        self._skip_comments(context)
        depth = context.depth
        while quantifier := self._scanner.scan(_QUANTIFIER):
            depth = deeper(depth)
            sign, mode, exactly, lower, upper, lazy = quantifier.groups()
            least, most = _SIGNS[sign] if sign else _bounds(exactly or lower, exactly or upper)
            body = _fragment(atom, context)
            if body.may_be_empty and most != 1:
                self._groups.in_empty_loop.update(range(groups_before + 1, self._groups.count + 1))
            atom = repeat(body, least, most, lazy="?" in (mode, lazy))
            if mode == "+":
                atom = atomic(atom)
            self._skip_comments(context)
        return atom

    def _atom(self, context: _Context) -> Fragment | _Literal:
        character = self._scanner.take("premature end of pattern")
        match character:
            case "(":
                return self._group(context)
            case "[":
                return _class(read_brackets(self._scanner, context.charset, context.depth), context)
            case "\\":
                return self._escape(context)
            case ".":
                return one_character(f"[{EVERYTHING}]" if context.dot_all else ".")
            case "^":
                return _LINE_START
            case "$":
                return _LINE_END
            case "#" if self._past_isolated_x:
                # Ruby 4 may still read it as a comment, and Ruby 3.1 does not.
                raise unsupported("an unescaped # after a group that holds (?x)")
        return _Literal(character)

    def _escape(self, context: _Context) -> Fragment | _Literal:
        scanner = self._scanner
        found = scanner.scan("[AGKzZRX]")
        if found:
            return _ESCAPES[found[0]]
        found = scanner.scan("[bB]")
        if found:
            return anchor(_boundary(ASCII_WORD, found[0]) if context.charset == "a" else "\\" + found[0])
        if context.charset == "u" and (found := scanner.scan("[wW]")):
            return one_character(UNICODE_WORD if found[0] == "w" else f"[^{UNICODE_WORD}]")
        found = scanner.scan("[dDhHsSwW]")
        if found:
            return one_character(f"[{shorthand(found[0], context.charset).all}]")
        named = read_property(scanner)
        if named:
            return _class(named, context) if named.members.crossing else one_character(named.pattern())
        if scanner.sees("k<", "k'", "g<", "g'"):
            found = scanner.scan(f"([kg])(?:{_NAME})")
            if not found:
                raise PatternError("invalid group name")
            target = found[2] or found[3] or ""
            if found[1] == "g":
                return self._groups.call(target)
            return self._groups.backreference(target, ignore_case=context.ignore_case)
        found = scanner.scan("[1-9][0-9]{0,8}")
        if found:
            if int(found[0]) <= max(9, min(self._groups.count, 199)):
                return self._groups.backreference(found[0], ignore_case=context.ignore_case)
            scanner.position = found.start()
        numeric = scanner.sees(*"01234567xu")
        character = scanner.escaped_character()
        return _Literal(character, joins=not (numeric and character.isascii()))

    def _group(self, context: _Context) -> Fragment:
        scanner = self._scanner
        if not scanner.skip("?"):
            return self._groups.close(self._groups.open(None), self._body(context))
        if scanner.skip(":"):
            return self._body(context)
        if scanner.skip(">"):
            return atomic(self._body(context))
        found = scanner.scan("[=!]")
        if found:
            body = self._body(context).wrapped(f"(?{found[0]}")
            return body._replace(width=None, fixed_choices=False, may_be_empty=True, needles=())
        found = scanner.scan("<[=!]")
        if found:
            return self._lookbehind(found[0], context)
        found = scanner.scan(_NAME)
        if found:
            return self._groups.close(self._groups.open(found[1] or found[2] or ""), self._body(context))
        found = scanner.scan(r"(?!\))([imxadu]*)(-[imx-]*)?([:)])")
        if found:
            context = _with_options(context, found[1], found[2] or "")
            # An isolated option takes in the rest of its group: `a(?i)b|c` is `a(?i:b|c)`.
            body = self._body(context) if found[3] == ":" else self._alternatives(context)
            self._past_isolated_x |= found[3] == ")" and "x" in found[1]
            return body._replace(fixed_choices=False)
        if scanner.sees("~"):
            raise unsupported("the absence operator (?~...)")
        if scanner.sees("("):
            raise unsupported("the conditional (?(...)...)")
        raise PatternError("undefined group option")

    def _body(self, context: _Context) -> Fragment:
        body = self._alternatives(context)
        if not self._scanner.skip(")"):
            raise PatternError("end pattern with unmatched parenthesis")
        return body

    def _lookbehind(self, kind: str, context: _Context) -> Fragment:
        groups_before = self._groups.count
        body = self._body(context._replace(behind=True))
        if body.width is None and not body.fixed_choices:
            raise PatternError("invalid pattern in look-behind")
        if kind == "<!":
            self._groups.in_negative_lookbehind.update(range(groups_before + 1, self._groups.count + 1))
        return Fragment(f"(?{kind}{body.pattern})", width=0, size=body.size)


def _with_options(context: _Context, on: str, off: str) -> _Context:
    def setting(letter: str, before: bool) -> bool:
        return letter not in off and (letter in on or before)

    return context._replace(
        ignore_case=setting("i", context.ignore_case),
        dot_all=setting("m", context.dot_all),
        extended=setting("x", context.extended),
        charset=[letter for letter in context.charset + on if letter in "adu"][-1],
    )


def _bounds(lower: str, upper: str) -> tuple[int, int | None]:
    if any(len(digits) > 9 or int(digits or 0) > MAX_REPEAT for digits in (lower, upper)):
        raise PatternError("too big number for repeat range")
    least, most = int(lower or 0), int(upper) if upper else None
    if most is not None and most < least:
        raise PatternError("upper is smaller than lower in repeat range")
    return least, most


def _fragment(atom: Fragment | _Literal, context: _Context) -> Fragment:
    return _text(atom.character, context) if isinstance(atom, _Literal) else atom


def _text(text: str, context: _Context) -> Fragment:
    spell = quote if not context.ignore_case else any_case_by_character if context.behind else any_case
    return Fragment(spell(text), width=len(text), may_be_empty=False, needles=(text.casefold(),), size=len(text))


def _class(characters: CharacterClass, context: _Context) -> Fragment:
    if not context.ignore_case:
        return one_character(characters.pattern())
    pattern, looped = characters.ignoring_case(one_character=context.behind)
    return one_character(pattern)._replace(looped=looped, size=1 + pattern.count("|"))

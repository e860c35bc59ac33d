"""Rewrites what tree-sitter-bash is known to misread, in a spelling that means the same and that it reads well.

The parser fails on many heredocs, joins a line that starts with a backslash to the one before, splits a word at a
backslash and newline, merges neighbouring backticks, and more. This pass follows quoting only, and leaves the grammar
to the parser. `tests/effects/test_misreadings.py` has each case.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from kward_host.effects import limits
from kward_host.effects.shell.tokens import tokens_of
from kward_host.effects.shell.zsh import MODIFIERS, Forms

# A heredoc, `<<<` and `<>` all become `<`. One of these marks at the start of the target tells which it was.
HERE_TEXT = "\U0010ff81"
READ_WRITE = "\U0010ff82"
# `! a` becomes a pipeline, of which this is the first stage.
NEGATION = "\U0010ff87"
# Brackets inside a word reach the parser as letters, and `UNDISGUISE` brings them back.
_DISGUISES = {"{": "\U0010ff83", "}": "\U0010ff84", "[": "\U0010ff85", "]": "\U0010ff86"}
UNDISGUISE = str.maketrans({disguise: bracket for bracket, disguise in _DISGUISES.items()})

_UNFINISHED = re.compile(r"(?:[;&|(\n]|(?<![^\s;&|(])(?:do|then|else|elif|if|while|until|in|time|!|\{))\Z")
_PLAIN_PATTERN = re.compile(r"""\s*+(?!esac\b)\(?(?>(?:[^()$`'"\\\n;#]|\\.|'[^']*+'|"[^"$`\\]*+")+)\)""", re.DOTALL)
_NARROWING_QUALIFIERS = re.compile(r"(?:[./@*^N,-]|[oO][nLmac]|[mac][Mwhms]?[+-]?[0-9]+|\[[0-9,-]+\])+")
_CHOICES = re.compile(r"[\w.*?-]*+(?:\|[\w.*?-]*+)+")
_PARENTHESIS = re.compile(r"[()]")
_DELIMITER_QUOTING = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)""", re.DOTALL)


@dataclass
class _Heredoc:
    """One whose body has not come yet."""

    slot: int  # Where in the output the body goes.
    delimiter: str
    is_quoted: bool
    strips_tabs: bool


@dataclass
class _Place:
    """What is open at one point of a piece of code."""

    opened: list[str] = field(default_factory=list)  # Each `(` and `case`.
    in_test: bool = False
    in_pipeline: bool = False


def respell(text: str, clock: limits.Clock, zsh: Forms | None) -> str:
    """With `zsh`, the text is that shell's, and its own forms are noted there. Raises PastLimit."""
    speller = _Speller(text, 0, clock, zsh)
    speller.code()
    return "".join(speller.output)


class _Speller:
    """One pass over one text. Each public method reads one kind of quoting, to its end."""

    def __init__(self, text: str, depth: int, clock: limits.Clock, zsh: Forms | None) -> None:
        self._clock = clock
        self._zsh = zsh
        self._tokens = tokens_of(zsh=zsh is not None)
        self.output: list[str] = []
        self._text = text
        self._at = 0
        self._depth = depth
        self._heredocs: list[_Heredoc] = []

    def code(self, *, in_substitution: bool = False) -> None:
        outer_heredocs, self._heredocs = self._heredocs, []
        place = _Place()
        while token := self._next(self._tokens.code):
            if in_substitution and token.lastgroup == "close" and not place.opened:
                self.output.append(")")
                break
            self._respell_in_code(token, place)
            if token.lastgroup == "newline":
                self._read_heredocs(in_substitution)
        self._heredocs = outer_heredocs + self._heredocs

    def double_quoted(self, *, in_heredoc: bool = False) -> None:
        self.output.append('"')
        while token := self._next(self._tokens.quoted):
            if token.lastgroup == "quote" and not in_heredoc:
                self.output.append('"')
                return
            if token.lastgroup in ("quote", "dollar"):
                self.output.append("\\" + token[0])
            elif token[0] == '\\"' and in_heredoc:
                self.output.append('\\\\\\"')
            else:
                self._respell(token, in_quotes=not in_heredoc)
        if in_heredoc:
            self.output.append('"')

    def braced(self) -> None:
        while token := self._next(self._tokens.braced):
            if token.lastgroup == "close":
                self.output.append("}")
                return
            self._respell(token)

    def arithmetic(self) -> None:
        parentheses = 2
        while parentheses and (token := self._next(self._tokens.arithmetic)):
            parentheses += {"open": 1, "close": -1}.get(token.lastgroup or "", 0)
            self._respell(token)

    def _next(self, tokens: re.Pattern[str]) -> re.Match[str] | None:
        """Copy plain text up to the next token, and return that."""
        if len(self.output) > 2 * limits.TOKENS:
            raise limits.too_many_tokens()
        self._clock.tick()
        token = tokens.search(self._text, self._at)
        self.output.append(self._text[self._at : token.start() if token else None])
        self._at = token.end() if token else len(self._text)
        return token

    def _respell_in_code(self, token: re.Match[str], place: _Place) -> None:
        text = token[0]
        match token.lastgroup:
            case "open":
                place.opened.append(text)
            case "close" if place.opened[-1:] == ["("]:
                place.opened.pop()
            case "close":  # It ends a pattern of `case`, so a command follows.
                text = ")\n"
                place.in_pipeline = False
            case "case" if not self._ends_a_command():
                if text == "case":
                    place.opened.append(text)
                elif place.opened[-1:] == ["case"]:
                    place.opened.pop()
                text += " "
            case "before_pattern" if place.opened[-1:] == ["case"]:
                text = (text if text == "in" else ";;") + self._simplified_pattern()
                place.in_pipeline = False
            case "loop_without_words" if not self._ends_a_command():
                text += ";"
            case "pipe":
                place.in_pipeline = not place.in_test
            case "newline" if place.in_pipeline and self._ends_a_command():
                text = ";\n"  # After three stages, the parser would take the next line for more arguments.
                place.in_pipeline = False
            case "test":
                place.in_test = text == "[["
            case "comparison" if place.in_test:
                pass
            case "zsh_group" if place.in_test:
                text, self._at = "(", token.start() + 1
                place.opened.append(text)
            case "zsh_file":
                text = "<("
                place.opened.append("(")
            case "prefix" if not place.in_test and not self._ends_a_command():
                text = f"{NEGATION} |" if text == "!" else ""
            case "extended_glob" if text[0] == "@" or self._ends_a_command():  # Else it is a negated subshell.
                text = _plain_glob(text[0], token["choices"])
            case "calculation" if not self._closes_twice():
                text = "( ("
                place.opened += ["(", "("]
            case _:
                self._respell(token)
                return
        self.output.append(text)

    def _respell(self, token: re.Match[str], *, in_quotes: bool = False) -> None:
        text, write = token[0], self.output.append
        match token.lastgroup:
            case "continuation" | "comment" | "standard_input":
                pass
            case "escape":
                write(_quote(text[-1]))
            case "literal" | "comparison":
                write(_quote(text))
            case "bracket":
                write(_DISGUISES[text])
            case "variable":
                write("${" + text[1:] + "}")
            case "ansi_quoted":
                write(re.sub(r"\\[\\']", lambda escape: f"\\x{ord(escape[0][1]):x}", text))
            case "named_descriptor":
                write("9")
            case "closing":
                write(text[:-1] + "9")
            case "here_string":
                write("< " + HERE_TEXT)
            case "read_write":
                write("< " + READ_WRITE)
            case "heredoc":
                self._start_heredoc(token)
            case "backticks":
                escapes = r'\\([$`\\"])' if in_quotes else r"\\([$`\\])"
                inner = self._inner(re.sub(escapes, r"\1", text[1:-1]))
                inner.code()
                write("$( " + "".join(inner.output) + "\n)")
            case "double_quote" | "parameter" | "substitution" | "arithmetic" | "calculation":
                self._descend(token)
            case str(kind) if self._zsh and kind.startswith("zsh_"):
                self._respell_zsh(token, self._zsh)
            case _:
                write(text)

    def _respell_zsh(self, token: re.Match[str], forms: Forms) -> None:
        text = token[0]
        match token.lastgroup:
            case "zsh_variable":
                changes = token["flags"] + token["modifiers"].replace(":", "")
                self.output.append(f"${{{token['name']}{token['index'] or ''}{changes and '%' + MODIFIERS + changes}}}")
                forms.differ |= bool(changes or token["index"])
                return
            case "zsh_clobber":
                text = ("&" if "&" in text else "") + text.rstrip("&!|") + " "
            case "zsh_disown":
                text = "& "
            case "zsh_program":  # It is somewhere on the PATH, and a program counts by its base name.
                text = "/usr/bin/"
            case "zsh_numbers":
                text = "*"
            case "zsh_dollar":
                text = _quote(text)
            case "zsh_group" if _CHOICES.fullmatch(token["inside"]):
                text = _plain_glob("@", token["inside"])
            case "zsh_group" if _NARROWING_QUALIFIERS.fullmatch(token["inside"]):
                text = ""
            case _:
                forms.are_read = False
        forms.differ = True
        self.output.append(text)

    def _descend(self, token: re.Match[str]) -> None:
        self._depth = _deeper(self._depth)
        if token.lastgroup == "double_quote":
            self.double_quoted()
        elif token.lastgroup == "parameter":
            self.output.append("${")
            self.braced()
        elif token.lastgroup != "substitution" and self._closes_twice():
            self.output.append(token[0])
            self.arithmetic()
        else:
            self._at = token.start() + len("$(")
            self.output.append("$( " if token.lastgroup == "arithmetic" else "$(")
            self.code(in_substitution=True)
        self._depth -= 1

    def _simplified_pattern(self) -> str:
        """Every branch of a `case` counts, so a pattern in which nothing runs need not trouble the parser."""
        pattern = None if self._heredocs else _PLAIN_PATTERN.match(self._text, self._at)
        if pattern is None:
            return ""
        self._at = pattern.end()
        return " x)\n"

    def _ends_a_command(self) -> bool:
        """Whether a `;` may follow the output so far."""
        last = next((piece for piece in reversed(self.output) if piece.strip(" \t")), "\n")
        return not _UNFINISHED.search(last.rstrip(" \t")[-8:])

    def _closes_twice(self) -> bool:
        """Whether the `((` just read is arithmetic, and not two subshells."""
        depth = 1
        for parenthesis in _PARENTHESIS.finditer(self._text, self._at):
            self._clock.tick()
            depth = _deeper(depth) if parenthesis[0] == "(" else depth - 1
            if depth == 0:
                return self._text.startswith(")", parenthesis.end())
        return False

    def _start_heredoc(self, token: re.Match[str]) -> None:
        written = token["delimiter"].replace("\\\n", "")
        delimiter = _DELIMITER_QUOTING.sub(r"\1\2\3", re.sub(r"""^\$(?=['"])""", "", written))
        self._heredocs.append(_Heredoc(len(self.output), delimiter, delimiter != written, bool(token["dash"])))
        self.output.append(f"< {HERE_TEXT}''")

    def _read_heredocs(self, in_substitution: bool) -> None:
        for heredoc in self._heredocs:
            body = self._read_body(heredoc, in_substitution)
            if heredoc.is_quoted:
                word = _quote(body)
            else:
                inner = self._inner(body)
                inner.double_quoted(in_heredoc=True)
                word = "".join(inner.output)
            self.output[heredoc.slot] = f"< {HERE_TEXT}{word}"
        self._heredocs = []

    def _read_body(self, heredoc: _Heredoc, in_substitution: bool) -> str:
        """Without its last newline, which a here-string adds. Like bash, take all the rest if it never ends."""
        indent = r"\t*" if heredoc.strips_tabs else ""
        ending = r"(?:\n|\Z|(?=\)))" if in_substitution else r"(?:\n|\Z)"
        last_line = re.compile(f"^{indent}{re.escape(heredoc.delimiter)}{ending}", re.MULTILINE)
        end = last_line.search(self._text, self._at)
        body = self._text[self._at : end.start() if end else None].removesuffix("\n")
        self._at = end.end() if end else len(self._text)
        return re.sub(r"(?m)^\t+", "", body) if heredoc.strips_tabs else body

    def _inner(self, text: str) -> _Speller:
        return _Speller(text, _deeper(self._depth), self._clock, self._zsh)


def _plain_glob(operator: str, choices: str) -> str:
    """A spelling that gives at least the files that `!(a|b)` or `@(a|b)` does."""
    if operator == "!":
        return "*"
    return _DISGUISES["{"] + choices.replace("|", ",") + _DISGUISES["}"] if "|" in choices else choices


def _deeper(depth: int) -> int:
    if depth >= limits.NESTING:
        raise limits.too_deep()
    return depth + 1


def _quote(text: str) -> str:
    """The text as one token, whatever it holds."""
    if "'" not in text:
        return f"'{text}'"
    return "$'" + text.replace("\\", r"\x5c").replace("'", r"\x27") + "'"

"""Just enough of Python, JavaScript, Ruby and similar languages to tell strings from code, and find arguments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from kward_host.effects import limits
from kward_host.effects.escapes import decode_escapes
from kward_host.effects.limits import PastLimit
from kward_host.effects.record import with_home_expanded
from kward_host.effects.unknown import hide

_TOKENS = r"""
      (?P<comment> {comment} )
    | (?P<prefix> \b[rRbBfF]{{1,2}} )? (?P<quote> \"\"\" | ''' | ["'`] ) (?P<string> (?:\\.|[^\\])*? ) (?:(?P=quote)|\Z)
    | (?:%x|\bqx) [({{] (?P<command> [^)}}]*+ )
    | (?P<name> \.? [$A-Za-z_] \w*+ (?>(?: (?:\.|::) [A-Za-z_] \w*+ )*) )
    | (?P<mark> [=!<>]= | [^\s\w] | \n )
"""
_HASH_COMMENTS = re.compile(_TOKENS.format(comment=r"(?<![$\w])\#[^\n]*"), re.VERBOSE | re.DOTALL)
_SLASH_COMMENTS = re.compile(_TOKENS.format(comment=r"//[^\n]* | /\*.*?(?:\*/|\Z)"), re.VERBOSE | re.DOTALL)
_INTERPOLATIONS = {
    "python": re.compile(r"\{([^{}]*)\}"),
    "javascript": re.compile(r"\$\{([^{}]*)\}"),
    "ruby": re.compile(r"#\{([^{}]*)\}"),
    "perl": re.compile(r"(\$ENV\{\w+\}|\$\w+)"),
    "php": re.compile(r"(\$\w+)"),
}
_HOME = re.compile(r"(?:.*\.)?(?:home|homedir|HOME)(?:\(\))?|\$ENV\{HOME\}")
_CURRENT_FOLDER = ("os.getcwd", "Path.cwd", "pathlib.Path.cwd", "process.cwd", "Dir.pwd")
# Calls that leave a path, or a command, the same for our purpose.
_HELPERS = re.compile(
    r"(?:.*\.)?(?:Path|Pathname|new|str|join|joinpath|resolve|abspath|realpath|expanduser|expand_path|split|environ"
    r"|getenv|ENV|require|get|fetch)"
)
_FIRST_PARAMETERS = ("args", "cmd", "command", "file", "path", "dotenv_path", "src")
_PLACEHOLDER = re.compile(r"%s|\{\w*\}")
_LONGEST_EXPRESSION = 200  # In tokens.
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


class Token(NamedTuple):
    kind: str  # "string", "command", "name" or "mark".
    text: str
    interpolates: bool = False


class Code:
    """The tokens of one text, and the variables that have been given a literal so far."""

    def __init__(self, text: str, language: str, home: str) -> None:
        self.tokens: list[Token] = []
        self.language = language
        self._home = home
        self._variables: dict[str, list[Token]] = {}
        self._loops: dict[str, list[list[Token]]] = {}  # By its variable, what each loop over a list goes through.
        for match in (_SLASH_COMMENTS if language in ("javascript", "php") else _HASH_COMMENTS).finditer(text):
            if match.lastgroup != "comment":
                self.tokens.append(self._token(match))
            if len(self.tokens) > limits.CODE_TOKENS:
                raise PastLimit(f"it has over {limits.CODE_TOKENS:,} tokens of inline code")

    def note_assignment(self, at: int) -> None:
        """If `name = ...` starts here, remember it."""
        name = self.tokens[at]
        if name.kind == "name" and self._is_mark(at + 1, "=") and not self._is_mark(at - 1, "(", ","):
            expression = next(iter(self._list(at + 2)), [])
            self._variables[name.text] = self._substituted(expression)
            self._loops.pop(name.text, None)

    def note_loop(self, at: int) -> None:
        """If the `name in [...]` of a `for` starts here, remember the items."""
        name, before = self.tokens[at], [token.text for token in self.tokens[max(at - 3, 0) : at]]
        if "for" not in before or self.tokens[at + 1 : at + 2] not in ([Token("name", "in")], [Token("name", "of")]):
            return
        self._variables.pop(name.text, None)
        self._loops.pop(name.text, None)
        listed = self._substituted(self.tokens[at + 2 : at + 3]) + self.tokens[at + 3 : at + _LONGEST_EXPRESSION]
        if listed[:1] in ([Token("mark", "[")], [Token("mark", "(")]):
            self._loops[name.text] = _split(listed[1:], in_brackets=True)

    def rounds(self, arguments: list[list[Token]]) -> Iterator[list[list[Token]]]:
        """The arguments, once for each item of the first loop whose variable they use."""
        whole = [self._substituted(argument) for argument in arguments] if self._loops else []
        used = next(
            (each for tokens in whole for each in tokens if each.kind == "name" and each.text in self._loops), None
        )
        if used is None:
            yield arguments
            return
        for item in self._loops[used.text]:
            yield [[new for token in tokens for new in (item if token == used else [token])] for tokens in whole]

    def arguments(self, at: int) -> list[list[Token]]:
        """Those of the call whose name is here. Ruby and Perl need no parentheses."""
        if self._is_mark(at + 1, "("):
            names_the_first = self._is_mark(at + 3, "=") and self.tokens[at + 2].text in _FIRST_PARAMETERS
            return self._list(at + (4 if names_the_first else 2), in_brackets=True)
        return self._list(at + 1) if self.language in ("ruby", "perl") else []

    def receiver(self, at: int) -> list[Token] | None:
        """What a method is called on, if that is a variable that we know, or ends in a parenthesis."""
        owner = self.tokens[at].text.rpartition(".")[0]
        if owner or not self._is_mark(at - 1, ")"):
            return self._variables.get(owner)
        depth = 0
        for start in range(at - 1, max(at - _LONGEST_EXPRESSION, -1), -1):
            depth += self._is_mark(start, ")") - self._is_mark(start, "(")
            is_chained = start > 0 and self.tokens[start - 1].text.startswith(".")
            if depth == 0 and self._is_mark(start, "(") and not is_chained:
                return self.tokens[start:at]
        return None

    def is_keyword(self, argument: list[Token]) -> bool:
        """As `shell=True` or `{recursive: true}` is."""
        marks = [token.text for token in argument[:2] if token.kind == "mark"]
        return any(mark in ("=", ":", "{") for mark in marks)

    def command_words(self, arguments: list[list[Token]]) -> list[str]:
        """The words of a list, or of several arguments. One word alone is a text for a shell."""
        words: list[list[Token]] = []
        for argument in arguments[:1] if self.language == "python" else arguments:
            tokens = self._substituted(argument)
            if tokens[:1] in ([Token("mark", "[")], [Token("mark", "(")]):
                words += _split(tokens[1:], in_brackets=True)
            elif not self.is_keyword(argument) and (not words or any(token.kind == "string" for token in tokens)):
                words.append(tokens)
        return [self.value(word) for word in words]

    def path(self, expression: list[Token]) -> str:
        return with_home_expanded(self.value(expression), self._home)

    def value(self, expression: list[Token]) -> str:
        """Its literals, joined as a path unless `+` joins them. Whatever else it names is unknown."""
        value, separator = "", ""
        previous = Token("mark", "")
        tokens = self._substituted(expression)
        for at, token in enumerate(tokens):
            if at >= 2 and tokens[at - 2] == Token("name", "require"):
                continue  # A module's name, as in `require("os").homedir()`, is no part of the value.
            if previous.kind == "string" and token in (Token("mark", "%"), Token("name", ".format")):
                return _PLACEHOLDER.sub(lambda placeholder: hide(placeholder[0]), value)
            separator = "" if previous.kind == token.kind == "string" else separator
            previous = token
            if token.kind == "mark":
                separator = "" if token.text in ("+", ".") else separator
            elif token.kind != "name" or not _HELPERS.fullmatch(token.text):
                value += separator + self._text(token)
                separator = "/"
        return value

    def _text(self, token: Token) -> str:
        if _HOME.fullmatch(token.text) and (token.kind == "name" or token.text == "HOME"):
            return self._home
        if token.kind == "name":
            return "." if token.text in _CURRENT_FOLDER else hide(token.text)
        if not token.interpolates or self.language not in _INTERPOLATIONS:
            return token.text
        return _INTERPOLATIONS[self.language].sub(self._interpolated, token.text)

    def _interpolated(self, match: re.Match[str]) -> str:
        known = self._variables.get(match[1], [])
        if len(known) == 1 and known[0].kind == "string" and not known[0].interpolates:
            return known[0].text[: limits.PATH_CHARACTERS]
        return self._home if _HOME.fullmatch(match[1]) else hide(match[0])

    def _substituted(self, expression: list[Token]) -> list[Token]:
        tokens: list[Token] = []
        for token in expression:
            tokens += self._variables.get(token.text, [token]) if token.kind == "name" else [token]
        return tokens[:_LONGEST_EXPRESSION]

    def _list(self, start: int, *, in_brackets: bool = False) -> list[list[Token]]:
        return _split(self.tokens[start : start + _LONGEST_EXPRESSION], in_brackets=in_brackets)

    def _is_mark(self, at: int, *marks: str) -> bool:
        return 0 <= at < len(self.tokens) and self.tokens[at].kind == "mark" and self.tokens[at].text in marks

    def _token(self, match: re.Match[str]) -> Token:
        quote, prefix = match["quote"], (match["prefix"] or "").lower()
        if quote is None:
            kind = match.lastgroup or "mark"
            return Token(kind, match[kind], interpolates=kind == "command")
        text = match["string"] if "r" in prefix else decode_escapes(match["string"])
        if self.language in ("python", "javascript"):
            return Token("string", text, interpolates="f" in prefix or quote == "`")
        return Token("command" if quote == "`" else "string", text, interpolates=quote != "'")


def _split(tokens: list[Token], *, in_brackets: bool) -> list[list[Token]]:
    """The expressions between commas, up to the closing bracket or the end of the statement."""
    expressions: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        mark = token.text if token.kind == "mark" else ""
        depth += (mark in _OPENING) - (mark in _CLOSING)
        ends_statement = mark in (";", "\n") or (token.kind == "name" and token.text in ("or", "and", "if", "do"))
        if depth < 0 or (depth == 0 and ends_statement and not in_brackets):
            break
        if depth == 0 and mark == ",":
            expressions.append([])
        elif mark != "\n":
            expressions[-1].append(token)
    return [expression for expression in expressions if expression]

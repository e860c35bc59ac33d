"""Expands words as bash does: braces, `~`, variables and substitutions, then splitting, then globs."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from kward_host.effects import limits
from kward_host.effects.braces import expand_braces, without_ranges
from kward_host.effects.disk import name_matcher
from kward_host.effects.limits import PastLimit
from kward_host.effects.record import Record, joined
from kward_host.effects.shell import syntax, zsh
from kward_host.effects.shell.state import State, Value
from kward_host.effects.shell.syntax import Computed, Parameter, ProcessSubstitution, Substitution, Text, Word
from kward_host.effects.unknown import FOUND, UNKNOWN_OUTPUT, UNLISTED, hide, is_known

_SPECIAL = re.compile(r"[{~*?\[]")
_WILDCARDS = re.compile(r"[*?]+|\[[^/][^\[\]/]*+\]")
_TILDE = re.compile(r"(?P<name>[A-Za-z_]\w*=)?~(?P<user>[\w.+-]*)(?P<slash>/|\Z)")
_SPLIT_OR_GLOBBED = re.compile(r"[\s*?\[]")
_LONGEST_VALUE = 300  # Every prefix or suffix is tried in turn.


class _Piece(NamedTuple):
    text: str
    quoted: bool


_BREAK = _Piece("", quoted=False)  # Between two words. It is compared by identity.


class Expander:
    """For the words of one command in one state. `run` follows a substitution, and returns what it prints."""

    def __init__(self, record: Record, state: State, run: Callable[[syntax.Node, State], str]) -> None:
        self._record = record
        self._state = state
        self._run = run

    def words(self, words: list[Word]) -> list[str]:
        expanded: list[str] = []
        for word in words:
            only = word[0] if len(word) == 1 else None
            if isinstance(only, Text) and (only.quoted or not _SPECIAL.search(only.text)):
                expanded.append(only.text)
                continue
            before = len(expanded)
            for choice in self._brace_choices(word):
                for pieces in _split(self._pieces(choice, splits=True)):
                    expanded += self._globbed(pieces)
            self._record.spend(len(expanded) - before + 1, limits.WORDS, "words")
        return expanded

    def text(self, word: Word) -> str:
        """As one word with no globs, as for an assignment."""
        return "".join(" " if piece is _BREAK else piece.text for piece in self._pieces(word, splits=False))

    def _brace_choices(self, word: Word) -> list[Word]:
        """Only unquoted text has braces that count. The other parts go through as their numbers, between null bytes."""
        plain = [part.text if isinstance(part, Text) and not part.quoted else None for part in word]
        if not any(text and "{" in text for text in plain):
            return [word]
        numbered = "".join(f"\0{index}\0" if text is None else text for index, text in enumerate(plain))
        return [
            [word[int(text)] if at % 2 else Text(text, False) for at, text in enumerate(choice.split("\0")) if text]
            for choice in self._within_braces(numbered)
        ]

    def _within_braces(self, text: str) -> list[str]:
        self._record.clock.check()
        try:
            return expand_braces(text)
        except PastLimit as error:
            why, shown = str(error), text.replace("\0", "")
        with suppress(PastLimit):
            self._record.unparsed(shown, why)
            return expand_braces(without_ranges(text))
        self._record.lose_sight(shown, why)
        return [UNLISTED]

    def _pieces(self, word: Word, *, splits: bool) -> list[_Piece]:
        pieces: list[_Piece] = []
        for part in word:
            match part:
                case Text(text, quoted=False) if part is word[0]:
                    new = self._with_tilde(text, is_whole=len(word) == 1)
                case Text(text, quoted):
                    new = [_Piece(text, quoted)]
                case Parameter():
                    new = self._parameter(part, splits)
                case Substitution(source, quoted, body):
                    output = self._run(body, self._state)
                    value = hide(source) if UNKNOWN_OUTPUT in output else output.rstrip("\n").replace("\0", "")
                    new = self._value((value,), quoted, splits)
                case ProcessSubstitution(body):
                    output = self._run(body, self._state)
                    name = f"/dev/fd/{63 + len(self._record.contents)}"
                    self._record.contents[name] = output
                    new = [_Piece(name, quoted=True)]
                case Computed(source, substitutions):
                    for body in substitutions:
                        self._run(body, self._state)
                    new = [_Piece(hide(source), quoted=True)]
            self._record.spend_characters(sum(len(piece.text) + 1 for piece in new))
            pieces += new
        return pieces

    def _with_tilde(self, text: str, *, is_whole: bool) -> list[_Piece]:
        tilde = _TILDE.match(text)
        if tilde is None or not (tilde["slash"] or is_whole):
            return [_Piece(text, quoted=False)]
        user = tilde["user"]
        variable = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user)
        if variable:
            value = self._lookup(variable)
            default = hide(f"~{user}") if user else self._record.surroundings.home
            folder = value[0] if value else default
        else:
            folder = os.path.expanduser(f"~{user}")
            folder = folder if folder.startswith("/") else hide(folder)
        return [_Piece((tilde["name"] or "") + folder, quoted=True), _Piece(text[tilde.end("user") :], quoted=False)]

    def _lookup(self, name: str) -> Value | None:
        surroundings = self._record.surroundings
        value = self._state.lookup(name, surroundings.environment)
        if value is None and name in ("HOME", "TMPDIR"):
            return (surroundings.home if name == "HOME" else surroundings.temporary,)
        return value

    def _parameter(self, parameter: Parameter, splits: bool) -> list[_Piece]:
        value = self._lookup(parameter.name)
        selector = parameter.index or parameter.name
        is_zsh = self._state.is_zsh
        is_list = selector in ("@", "*") or (is_zsh and not parameter.index)
        if value is not None and not is_list and is_zsh:
            value = zsh.element(value, int(selector[:9]), parameter.source, self._record)
        elif value is not None and not is_list and all(map(is_known, value)):
            value = value[int((parameter.index or "0")[:9]) :][:1]
        elif value is not None and not is_list and (len(value) > 1 or parameter.index):
            value = (hide(parameter.source),)
        flags = ""  # With `=` zsh splits the value, and with `~` it globs it. Otherwise it does neither.
        operator = parameter.operator.lstrip(":")
        if operator in ("-", "=", "+"):
            is_set = bool(value) and (parameter.operator == operator or any(value or ()))
            argument = self._argument(parameter, splits)  # Its substitutions count even if we think it unused.
            if is_set == (operator == "+"):
                return argument
            value = () if operator == "+" else value
        elif operator == "?":
            self.text(parameter.argument)
        elif operator and value is not None:
            pattern = self.text(parameter.argument)
            if pattern.startswith(zsh.MODIFIERS):
                flags, letters = pattern[1:], pattern[1:].lstrip("=~")
                value = zsh.modified(value, letters, f"${parameter.name}", self._state, self._record)
            else:
                value = tuple(edited(item, operator, pattern, parameter.source) for item in self._each(value))
        if value is None:
            value = (hide(parameter.source.replace(f"%{zsh.MODIFIERS}", ":")),)
        if is_zsh and not flags:
            return self._zsh_value(value, parameter.quoted, selector)
        if selector != "@" and (parameter.quoted or not is_list):
            value = (" ".join(value),)
        return self._value(value, parameter.quoted and "=" not in flags, splits)

    def _zsh_value(self, value: Value, quoted: bool, selector: str) -> list[_Piece]:
        """An array gives all its items, and none of them is split or globbed."""
        if len(value) > 1 or (not quoted and value and _SPLIT_OR_GLOBBED.search(value[0])):
            self._record.shells_differ = True
        self._record.shells_differ |= "IFS" in self._state.variables
        if quoted and selector != "@":
            value = (" ".join(value),)
        return self._value(value if quoted else tuple(filter(None, value)), quoted=True, splits=False)

    def _each(self, value: Value) -> Iterator[str]:
        for item in value:
            self._record.clock.check()
            yield item

    def _argument(self, parameter: Parameter, splits: bool) -> list[_Piece]:
        pieces = [_Piece("", parameter.quoted)]
        for piece in self._pieces(parameter.argument, splits=splits):
            if self._state.is_zsh and re.search(r"\s", piece.text):
                self._record.shells_differ, splits = True, False
            pieces += [piece] if piece is _BREAK else self._value((piece.text,), piece.quoted, splits)
        return pieces

    def _value(self, items: Value, quoted: bool, splits: bool) -> list[_Piece]:
        if splits and not quoted:
            separators = "".join(self._state.variables.get("IFS", ()) or " \t\n")
            if separators:
                items = tuple(word for item in items for word in re.split(f"[{re.escape(separators)}]+", item))
        if len(items) > limits.WORDS:
            raise PastLimit(f"it has over {limits.WORDS:,} words")
        return [piece for item in items for piece in (_BREAK, _Piece(item, quoted))][1:]

    def _globbed(self, pieces: list[_Piece]) -> list[str]:
        word = "".join(piece.text for piece in pieces)
        if FOUND in word or len(word) > limits.PATH_CHARACTERS:
            return [word]
        if not _WILDCARDS.search("".join(piece.text for piece in pieces if not piece.quoted)):
            return [word]
        cwd = self._state.cwd
        whole = joined(cwd, word)
        if not is_known(whole):
            return [word]
        pattern = "".join(glob.escape(piece.text) if piece.quoted else piece.text for piece in pieces)
        options = self._state.options
        deep = "**/" in pattern and (self._state.is_zsh or "globstar" in options)
        try:
            matches = self._record.disk.glob(pattern, cwd, dots="dotglob" in options, deep=deep) or [word]
        except PastLimit as error:
            self._record.unparsed(word, str(error))
            return [_WILDCARDS.sub(UNLISTED, word if "/" in word else f"./{word}")]
        self._record.globbed |= dict.fromkeys((joined(cwd, match) for match in matches), os.path.normpath(whole))
        return matches


def _split(pieces: list[_Piece]) -> list[list[_Piece]]:
    """The pieces of each word. One that is empty and has no quotes is dropped."""
    words: list[list[_Piece]] = [[]]
    for piece in pieces:
        if piece is _BREAK:
            words.append([])
        elif piece.text or piece.quoted:
            words[-1].append(piece)
    return [word for word in words if word]


def edited(value: str, operator: str, argument: str, source: str) -> str:
    """The value after the edit, or unknown."""
    if UNLISTED in value:
        return UNLISTED
    if not is_known(value) or FOUND in value or len(value) + len(argument) > _LONGEST_VALUE:
        return hide(source)
    if operator.startswith("/"):
        old, _, new = argument.partition("/")
        if re.search(r"[*?\[&]|^[#%]|^$", old) or "&" in new:
            return hide(source)
        return value.replace(old, new, 1 if operator == "/" else -1)
    matches = name_matcher(argument).match
    cuts = range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        if operator.startswith("#") and matches(value[:cut]):
            return value[cut:]
        if operator.startswith("%") and matches(value[cut:]):
            return value[:cut]
    return value

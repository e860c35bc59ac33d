"""Find the scripts that a hook's command line names."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import dropwhile

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_INTERPRETER = re.compile(rf"{'|'.join(_SHELLS)}|(?:python|ruby|perl|php|lua)[0-9.]*|node|deno|bun|tsx|pwsh|source|\.")
_ENDINGS = (".sh", ".bash", ".zsh", ".rb", ".py", ".js", ".mjs", ".cjs", ".ts", ".pl", ".php", ".lua", ".ps1", ".awk")
_OPERATORS = "();<>|&\n"
# A source file that is given to one of these is looked at, and not run.
_READERS = ("grep", "rg", "wc", "diff", "test", "[", "py_compile", "ruff", "black", "flake8", "mypy", "shellcheck")
_NESTING = 3


def shell_words(text: str) -> list[str]:
    """With each operator as a word of its own. A text whose quotes do not close is split at its spaces."""
    lexer = shlex.shlex(text, posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split = " \t\r", True
    try:
        return list(lexer)
    except ValueError:
        return text.split()


def first_command(argv: Sequence[str]) -> Sequence[str]:
    """What `sh -c` starts first, if that is sure to run. Any other command line is its own first command."""
    if len(argv) < 3 or os.path.basename(argv[0]) not in _SHELLS or not re.fullmatch(r"-\w*c", argv[1]):
        return argv
    words = list(dropwhile(re.compile(r"\w+=|exec$").match, shell_words(argv[2])))
    return words[: next((index for index, word in enumerate(words) if word[:1] in _OPERATORS), len(words))]


def script_of(words: Sequence[str]) -> str | None:
    """The file that a command hands to an interpreter, as in `bundle exec ruby check.rb`."""
    for index, word in enumerate(words[:-1]):
        if _is_interpreter(word) and not words[index + 1].startswith("-") and _may_be_a_file(words[index + 1]):
            return words[index + 1]
    return words[2] if list(words[:2]) == ["uv", "run"] and words[2:] and words[2].endswith(_ENDINGS) else None


def possible_scripts(words: Sequence[str], depth: int = 0) -> Iterator[tuple[str, bool]]:
    """Each word that may name a file, at any depth of quoting, and whether the file is code whatever it holds."""
    follows_an_interpreter = is_only_read = False
    for before, word in zip(["", *words], words, strict=False):
        if before == "-m":
            module = word.replace(".", "/")
            yield from ((file, True) for file in (f"{module}.py", f"{module}/__main__.py"))
        if follows_an_interpreter:
            yield f"{word}/__main__.py", True
        if not is_only_read:
            name = re.sub(r"^--?[\w-]+=|^-[a-z]", "", word)
            yield name, follows_an_interpreter or word.endswith(_ENDINGS)
        is_only_read = word[:1] not in _OPERATORS and (is_only_read or os.path.basename(word) in _READERS)
        may_be_an_options_value = before.startswith("-") and before != "-m"
        goes_on = word.startswith("-") or word == "<" or may_be_an_options_value
        follows_an_interpreter = _is_interpreter(word) or (follows_an_interpreter and goes_on)
        if depth < _NESTING and (inner := shell_words(word)) != [word]:
            yield from possible_scripts(inner, depth + 1)


def _is_interpreter(word: str) -> bool:
    return _INTERPRETER.fullmatch(os.path.basename(word)) is not None


def _may_be_a_file(word: str) -> bool:
    """`deno run` and `bun x` are subcommands."""
    return "/" in word or word.endswith(_ENDINGS)

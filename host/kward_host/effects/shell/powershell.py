"""The small part of PowerShell that is read: known programs with literal words, in lists and pipes."""

from __future__ import annotations

import re
import shlex

from kward_host.effects.programs.table import TABLE

_TOKEN = re.compile(
    r"""[ \t]*+ (?: (?P<operator> && | \|\| | [;|] | \r?\n )
    | (?P<redirection> 2>&1 | [12]?>>? )
    | (?: '(?P<single> [^'\u2018-\u201e]*+ )' | "(?P<double> [^"$`\u2018-\u201e]*+ )"
        | (?P<bare> [\w./\\:~=+-]++ ) ) (?![^\s;|&]) )""",
    re.VERBOSE | re.ASCII,
)
_HARMLESS = re.compile(r"get-(?:childitem|location|date)|write-(?:output|host)|(?:select|measure)-object|dir")
# To PowerShell these are cmdlets, with other options than the programs of the same name.
_ALIASES = re.compile(r"rm|rmdir|del|rd|cp|copy|mv|move|tee|sort|diff|type|set|sc|start|kill|curl|wget|cmd|pushd|popd")
_TAKE_ONE_PATH = {"cd": "cd", "set-location": "cd", "cat": "cat", "get-content": "cat"}
_PLAIN_PATH = re.compile(r"(?!-)[^:*?\[]+")


def as_bash(text: str) -> str | None:
    """Text that means the same to bash, or None if some of it is beyond that part."""
    text, at = text.strip() + ";", 0
    written: list[str] = []
    words: list[str] = []
    redirections: list[str] = []
    while at < len(text):
        token = _TOKEN.match(text, at)
        if token is None:
            return None
        at, kind = token.end(), token.lastgroup or ""
        if kind == "redirection":
            redirections.append(token[kind])
        elif kind != "operator":
            is_target = bool(redirections) and redirections[-1].endswith(">")
            (redirections if is_target else words).append(token[kind].replace("\\", "/"))
        elif words or redirections:
            command = _command(words)
            if command is None:
                return None
            targets = [each if re.fullmatch(r"2>&1|[12]?>>?", each) else _quoted(each) for each in redirections]
            written += [*map(_quoted, command), *targets, token[kind].strip() or ";"]
            words, redirections = [], []
    return " ".join(written)


def _command(words: list[str]) -> list[str] | None:
    program, args = words[0].lower().removesuffix(".exe") if words else "", words[1:]
    if program in _TAKE_ONE_PATH:
        return [_TAKE_ONE_PATH[program], *args] if len(args) == 1 and _PLAIN_PATH.fullmatch(args[0]) else None
    if _HARMLESS.fullmatch(program):
        return words
    return [program, *args] if program in TABLE and not _ALIASES.fullmatch(program) else None


def _quoted(word: str) -> str:
    """PowerShell expands a leading `~` inside quotes too."""
    return word[:2] + shlex.quote(word[2:]) if word.startswith("~/") else word if word == "~" else shlex.quote(word)

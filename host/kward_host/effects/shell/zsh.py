"""Where zsh reads a form differently from bash. The rest of `shell` asks here when a text is zsh's."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from kward_host.effects.escapes import decode_escapes
from kward_host.effects.record import Record, folder_after
from kward_host.effects.shell.state import State, Value
from kward_host.effects.unknown import hide, is_known

# `$=x:h` reaches the parser as `${x%<MODIFIERS>=h}`.
MODIFIERS = "\U0010ff89"
_EDITS: dict[str, Callable[[str, str], str]] = {
    "h": lambda text, _cwd: os.path.dirname(text.rstrip("/") or text) or ".",
    "t": lambda text, _cwd: os.path.basename(text.rstrip("/")),
    "r": lambda text, _cwd: re.sub(r"\.[^./]*\Z", "", text),
    "e": lambda text, _cwd: os.path.splitext("x" + os.path.basename(text))[1][1:],
    "l": lambda text, _cwd: text.lower(),
    "u": lambda text, _cwd: text.upper(),
    "a": lambda text, cwd: folder_after(cwd, text),
}
# Each stands before a command, with so many words.
_PREFIXES = {"noglob": 1, "nocorrect": 1, "-": 1, "coproc": 1, "repeat": 2}
_NOT_FOLLOWED = re.compile(r"alias|emulate|foreach|sched|sysopen|zargs|zcp|zln|zmv|zpty|zf_\w+")
_HARMLESS_OPTION = re.compile(r"(?:no)?(?:nomatch|nullglob|errexit|pipefail|unset|clobber|xtrace|verbose)")
_SETS_OPTION = re.compile(r"[-+]\w*o")


@dataclass
class Forms:
    """What respelling has met in one text."""

    differ: bool = False
    are_read: bool = True


def modified(value: Value, letters: str, source: str, state: State, record: Record) -> Value:
    """A parameter's value after modifiers such as `:h`."""
    if not letters:
        return value
    if not all(map(is_known, value)):
        return (hide(source),)
    if not set(letters) <= _EDITS.keys():
        not_read(source, record)
        return (hide(source),)
    for letter in letters:
        value = tuple(_EDITS[letter](item, state.cwd) for item in value)
    return value


def element(value: Value, index: int, source: str, record: Record) -> Value:
    """zsh counts from 1. In a plain variable it picks a character, and we cannot tell that from an array of one."""
    if len(value) == 1 and is_known(value[0]):
        not_read(source, record)
    return value[index - 1 : index] if len(value) > 1 and all(map(is_known, value)) else (hide(source),)


def as_bash_command(words: list[str], state: State, record: Record) -> list[str]:
    """The words of the command that does the same in bash."""
    given, at = words, 0
    while at < len(words) and len(words) - at > _PREFIXES.get(words[at], len(words)):
        at += _PREFIXES[words[at]]
    name, *args = words = words[at:]
    if name == "chdir":
        name, *args = words = ["cd", *args]
    if name in ("cd", "pushd") and len(args) == 2 and not args[0].startswith("-"):
        words = [name, state.cwd.replace(args[0], args[1], 1) if all(map(is_known, args)) else hide("$PWD")]
    elif name == "print":
        words = ["echo", *(arg for arg in args if not arg.startswith("-"))]
    elif _NOT_FOLLOWED.fullmatch(name) or _changes_the_syntax(name, args):
        not_read(name, record)
    record.shells_differ |= words != given
    return words


def printed(words: list[str], output: str) -> str:
    """Its `echo` decodes escapes unless it is told not to."""
    return decode_escapes(output) if words[0] == "echo" and words[1:2] not in (["-E"], ["-e"]) else output


def not_read(form: str, record: Record) -> None:
    record.lose_sight(form, "zsh reads it in a way of its own")


def _changes_the_syntax(name: str, args: list[str]) -> bool:
    if name in ("setopt", "unsetopt"):
        options = args
    elif name == "set" and "-A" not in args:
        options = [after for before, after in pairwise(args) if _SETS_OPTION.fullmatch(before)]
    else:
        return name == "set" or (name == "hash" and "-d" in args)
    return not all(_HARMLESS_OPTION.fullmatch(option.lower().replace("_", "")) for option in options)

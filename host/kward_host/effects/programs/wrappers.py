"""Wrappers that the table lacks: those that the user declares, and any other program that may be one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from kward_host.effects.programs.row import Row
from kward_host.effects.programs.table import NO_ROW, TABLE

# Programs whose names are more often another program's subcommand or value.
_PLAIN_WORDS = """
    . : [ { ! alias at batch break builtin clear column command continue cut date declare del diff dir do done else env
    exec exit expand export false file fmt fold go head help history host http https id if info install jobs join just
    let link local locate man micro more most open patch pr py read rename repo return script set shift sort source
    split stat sum tail test then time tree true type unset until view wait watch while yes
"""
_NOT_A_PROGRAM = frozenset(_PLAIN_WORDS.split())
# After these, a program's name is that of a package or a topic.
_ABOUT_PROGRAMS = frozenset(
    {"install", "reinstall", "uninstall", "add", "remove", "purge", "upgrade", "search", "info", "show", "help", "-S"}
)
_BEFORE_SHELL_TEXT = frozenset({"-c", "--command", "--cmd", "--exec", "--run", "exec", "run"})


@lru_cache(maxsize=16)
def table_with(wrappers: tuple[str, ...]) -> Mapping[str, Row]:
    """Each wrapper is written as in a manual, up to its command: `vault run -q -e|--env=NAME FILE`."""
    table = dict(TABLE) if wrappers else TABLE
    for wrapper in wrappers:
        program, *words = wrapper.split()
        name, usage = program.rpartition("/")[2], []
        for word in words:
            if word.startswith("-"):
                usage.append(word.partition("=")[0] if "=" in word else f"[{word}]")
            elif word.isupper():
                usage.append("text")
            else:
                table[name] = replace(table.get(name, NO_ROW), has_subcommands=True)
                name += f" {word}"
        known = table.get(name, NO_ROW)
        if known.usage == NO_ROW.usage:  # A declaration must not hide what a known program does.
            table[name] = Row(" ".join([*usage, "command"]), has_subcommands=known.has_subcommands)
    return table


def possible_commands(args: list[str], has_row: Callable[[str], bool]) -> Iterator[list[str] | str]:
    """What a program with no row may run: its words from a known program on, or one word that is shell text."""
    before = ""
    for at, word in enumerate(args):
        if word in _ABOUT_PROGRAMS:
            return
        first, space, _ = word.partition(" ")
        folder, _, name = first.rpartition("/")
        if name not in _NOT_A_PROGRAM and (not folder or folder.endswith("bin")) and has_row(first):
            if space:
                if before in _BEFORE_SHELL_TEXT or before == "--" or len(args) == 1:
                    yield word
            elif at == 0 or before == "--" or at + 1 < len(args):
                yield args[at:]
                if before == "--" or not before.startswith("-"):  # Or else it may only be an option's value.
                    return
        before = word

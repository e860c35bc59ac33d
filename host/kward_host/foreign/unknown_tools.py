"""What a tool that nobody has described may do, going by its name and the names of its arguments."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator

from kward_host.base.values import to_list, to_text
from kward_host.foreign.tools import Fields, ToolCall, file_url_path, project_path, texts_of, with_home
from kward_host.pipeline.tools.tool_map import Counterpart, may_run_commands, names_a_path, words_in

# Each is the last word of an argument's name.
_COMMANDS = {"command", "commands", "cmd", "cmdline", "argv"}
_COMMANDS_OF_A_SHELL = {*_COMMANDS, "line", "script", "code", "input", "text"}
_FOLDERS = {"cwd", "workdir", "dir", "directory"}
_CONTENTS = {"content", "contents", "text", "data", "body"}
_ENDS_OF_A_MOVE = {"source", "src", "destination", "dest", "target"}
# Each is a word in a tool's name.
_DELETES = {"delete", "remove", "rm", "unlink", "trash"}
_WRITES = {"write", "edit", "create", "save", "append", "insert", "replace", "update", "patch"}
_MOVES = {"move", "rename", "copy"}
_READS = {"read", "get", "view", "show", "cat", "open", "list", "ls", "search", "grep", "find", "glob", "stat"}


def guesses(tool: str, given: Fields, cwd: str, root: str) -> list[ToolCall]:
    """The calls of Kward's tools that this one plainly resembles."""
    commands = list(_commands(tool, given, cwd))
    names = [name for name in given if names_a_path(name) and not (commands and _ends_in(name, _FOLDERS))]
    if not _MOVES.isdisjoint(words_in(tool)):
        names += _named(given, _ENDS_OF_A_MOVE)
    files = [
        ToolCall(ours, arguments, cwd, _way_back(tool, ours, "path", name, given), facts=facts, is_guess=True)
        for name in names
        for written in texts_of(given, [name])
        for ours, arguments, facts in _uses(tool, given, project_path(with_home(file_url_path(written)), cwd, root))
    ]
    return [*commands, *files]


def _commands(tool: str, given: Fields, cwd: str) -> Iterator[ToolCall]:
    folder = os.path.normpath(os.path.join(cwd, *map(with_home, texts_of(given, _named(given, _FOLDERS))[:1])))
    more_words = [to_text(word) for word in to_list(given.get("args"))]
    for name in _named(given, _COMMANDS_OF_A_SHELL if may_run_commands(tool, ()) else _COMMANDS):
        texts, is_plural = texts_of(given, [name]), _ends_in(name, {"commands"})
        lines = texts if is_plural or isinstance(given[name], str) else [shlex.join(texts)]
        for line in filter(None, lines):
            way_back = None if more_words else _way_back(tool, "run_shell_command", "command", name, given)
            arguments = {"command": f"{line} {shlex.join(more_words)}" if more_words else line}
            yield ToolCall("run_shell_command", arguments, folder, way_back, is_guess=True)


def _uses(tool: str, given: Fields, path: str) -> Iterator[tuple[str, Fields, Fields]]:
    """Kward's tool, its arguments and the call's facts. A name that does not tell may mean a read or a write."""
    words = set(words_in(tool))
    if words & _DELETES:
        yield "edit_file", {"path": path, "edits": []}, {"deletes": True}
        return
    if not words & _WRITES:
        yield "read_file", {"path": path}, {}
    if words & _WRITES or not words & _READS:
        yield "write_file", {"path": path, "content": "\n".join(texts_of(given, _named(given, _CONTENTS)))}, {}


def _way_back(tool: str, ours: str, key: str, name: str, given: Fields) -> Counterpart | None:
    """A hook's rewrite can be handed on only for an argument that is one text."""
    return Counterpart(tool, ours, {key: name}) if isinstance(given[name], str) else None


def _named(given: Fields, last_words: set[str]) -> list[str]:
    return [name for name in given if _ends_in(name, last_words)]


def _ends_in(name: str, last_words: set[str]) -> bool:
    return not last_words.isdisjoint(words_in(name)[-1:])

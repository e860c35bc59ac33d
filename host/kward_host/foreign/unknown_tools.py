"""A tool that nobody has described, as the calls of Kward's tools that it plainly resembles."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator

from kward_host.base.values import to_list, to_text
from kward_host.foreign.tools import Fields, ToolCall, file_url_path, project_path, texts_of, with_home
from kward_host.pipeline.tools.tool_map import Counterpart, may_run_commands, words_in

# Each is the last word of an argument's name.
_COMMANDS = {"command", "commands", "cmd", "cmdline", "argv"}
_COMMANDS_OF_A_SHELL = {*_COMMANDS, "line", "script", "code", "input", "text"}
_FOLDERS = {"cwd", "workdir", "dir", "directory"}
_CONTENTS = {"content", "contents", "text"}


def guessed_commands(tool: str, given: Fields, cwd: str) -> Iterator[ToolCall]:
    folder = os.path.normpath(os.path.join(cwd, *map(with_home, texts_of(given, _named(given, _FOLDERS))[:1])))
    more_words = shlex.join(map(to_text, to_list(given.get("args"))))
    for name in _named(given, _COMMANDS_OF_A_SHELL if may_run_commands(tool, ()) else _COMMANDS):
        texts, is_one_text = texts_of(given, [name]), isinstance(given[name], str)
        can_be_rewritten = is_one_text and not more_words
        counterpart = Counterpart(tool, "run_shell_command", {"command": name}) if can_be_rewritten else None
        for line in filter(None, texts if is_one_text or name.lower().endswith("commands") else [shlex.join(texts)]):
            arguments = {"command": f"{line} {more_words}" if more_words else line}
            yield ToolCall("run_shell_command", arguments, folder, counterpart, is_guess=True)


def guessed_file_calls(tool: str, given: Fields, cwd: str, root: str) -> Iterator[ToolCall]:
    """For one of the agent's own tools, which work on this machine."""
    from kward_host.effects.tools import guessed_uses  # The safe answer must not need the shell's parser.

    contents = texts_of(given, _named(given, _CONTENTS))
    for kind, written, glob in guessed_uses(tool, given, cwd, is_local=True):
        path = project_path(with_home(file_url_path(written)), cwd, root)
        if kind == "delete":
            yield ToolCall("edit_file", {"path": path, "edits": []}, cwd, facts={"deletes": True}, is_guess=True)
        elif kind == "write" or contents:
            yield ToolCall("write_file", {"path": path, "content": "\n".join(contents)}, cwd, is_guess=True)
        if kind == "read":
            facts = {"searches": [{"path": os.path.join(root, path), "glob": glob}]} if glob else {}
            yield ToolCall("read_file", {"path": path}, cwd, facts=facts, is_guess=True)


def _named(given: Fields, last_words: set[str]) -> list[str]:
    return [name for name in given if not last_words.isdisjoint(words_in(name)[-1:])]

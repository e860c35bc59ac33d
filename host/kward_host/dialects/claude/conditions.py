"""A hook's `if`: one of Claude Code's permission rules, such as `Bash(git push *)` or `Edit(*.ts)`.

Like Claude Code, it lets the hook run wherever it cannot tell.
"""

from __future__ import annotations

import os
import re
import shlex
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import dropwhile, groupby

from kward_host.base.values import to_text
from kward_host.dialects.claude.tools import CLAUDE_TOOLS
from kward_host.effects import Command, Surroundings, of_shell
from kward_host.effects.globs import path_globs
from kward_host.pipeline.event import Event

_RULE = re.compile(r"([\w.-]+)(?:\((.*)\))?", re.DOTALL)
_COMMAND_TOOLS = ("Bash", "Monitor")
_PATH_TOOLS = ("Read", "Write", "Edit", "MultiEdit", "NotebookEdit")
_SEPARATORS = "();<>|&`\n"
_ASSIGNMENT = re.compile(r"\w+=")
_LONGEST_COMMAND = 65_536


class Condition:
    """One rule. Raises ValueError if the text is not exactly one rule."""

    def __init__(self, source: object) -> None:
        rule = _RULE.fullmatch(source.strip()) if isinstance(source, str) else None
        if rule is None or re.search(r"\)\s*(\|\|?|&&|,)\s*\w+\(", rule[0]):
            raise ValueError('its "if" must be one permission rule, as in "Bash(git push *)". Use a hook for each.')
        self.source = rule[0]
        self.tool = rule[1]
        self._pattern = "" if rule[2] in (None, "*") else rule[2].strip()
        if self._pattern and self.tool in _PATH_TOOLS:
            path_globs(_as_globs(self._pattern), "/", "/")

    @property
    def doubt(self) -> str | None:
        """Why the hook may run for other calls than its author meant."""
        meant = CLAUDE_TOOLS.meant(self.tool)
        if meant:
            return f'its "if" names the tool {self.tool}, and tool names must be exact. Did you mean {meant}?'
        if self._pattern and self.tool not in (*_COMMAND_TOOLS, *_PATH_TOOLS):
            return f'the pattern in its "if" is not read for {self.tool}, so it runs for every call of that tool.'
        return None

    def holds(self, event: Event, project: str) -> bool:
        """For an event about a tool. Paths in the rule start from `project`."""
        if self.tool not in CLAUDE_TOOLS.spellings(event):
            return False
        arguments = event["arguments"] if isinstance(event["arguments"], dict) else {}
        command, path = arguments.get("command"), arguments.get("path")
        root = to_text(event.workspace.get("root")) or "/"
        if self._pattern and self.tool in _COMMAND_TOOLS and isinstance(command, str):
            return _command_fits(self._pattern, command, root)
        if self._pattern and self.tool in _PATH_TOOLS and isinstance(path, str):
            return _path_fits(self._pattern, os.path.join(root, os.path.expanduser(path)), project)
        return True


def _command_fits(pattern: str, text: str, root: str) -> bool:
    """Whether some command in the text fits, as it is written or as it will run."""
    if len(text) > _LONGEST_COMMAND:
        return True
    wildcards = _as_wildcards(pattern)
    try:
        written = _commands_as_written(text)
    except ValueError:
        return True
    if any(fnmatchcase(command, wildcard) for command in written for wildcard in wildcards):
        return True
    effects = of_shell(text, root, Surroundings(root, {}))
    return bool(effects.unparsed) or any(_may_fit(command, wildcards) for command in effects.commands)


def _as_wildcards(pattern: str) -> list[str]:
    """Only `*` is special. A final ` *` or `:*` also matches when no more words follow."""
    pattern = re.sub(r":\*$", " *", pattern)
    with suppress(ValueError):
        pattern = " ".join(shlex.split(pattern))
    wildcard = re.sub(r"[?\[]", r"[\g<0>]", pattern)
    return [wildcard, wildcard.removesuffix(" *")]


def _commands_as_written(text: str) -> list[str]:
    """Unquoted, with nothing expanded, and without the assignments in front. Raises ValueError."""
    words = shlex.shlex(text, posix=True, punctuation_chars=_SEPARATORS)
    words.whitespace, words.whitespace_split, words.commenters = " \t\r", True, ""
    runs = groupby(words, key=lambda word: bool(word) and not word.strip(_SEPARATORS))
    return [" ".join(dropwhile(_ASSIGNMENT.match, run)) for is_separator, run in runs if not is_separator]


def _may_fit(command: Command, wildcards: list[str]) -> bool:
    """A command is known by its program's base name. With an unknown argument, only the words before it can tell."""
    if not command.certain:
        return True
    known = [command.program]
    for word in command.args:
        if not command.is_known(word):
            break
        known.append(word)
    line, is_whole = " ".join(known), len(known) > len(command.args)
    for wildcard in wildcards:
        program, space, rest = wildcard.partition(" ")
        wildcard = (os.path.basename(program) if "*" not in program else program) + space + rest
        start = re.split(r"[*\[]", wildcard)[0]
        if fnmatchcase(line, wildcard):
            return True
        if not is_whole and (start.startswith(f"{line} ") or ("*" in wildcard and line.startswith(start))):
            return True
    return False


def _path_fits(pattern: str, path: str, project: str) -> bool:
    """As in Claude Code, case makes no difference."""
    globs = path_globs(_as_globs(pattern), project.lower(), os.path.expanduser("~").lower())
    spellings = [os.path.normpath(path)] if "\0" in path else [os.path.normpath(path), os.path.realpath(path)]
    return any(globs.match(spelling.lower()) for spelling in spellings)


def _as_globs(pattern: str) -> tuple[str, ...]:
    """A pattern is like a line of .gitignore, except that `//` starts at the root and `~/` at home."""
    glob = pattern.lower().rstrip("/")
    if glob.startswith("/"):
        glob = glob[1:]
    elif "/" not in glob:
        glob = f"**/{glob}"
    return glob, f"{glob}/**"

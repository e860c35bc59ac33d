"""One `git` command, split at its subcommand, with the variables and settings that it runs under."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import cached_property

from kward_host import Command
from kward_host.rules._git.process import Place, Unknown

_TAKE_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")
# The keys that decide what a command does to branches and files. Others, such as a token in a header, are left out.
RELEVANT_KEY = re.compile(
    r"alias\..*|include(if\..*)?\.path|push\.default|remote\.(pushdefault|.*\.(push|mirror))"
    r"|branch\..*\.(merge|remote|pushremote)|clean\.requireforce|help\.autocorrect|safe\..*",
    re.IGNORECASE,
)
_RELEVANT_VARIABLE = re.compile(r"HOME|XDG_CONFIG_HOME|GIT_(CONFIG_\w+|DIR|COMMON_DIR|CEILING_\w+|DISCOVERY_\w+)")
MAYBE_UNKNOWN = re.compile(r"[$`(]")

Variables = Mapping[str, str | None]  # None for a value that is unknown.


class Line:
    """`outer` is the command whose alias runs this one."""

    def __init__(self, command: Command, environment: Mapping[str, str], outer: Line | None = None) -> None:
        self.command = command
        self.outer = outer
        self.certain: bool = command.certain and (outer is None or outer.certain)
        self._environment = environment
        self._options: list[tuple[str, str]] = []
        words, at = command.args, 0
        while at < len(words) and words[at].startswith("-"):
            name, equals, value = words[at].partition("=")
            if name in _TAKE_A_VALUE and not equals:
                at += 1
                value = "".join(words[at : at + 1])
            self._options.append((name, value))
            at += 1
        self.subcommand = "".join(words[at : at + 1])
        self.words = words[at + 1 :]

    def is_known(self, word: str) -> bool:
        return self.command.is_known(word)

    @property
    def is_plain(self) -> bool:
        """Whether no option before the subcommand changes how Git sees the work tree."""
        is_plain = all(name in ("-C", "-P", "--no-pager") for name, _ in self._options)
        return is_plain and (self.outer is None or self.outer.is_plain)

    @cached_property
    def variables(self) -> Variables:
        variables: dict[str, str | None] = {**(self.outer.variables if self.outer else self._environment)}
        variables |= self.command.variables
        for name, value in self._options:
            if name == "--git-dir":
                variables["GIT_DIR"] = os.path.join(self.command.directory, value) if self._is_plain(value) else None
            elif name == "--bare":
                variables.setdefault("GIT_DIR", self.command.directory)
        return variables

    @cached_property
    def is_located(self) -> bool:
        """Whether it is known which repository it works on."""
        is_here = not self.command.is_remote and self.command.is_known(self.command.directory)
        return is_here and self.variables.get("GIT_DIR", "") is not None

    @cached_property
    def place(self) -> Place:
        """Raises Unknown."""
        if not self.is_located:
            raise Unknown("its repository is unknown")
        variables = []
        for name, value in self.variables.items():
            if _RELEVANT_VARIABLE.fullmatch(name):
                if value is not None:
                    variables.append((name, value))
                elif not self._is_irrelevant_value(name):
                    raise Unknown(f"${name} is unknown")
                else:
                    variables.append((name, ""))
        directory = self.command.directory
        if not os.path.isdir(directory):  # The call may make it. The user's own config holds there too.
            directory = self.command.repository or "/"
        return Place(directory, tuple(self._settings()), tuple(variables))

    def _settings(self) -> list[str]:
        settings = self.outer._settings() if self.outer else []
        for name, given in self._options:
            if name not in ("-c", "--config-env"):
                continue
            key, _, variable = given.partition("=")
            if MAYBE_UNKNOWN.search(key):
                raise Unknown("one of its settings is unknown")
            if RELEVANT_KEY.fullmatch(key):
                value = self.variables.get(variable)
                if not self.is_known(given) or (name != "-c" and value is None):
                    raise Unknown("one of its settings is unknown")
                settings.append(given if name == "-c" else f"{key}={value}")
        return settings

    def _is_irrelevant_value(self, name: str) -> bool:
        key = self.variables.get(name.replace("_VALUE_", "_KEY_"))
        return key is not None and not RELEVANT_KEY.fullmatch(key)

    def _is_plain(self, value: str) -> bool:
        return self.is_known(value) and self.is_known(f"--git-dir={value}")

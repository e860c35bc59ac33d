"""A project's command hooks run only while the scripts that their file names are as they were trusted.

The digests have a file of their own, since Kward's trust file has no place for them.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from kward_host.base.config import Document
from kward_host.base.errors import Denial, Diagnostic, Failure, HostError
from kward_host.base.files import Version, locked, read_object, version_of, write_json
from kward_host.base.home import Home
from kward_host.base.values import to_list, to_text
from kward_host.dialects.protocol import Reading
from kward_host.dialects.trust import trust_command
from kward_host.handlers.command import CommandHook
from kward_host.handlers.runners import Decider, HandlerRunner
from kward_host.handlers.script_words import possible_scripts
from kward_host.pipeline.decision import Decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.scope import Scope

_FORMAT = 1
# As in `$CLAUDE_PROJECT_DIR/x` and `$(git rev-parse --show-toplevel)/x`.
_COMPUTED_FOLDER = re.compile(r"^(?:\$\{[^}]*\}|\$\w+|\$\([^)]*\))/")


class NamedScripts:
    """The files of a project that one of its hook files may run."""

    def __init__(self, home: Home, document: Document, root: Path) -> None:
        self._home = home
        self._file = document.name
        self._commands = list(_commands_in(document.values.get("hooks", document.values)))
        words = [found for command in self._commands for found in possible_scripts(command)]
        names = [(os.path.expanduser(_COMPUTED_FOLDER.sub("", word)), is_code) for word, is_code in words]
        entered = [name for (before, _), (name, _) in zip(words, names[1:], strict=False) if before == "cd"]
        self._candidates = {
            (path, is_code)
            for folder in ("", *entered)
            for name, is_code in names
            if "\0" not in (path := os.path.normpath(os.path.join(root, folder, name))) and path.startswith(f"{root}/")
        }
        self._adopted: Mapping[str, str] = {}

    def trust(self) -> list[str]:
        """Trust them as they are now, and return them. Raises HostError."""
        digests = self._digests()
        self._store(digests)
        return list(digests)

    def adopt(self) -> None:
        """For a file that Kward or an earlier release has trusted: each script is trusted as it is first seen."""
        record = self._record()
        if record.get("commands") != self._commands and self._candidates:
            known = record.get("scripts", {})
            self._adopted = {path: known.get(path, digest) for path, digest in self._digests().items()}
            with suppress(HostError):  # In a home that is read-only, memory has to do.
                self._store(self._adopted)

    def fault(self) -> str | None:
        """Which of them has changed, and the fix."""
        record, now = self._record(), self._digests()
        trusted = record["scripts"] if record.get("commands") == self._commands else self._adopted
        changed = sorted(path for path in {*now, *trusted} if now.get(path) != trusted.get(path))
        if not changed:
            return None
        state = "has changed" if changed[0] in now else "has gone"
        return f"{changed[0]} {state} since it was trusted. Review it, then run: {trust_command(Path(self._file))}"

    def _digests(self) -> dict[str, str]:
        found = ((path, _digest_if_code(path, is_code, version_of(path))) for path, is_code in sorted(self._candidates))
        return {path: digest for path, digest in found if digest}

    def _record(self) -> Mapping[str, Any]:
        return _records(self._home).get(self._file, {})

    def _store(self, digests: Mapping[str, str]) -> None:
        with locked(self._home.trusted_scripts):
            files = _records(self._home) | {self._file: {"commands": self._commands, "scripts": digests}}
            write_json(self._home.trusted_scripts, {"version": _FORMAT, "files": files})


def forget_scripts(home: Home, files: Sequence[Path]) -> None:
    if _records(home).keys() & map(str, files):
        with locked(home.trusted_scripts):
            kept = {file: record for file, record in _records(home).items() if Path(file) not in files}
            write_json(home.trusted_scripts, {"version": _FORMAT, "files": kept})


def with_trusted_scripts(hooks: Sequence[Hook], document: Document, root: Path, reading: Reading) -> list[Hook]:
    """The hooks of one trusted file, where each command is checked before it runs. A checkout needs no reload."""
    if reading.home is None:
        return list(hooks)
    scripts = NamedScripts(reading.home, document, root)
    scripts.adopt()
    if fault := scripts.fault():
        reading.report(Diagnostic(f"its commands do not run, because {fault}", document.name))
    failure = Failure if reading.settings.strict is False else Denial

    def checked(hook: Hook) -> Hook:
        if not (isinstance(hook.runner, HandlerRunner) and isinstance(hook.target, CommandHook)):
            return hook
        return replace(hook, runner=replace(hook.runner, decider=_Checked(hook.runner.decider, scripts, failure)))

    return [checked(hook) for hook in hooks]


@dataclass(frozen=True)
class _Checked:
    decider: Decider
    scripts: NamedScripts
    failure: type[Failure]

    @property
    def language(self) -> str:
        return self.decider.language

    async def decide(self, event: Event, scope: Scope) -> Decision:
        if fault := await scope.workers.in_thread(self.scripts.fault):
            raise self.failure(fault)
        return await self.decider.decide(event, scope)


def _commands_in(value: object) -> Iterator[list[str]]:
    """In every dialect, a command is a text under `command` with its `args`. Kward also takes a bare text."""
    if isinstance(value, str):
        yield [value]
    elif isinstance(value, list):
        yield from (command for item in value for command in _commands_in(item))
    elif isinstance(value, dict) and "command" in value:
        yield [to_text(word) for word in (value["command"], *to_list(value.get("args")))]
    elif isinstance(value, dict) and "type" not in value:
        yield from _commands_in(to_list(value["hooks"]) if "hooks" in value else list(value.values()))


def _records(home: Home) -> dict[str, Mapping[str, Any]]:
    """By hook file. If the file is damaged, the scripts are adopted again."""
    try:
        files = read_object(home.trusted_scripts).get("files", {})
        return {file: record for file, record in files.items() if isinstance(record["scripts"], dict)}
    except (HostError, AttributeError, LookupError, TypeError):
        return {}


@lru_cache(maxsize=1024)
def _digest_if_code(path: str, is_code: bool, _version: Version) -> str | None:
    """A log or a list that a command names may change. A file that is executable or has a `#!` line may not."""
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            if is_code or os.access(path, os.X_OK) or file.peek(2).startswith(b"#!"):
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
    return None

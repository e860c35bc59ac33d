"""What every format of hook files has in common. `dialects/known.py` lists the formats."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from kward_host.base.config import Document, Settings
from kward_host.base.errors import Diagnostic, Report
from kward_host.base.home import Home
from kward_host.base.tasks.concurrency import Workers
from kward_host.dialects.handler_factory import HandlerFactory
from kward_host.dialects.pinned import PinnedPlugin
from kward_host.pipeline.hook import Hook


@dataclass
class HookFile:
    """The hooks that were read from some files, and what was found on the way."""

    hooks: list[Hook] = field(default_factory=list)
    positions: Counter[str] = field(default_factory=Counter)  # How many entries each event has, disabled ones too.
    advice: list[Diagnostic] = field(default_factory=list)  # For `doctor` alone.
    left_out: set[str] = field(default_factory=set)  # Files that were not read, because the user has disabled them.
    plugins: list[PinnedPlugin] = field(default_factory=list)  # Loaded after the user's own. Never a workspace's.
    configs: list[Document] = field(default_factory=list)  # Their rules and permissions add to the user's.
    plugin_dirs: list[Path] = field(default_factory=list)  # Those of the reading that `plugins` accounts for.


@dataclass(frozen=True)
class Reading:
    """What a dialect is handed for one read of the user's hooks, or of one workspace's."""

    home: Home | None
    config: Document
    settings: Settings
    factory: HandlerFactory
    workers: Workers
    secrets: set[str]  # A dialect adds each value that the audit log must never hold.
    disabled: Collection[str]
    report: Report
    user_hooks: HookFile  # Those that have been read already. A workspace's default ids go on from theirs.
    hooks_above: bool = False  # Whether a workspace also gets the hook files above it in its repository.
    plugin_dirs: Sequence[Path] = ()  # The folders that the host was given.
    on_trial: Mapping[str, str | None] = field(default_factory=dict)  # By bundle, what runs in place of the active one.


class Dialect(Protocol):
    """One format of hook files. It has no state, and overrides only the members that apply to it."""

    languages: tuple[str, ...]
    """The `language` of its hooks."""

    kept_through_a_turn: bool = False
    """Whether an agent's turn keeps the user's hooks of this format that it began with, through any reload."""

    def user_files(self, home: Home | None, settings: Settings) -> list[Path]:
        """The files besides the config that decide the user's hooks. They are watched, and need not exist."""
        return []

    async def read_user_hooks(self, reading: Reading, into: HookFile) -> None:
        """Add the hooks that hold in every workspace. Raises HostError if a file cannot be used at all."""
        return

    def workspace_files(self, root: Path) -> list[Path]:
        """A project's hook files, in run order. They need not exist. Raises HostError if they cannot be listed."""
        return []

    def workspace_of(self, file: Path) -> Path | None:
        """The project in which `file` would be one of those, if there is one."""
        return None

    def check(self, document: Document) -> None:
        """Raises HostError if a project's file is too broken to be trusted."""
        return

    def read_workspace_file(self, document: Document, reading: Reading, into: HookFile) -> None:
        """Add the hooks of one trusted file. Raises HostError if it cannot be used at all."""
        return

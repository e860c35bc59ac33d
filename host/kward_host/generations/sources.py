"""Where a host's plugins and config come from, and how they are loaded."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from kward_host.base.config import Document
from kward_host.base.home import Home
from kward_host.plugins.files.discovery import LANGUAGES, entry_files
from kward_host.plugins.python.plugin import Plugin

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_ENTRY_POINTS = "kward_host.plugins"


@dataclass(frozen=True)
class LoadMode:
    """How the hosts of our own frontends differ from an embedder's. It is not part of the public API."""

    inspects: bool = False  # Start no plugin, and go on past load faults even under `strict`.
    entry_points: bool = True  # Whether installed packages' plugins are loaded.
    languages: Collection[str] = ()  # If it has any, plugin files of other languages are not loaded.
    without: Collection[Path] = ()  # Plugin files and folders that are not loaded, by their real paths.
    hooks_above: bool = False  # Whether a workspace also gets the hook files above it in its repository.
    rehearses: bool = False  # Write no audit log or recording, and give plugins a copy of their storage.
    shares_storage: bool = True  # False for plugins under test, which must not reach the user's storage server.
    has_callers_files: bool = True  # False for a server, whose callers work on other machines.
    expects_edits: bool = True  # Whether a watching host spends memory and wake-ups on quick reloads.
    on_trial: Mapping[str, str | None] = field(default_factory=dict, hash=False)  # Bundles' revisions to load instead.
    on_abandoned: Callable[[], None] | None = None  # Called when Python plugin code is left behind, still running.

    @property
    def has_usual_ids(self) -> bool:
        """Whether hooks get the default ids that the user sees elsewhere."""
        return not (self.languages or self.rehearses)

    def loads(self, plugin: Path) -> bool:
        if self.languages and LANGUAGES[plugin.suffix] not in self.languages:
            return False
        return not (self.without and {plugin.resolve(), plugin.parent.resolve()}.intersection(self.without))


EMBEDDED = LoadMode()
ATTENDED = LoadMode(hooks_above=True)  # A person works with it.
UNATTENDED = LoadMode(hooks_above=True, expects_edits=False)  # It runs behind another program.
REHEARSING = LoadMode(rehearses=True, hooks_above=True)
INSPECTING = LoadMode(inspects=True, hooks_above=True)


@runtime_checkable
class KeepsCopies(Protocol):
    """A built-in rule that stores files, if its host gives it a folder."""

    def keep_copies(self, folder: Path, rules: Any) -> None: ...


@dataclass(frozen=True)
class Sources:
    """What a host was given. It is the same for all of the host's generations."""

    home: Home | None
    plugin_dirs: Sequence[Path]
    plugins: Sequence[Plugin]
    config: Mapping[str, Any] | None
    mode: LoadMode
    choose_rules: Callable[[Document, Sequence[Document]], Mapping[str, Any]]
    make_rules: Callable[[Mapping[str, Any]], Sequence[Plugin]]
    workspace: Path | None = None  # The one that the host serves, if it was told.

    def rules(self, config: Document, added: Sequence[Document]) -> Sequence[Plugin]:
        """The built-in rules that the user's config and the bundles' turn on. Raises HostError."""
        keeps_copies = self.mode.has_callers_files and not (self.mode.rehearses or self.mode.inspects)
        chosen = self.choose_rules(config, added)
        rules = self.make_rules(chosen)
        for rule in rules:
            if isinstance(rule, KeepsCopies) and self.home and keeps_copies:
                rule.keep_copies(self.home.undo, chosen)
        return rules

    @property
    def folders(self) -> list[Path]:
        """In load order. A folder that is named twice counts once, as it was first spelt."""
        by_real_path: dict[Path, Path] = {}
        for folder in [*([self.home.plugins] if self.home else []), *self.plugin_dirs]:
            by_real_path.setdefault(folder.resolve(), folder)
        return list(by_real_path.values())

    def is_one_plugin(self, folder: Path) -> bool:
        """Whether the user named a plugin's own folder, and not a folder of plugins."""
        return not (self.home and folder == self.home.plugins) and bool(entry_files(folder))

    @property
    def config_file(self) -> Path | None:
        return self.home.config if self.home and self.config is None else None

    @cached_property
    def entry_points(self) -> list[EntryPoint]:
        """Found once: installed packages are not imported afresh by a reload."""
        if self.home is None or not self.mode.entry_points:
            return []
        from importlib.metadata import entry_points

        return sorted(entry_points(group=_ENTRY_POINTS), key=lambda entry: entry.name)

"""Where Claude Code keeps hooks: settings files and plugin folders."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kward_host.base.config import Document, Settings
from kward_host.base.errors import HostError
from kward_host.base.home import Home, named_in_config
from kward_host.base.values import to_list, to_text
from kward_host.dialects.claude.events import from_claude
from kward_host.foreign import claude_code
from kward_host.pipeline.event import Event

_PROJECT_SETTINGS = ("settings.json", "settings.local.json")


@dataclass(frozen=True)
class ClaudeSource:
    """One item of `kward_host.claude_code`. It looks at the disk once, and lives as long as its generation."""

    path: Path
    home: Home | None

    @cached_property
    def is_plugin(self) -> bool:
        return self.path.is_dir()

    @property
    def name(self) -> str:
        return self.path.name if self.is_plugin else self.path.stem

    @property
    def file(self) -> Path:
        """Where its hooks are, unless a plugin's manifest has more."""
        return self.path / "hooks" / "hooks.json" if self.is_plugin else self.path

    @property
    def manifest(self) -> Path:
        return self.path / ".claude-plugin" / "plugin.json"

    @cached_property
    def project(self) -> Path | None:
        """The project whose own settings these are."""
        folder = self.path.parent
        is_the_users = self.home is not None and self.home.folder == folder.parent
        return folder.parent.resolve() if folder.name == ".claude" and not (is_the_users or self.is_plugin) else None

    def deciding_files(self) -> list[Path]:
        """Each file whose content decides these hooks."""
        if not self.is_plugin:
            return [self.file]
        named: list[object] = []
        with suppress(HostError):
            named = to_list(_read_quietly(self.manifest).values.get("hooks"))
        more = [self.file_in_plugin(name) for name in named if isinstance(name, str)]
        return [self.file, self.manifest, *filter(None, more), claude_code.AGENT.user_settings()]

    def file_in_plugin(self, name: str) -> Path | None:
        """The file that the manifest means by `name`. None if that leads out of the plugin."""
        file = Path(os.path.normpath(self.path / name))
        return file if file.is_relative_to(self.path) and "\0" not in name else None

    @cached_property
    def is_claudes_own(self) -> bool:
        """Whether Claude Code finds it by itself, at least in some project."""
        if self.is_plugin:
            return self._is_enabled_plugin()
        in_its_folder = self.path.parent.name == ".claude" and self.path.name in _PROJECT_SETTINGS
        return in_its_folder or self._is(claude_code.AGENT.user_settings())

    def is_run_by_the_caller(self, event: Event) -> bool:
        """Whether the event comes from a Claude Code that runs these hooks itself."""
        if not from_claude(event):
            return False
        folder = _callers_config_folder(event)
        if self.is_plugin:
            return self.is_claudes_own and folder.resolve() == claude_code.config_folder().resolve()
        project = Path(to_text(event.workspace.get("root")), ".claude")
        callers_files = [folder / claude_code.USER_SETTINGS_NAME, *(project / name for name in _PROJECT_SETTINGS)]
        return any(map(self._is, callers_files))

    def _is(self, file: Path) -> bool:
        return os.path.realpath(file) == os.path.realpath(self.path)

    def _is_enabled_plugin(self) -> bool:
        name = self.path.name
        with suppress(HostError):
            name = to_text(_read_quietly(self.manifest).values.get("name", name))
        try:
            enabled = _read_quietly(claude_code.AGENT.user_settings()).section("enabledPlugins")
        except HostError:
            return False
        return any(is_on is True and key.partition("@")[0] == name for key, is_on in enabled.items())


def named_sources(home: Home | None, settings: Settings) -> list[ClaudeSource]:
    """In the config's order. One that is named twice counts once."""
    paths = dict.fromkeys(named_in_config(name, home) for name in settings.claude_code)
    return [ClaudeSource(path, home) for path in paths]


def _callers_config_folder(event: Event) -> Path:
    """The caller's CLAUDE_CONFIG_DIR may not be ours. Its transcript is `projects/NAME/ID.jsonl` in that folder."""
    projects = Path(to_text(event.session.get("path"))).parent.parent
    if projects.name == "projects" and os.path.isdir(projects.parent):
        return projects.parent
    return claude_code.config_folder()


def _read_quietly(path: Path) -> Document:
    return Document.read(path, lambda _: None)

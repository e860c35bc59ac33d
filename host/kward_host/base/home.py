"""Where Kward's files and ours are."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from kward_host.base.errors import UsageError
from kward_host.base.files import short_digest


@dataclass(frozen=True)
class Home:
    """The folder that holds `.kward`, and the config file, which KWARD_CONFIG_PATH may have moved."""

    folder: Path
    config: Path

    @classmethod
    def at(cls, folder: str | os.PathLike[str]) -> Home:
        root = absolute(folder)
        return cls(root, root / ".kward" / "config.json")

    @classmethod
    def of_user(cls) -> Home:
        moved = os.environ.get("KWARD_CONFIG_PATH")
        return cls(Path.home(), absolute(moved)) if moved else cls.at(Path.home())

    @property
    def plugins(self) -> Path:
        """Plugins never follow KWARD_CONFIG_PATH, or a project could add code to the host."""
        return self.folder / ".kward" / "plugins"

    @property
    def own(self) -> Path:
        """The folder of the files that Kward does not have."""
        return self.config.parent / "host"

    @property
    def logs(self) -> Path:
        return self.config.parent / "logs"

    @property
    def trust(self) -> Path:
        return self.config.parent / "trusted_workspace_hooks.json"

    @property
    def disabled(self) -> Path:
        return self.own / "disabled.json"

    @property
    def observed(self) -> Path:
        return self.own / "observed.json"

    @property
    def trusted_scripts(self) -> Path:
        return self.own / "trusted_scripts.json"

    @property
    def log_index(self) -> Path:
        return self.own / "log-index.sqlite"

    @property
    def recordings(self) -> Path:
        return self.own / "recordings"

    @property
    def undo(self) -> Path:
        return self.own / "undo"

    @property
    def history(self) -> Path:
        return self.own / "history"

    @property
    def state_folders(self) -> list[Path]:
        """Where hosts write as they run."""
        return [self.own, self.logs, self.config.parent / "plugin_state", self.config.parent / "transports"]

    def tabs(self, workspace: Path) -> Path:
        return self.config.parent / "tabs" / f"{short_digest(str(workspace))}.json"

    def sessions(self, workspace: Path) -> Path:
        return self.own / "sessions" / short_digest(str(workspace))

    def transport_state(self, transport_id: str) -> Path:
        return self.config.parent / "transports" / transport_id / "state.json"

    def plugin_state(self, plugin_id: str) -> Path:
        return self.config.parent / "plugin_state" / plugin_id / "state.json"


def absolute(path: str | os.PathLike[str]) -> Path:
    """The path from the root, with `~` expanded and links left as they are."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def named_in_config(path: str, home: Home | None) -> Path:
    """A setting's path is relative to the config's folder."""
    return absolute((home.config.parent if home else Path()) / os.path.expanduser(path))


def workspace_at(folder: str | os.PathLike[str]) -> Path:
    try:
        root = absolute(folder).resolve()
        if root.is_dir():
            return root
    except OSError:
        root = Path(folder)
    raise UsageError(f"The workspace {root} does not exist, or is not a folder.")

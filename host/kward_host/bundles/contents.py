"""What a bundle's folder gives a host, be it an installed copy or an author's checkout."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from kward_host.base.config import Document
from kward_host.base.errors import Diagnostic
from kward_host.base.files import read_bytes
from kward_host.base.home import Home
from kward_host.bundles.config import CONFIG, BundleConfig
from kward_host.bundles.paths import bundles_folder
from kward_host.bundles.stack import plugins_in
from kward_host.bundles.variables import filled
from kward_host.dialects.kairo.manifest import HOOKS, MANIFESTS, Bundle


class Contents:
    """A bundle's plugins, actions and config."""

    def __init__(self, home: Home, name: str, folder: Path, texts: Mapping[str, bytes], plugins: Sequence[str]) -> None:
        """Raises HostError."""
        self.name, self.folder = name, folder
        self.data = bundles_folder(home) / name / "data"
        self.plugins = plugins  # The files that load as Ruby and Python plugins.
        self.bundle = Bundle(texts, folder, name)
        self.config = BundleConfig(texts.get(CONFIG), folder)

    @property
    def notes(self) -> list[Diagnostic]:
        """What will not work, or is not used."""
        return [*self.bundle.notes, *self.config.notes]

    @property
    def config_hooks(self) -> Document:
        return self.config.hooks(self.name, partial(filled, root=self.folder, data=self.data))

    def fault(self) -> str | None:
        """How the files differ from what was installed. A checkout is meant to."""
        return None


def texts_in(folder: Path) -> dict[str, bytes]:
    """The files that say what the bundle does, besides its plugins."""
    found = {name: read_bytes(folder / name) for name in (HOOKS, *MANIFESTS, CONFIG)}
    return {name: data for name, data in found.items() if data is not None}


def plugins_beside(texts: Mapping[str, bytes], folder: Path) -> list[str]:
    """Raises HostError."""
    scripts = BundleConfig(texts.get(CONFIG), folder).scripts(partial(filled, root=folder, data=""))
    return plugins_in(folder, has_actions=HOOKS in texts, scripts=scripts)

"""Tell whether a folder that was given as `--plugins` is the checkout of a bundle."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from kward_host.base.errors import HostError
from kward_host.base.home import Home
from kward_host.bundles.contents import Contents, plugins_beside, texts_in
from kward_host.bundles.git import is_clone_of
from kward_host.bundles.store import Entry
from kward_host.dialects.kairo.manifest import MANIFESTS, Bundle


def checkout_at(given: Path, home: Home, name: str, entry: Entry) -> Contents | None:
    """`given` is its top or its `plugins` folder. Raises HostError if it is a checkout that cannot be used."""
    for folder in (given, given.parent) if given.name == "plugins" else (given,):
        if folder.is_dir() and _is_checkout(folder, name, entry):
            texts = texts_in(folder)
            return Contents(home, name, folder, texts, plugins_beside(texts, folder))
    return None


def _is_checkout(folder: Path, name: str, entry: Entry) -> bool:
    if os.path.realpath(entry.source) == os.path.realpath(folder) or is_clone_of(folder, entry.source):
        return True
    with suppress(HostError):  # A folder that has no bundle's name is not this bundle.
        manifests = {key: text for key, text in texts_in(folder).items() if key in MANIFESTS}
        return Bundle(manifests, folder, folder.name).name == name
    return False

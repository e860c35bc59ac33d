"""Where installed bundles are kept."""

from __future__ import annotations

from pathlib import Path

from kward_host.base.home import Home


def bundles_folder(home: Home) -> Path:
    """Holds a folder for each bundle, with its revisions and its data."""
    return home.own / "bundles"


def state_file(home: Home) -> Path:
    """Says which revision of each bundle is installed, reviewed and active."""
    return home.own / "bundles.json"

"""The user's own environment variables, while the test kit has given plugins a scratch home.

Ruby, its gems and the plugins' dependencies are found through the user's home, wherever the plugins' is.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Each of these would lead a plugin back into the user's folders.
PLACES = ("HOME", "KWARD_CONFIG_PATH", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")

_users_places: dict[str, str] = {}
_scratch_homes: list[Path] = []  # The last one is in force.


def user_environment() -> dict[str, str]:
    """`os.environ`, as it is outside any scratch home."""
    if not _scratch_homes:
        return dict(os.environ)
    return {name: value for name, value in os.environ.items() if name not in PLACES} | _users_places


def user_folder() -> Path:
    """The user's home folder, as it is outside any scratch home."""
    return Path(user_environment().get("HOME") or Path.home())


@contextmanager
def scratch_home(folder: Path) -> Iterator[None]:
    """Make `folder` the whole process's home. Blocks may overlap, and end in any order."""
    if not _scratch_homes:
        _users_places.clear()
        _users_places.update({name: os.environ[name] for name in PLACES if name in os.environ})
    _scratch_homes.append(folder)
    _apply()
    try:
        yield
    finally:
        del _scratch_homes[max(index for index, each in enumerate(_scratch_homes) if each == folder)]
        _apply()


def _apply() -> None:
    places = {"HOME": str(_scratch_homes[-1])} if _scratch_homes else _users_places
    os.environ.update(places)
    for name in PLACES:
        if name not in places:
            os.environ.pop(name, None)

"""The folder where each warm host has its socket, lock and log, and their names. See `link` on imports.

A host's name is the key of its workspace and config. Further hosts for the same key are `KEY-1`, `KEY-2` and so on.
"""

import posix
import sys
from _blake2 import blake2s

NEVER_CALLED = 0  # A socket's time of modification is that of its host's last call, and this until the first.
SYSTEM_TEXT = sys.getfilesystemencoding(), "surrogateescape"  # What `os.fsencode` and `os.fsdecode` use.


def config_path() -> str:
    if not posix.environ.get(b"KWARD_CONFIG_PATH"):
        return f"{_home()}/.kward/config.json"
    import os

    return os.path.abspath(os.path.expanduser(os.environ["KWARD_CONFIG_PATH"]))


def run_folder() -> str:
    return f"{_home()}/.kward/host/run"


def _home() -> str:
    if b"HOME" in posix.environ:
        return posix.environ[b"HOME"].decode(*SYSTEM_TEXT).rstrip("/")
    import os

    return os.path.expanduser("~")


def key_of(workspace: str, config: str) -> str:
    """The machine counts too, since machines can share a home folder and cannot share a socket."""
    return blake2s(f"{posix.uname().nodename}\0{config}\0{workspace}".encode(*SYSTEM_TEXT), digest_size=12).hexdigest()


def host_name(key: str, number: int) -> str:
    return f"{key}-{number}" if number else key


def key_in(name: str) -> str:
    return name.partition("-")[0]


def names_with_a_socket(folder: str, key: str) -> list[str]:
    names = [file.removesuffix(".sock") for file in posix.listdir(folder) if file.endswith(".sock")]
    return sorted(name for name in names if key_in(name) == key)


def enter_run_folder() -> None:
    """Sockets are named from inside it, because a socket's whole path may have only 104 bytes."""
    try:
        posix.chdir(run_folder())
    except FileNotFoundError:
        import os

        for folder in (f"{_home()}/.kward", f"{_home()}/.kward/host", run_folder()):
            os.makedirs(folder, 0o700, exist_ok=True)
        posix.chdir(run_folder())
    status = posix.stat(".")
    if status.st_uid != posix.getuid():
        raise PermissionError(0, "it belongs to another user", run_folder())
    if status.st_mode & 0o077:
        posix.chmod(".", 0o700)

"""The folder where each warm host has its socket, lock and log, and their names. See `link` on imports.

A host has `NAME.sock` while it takes calls, holds `NAME.PID.lock` while it lives, and writes to `NAME.log`.
It leaves `NAME.guards` while a guard checks tools' results, for whoever must answer when it cannot.
"""

import posix
import sys
from _blake2 import blake2s

from kward_host.foreign.listed import LAUNCHER_FOLDER

NEVER_CALLED = 0  # A socket's time of modification is that of its host's last call, and this until the first.
SYSTEM_TEXT = sys.getfilesystemencoding(), "surrogateescape"  # What `os.fsencode` and `os.fsdecode` use.
# A shell's bookkeeping, and what agents set anew for an event or an entry. Command hooks get these, and hosts do not.
_FOR_ONE_CALL = (
    "_",
    "SHLVL",
    "OLDPWD",
    "CLAUDE_ENV_FILE",
    "CLAUDE_EFFORT",
    "COPILOT_HOOK_DIR",
    "CURSOR_TRANSCRIPT_PATH",
)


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


def host_environment(variables: dict[str, str]) -> dict[str, str]:
    """The variables of the host that serves a call with these. The user's entry and a project's share a host."""
    environment = {name: value for name, value in variables.items() if name not in _FOR_ONE_CALL}
    if "PATH" in environment:
        environment["PATH"] = environment["PATH"].replace(f":{variables.get('HOME')}/{LAUNCHER_FOLDER}", "")
    return environment


def host_name(environment: dict[str, str]) -> str:
    """Calls share a host if they come from one installation with one environment, which names workspace and config."""
    variables = sorted(f"{name}={value}" for name, value in environment.items())
    return this_machine() + _digest("\0".join([__file__, *variables]), 12)


def result_guards_mark(variables: dict[str, str]) -> str:
    """The path of `NAME.guards`, for a call with these variables."""
    return f"{run_folder()}/{host_name(host_environment(variables))}.guards"


def this_machine() -> str:
    """How its hosts' names begin. Machines can share a home folder, and cannot share a socket or a pid."""
    # A Mac takes its name from the network that it is on, and hardly ever shares its home.
    return _digest("" if sys.platform == "darwin" else posix.uname().nodename, 4) + "-"


def _digest(text: str, size: int) -> str:
    return blake2s(text.encode(*SYSTEM_TEXT), digest_size=size).hexdigest()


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

"""The `kward-host` program."""

import gc
import os
import sys

from kward_host import __version__


def main() -> None:
    if sys.argv[1:] == ["--version"]:  # Before the imports that every other command needs.
        print(f"kward-host {__version__}")
        return
    _protect_imports()
    if sys.argv[1:2] == ["hook"]:
        from kward_host.frontends.hook.client.command import answer_and_exit_if_plain

        answer_and_exit_if_plain(sys.argv[2:])
    gc.disable()  # Until the command is imported, which makes no garbage.
    from kward_host.base.tasks.own_loop import end_process
    from kward_host.frontends.cli.main import run

    end_process(run())


def warm_host() -> None:
    """What `kward-host hook` runs, in a new Python, when it needs a warm host."""
    _protect_imports()
    from kward_host.frontends.hook.warm_host.daemon import run_daemon

    name, listener, inode = sys.argv[1:4]
    run_daemon(name, int(listener), int(inode))


def _protect_imports() -> None:
    if os.environ.get("PYTHONPATH"):
        from kward_host.base.import_path import put_pythonpath_last

        put_pythonpath_last()


if __name__ == "__main__":
    main()

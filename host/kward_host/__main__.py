"""The `kward-host` program."""

import gc
import sys

from kward_host import __version__


def main() -> None:
    if sys.argv[1:] == ["--version"]:  # Before the imports that every other command needs.
        print(f"kward-host {__version__}")
        return
    if sys.argv[1:2] == ["hook"]:
        from kward_host.frontends.guard.hook_command import quick

        if quick(sys.argv[2:]):
            return
    gc.disable()  # Importing makes no garbage, and what it makes lives to the end.
    from kward_host.frontends.cli.main import run

    gc.freeze()
    gc.enable()
    sys.exit(run())


if __name__ == "__main__":
    main()

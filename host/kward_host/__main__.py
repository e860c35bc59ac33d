"""The `kward-host` program."""

import sys

from kward_host import __version__


def main() -> None:
    if sys.argv[1:] == ["--version"]:  # Before the imports that every other command needs.
        print(f"kward-host {__version__}")
        return
    from kward_host.frontends.cli.main import run

    sys.exit(run())


if __name__ == "__main__":
    main()

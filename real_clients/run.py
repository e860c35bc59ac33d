"""Check that a Ruby guard holds in each real coding agent. Needs no account and no API key.

./run python real_clients/run.py [--modules DIR] [--only CHECK]... [CLIENT...]
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import approving
import checks
import entries
import failures
import hook_files
import masking
import network
import places
import replaying
import rules
import sessions
import spellings
import switches
import tools
import undoing
from checks import Outcome
from clients import CLIENTS, Client
from scratch import PROGRAMS

Check = Callable[[Client, Path], Iterator[Outcome]]


def _check_hook_files(client: Client, modules: Path) -> Iterator[Outcome]:
    if client.name == "claude-code":
        yield from hook_files.check(modules)


CHECKS: dict[str, Check] = {
    "basics": checks.check,
    "tools": tools.check,
    "spellings": spellings.check,
    "places": places.check,
    "switches": switches.check,
    "rules": rules.check,
    "rewrites": masking.check_rewrites,
    "secrets": masking.check_secrets,
    "approving": approving.check,
    "replaying": replaying.check,
    "hook-files": _check_hook_files,
    "failures": failures.check,
    "undo": undoing.check,
    "sessions": sessions.check,
    "entries": entries.check,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="CLIENT", help=f"{', '.join(CLIENTS)}; all by default")
    parser.add_argument("--modules", type=Path, metavar="DIR", help="a node_modules that has the clients already")
    parser.add_argument("--only", action="append", choices=CHECKS, help="run just this check; may be repeated")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in CLIENTS]:
        parser.error(f"unknown client: {', '.join(unknown)}")
    if missing := [name for name in (*PROGRAMS, *([] if options.modules else ["npm"])) if not shutil.which(name)]:
        parser.error(f"not on PATH: {', '.join(missing)}")
    clients = [CLIENTS[name] for name in options.names or CLIENTS]
    modules = (options.modules or _install(clients)).resolve()
    if absent := [client.package for client in clients if not (modules / client.package).is_dir()]:
        parser.error(f"not in {modules}: {', '.join(absent)}")

    if options.isolated:
        network.raise_loopback()
        print("Network: loopback alone.")
    else:
        network.restart_isolated([__file__, *sys.argv[1:], "--isolated", "--modules", str(modules)])
        print("Network: NOT isolated, since `unshare -rn` does not work here. Only their settings hold the clients in.")

    passed, failed = Counter[str](), Counter[str]()
    for client, name in product(clients, options.only or CHECKS):
        for title, fault in _outcomes(CHECKS[name], client, modules):
            print(f"FAIL {client.name}: {title}: {fault}" if fault else f"ok   {client.name}: {title}", flush=True)
            (failed if fault else passed)[client.name] += 1
    print()
    for client in clients:
        print(f"{client.name}: {passed[client.name]} passed, {failed[client.name]} failed")
    return int(bool(failed))


def _install(clients: list[Client]) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kward-host/real-clients")
    cache.mkdir(parents=True, exist_ok=True)
    npm = ["npm", "i", "--ignore-scripts", "--save-exact", "--no-audit", "--no-fund", "--prefix", str(cache)]
    packages = [each for client in clients for each in (f"{client.package}@{client.version}", *client.also_installs)]
    if subprocess.run([*npm, *packages]).returncode:
        sys.exit("npm could not install the clients.")
    return cache / "node_modules"


def _outcomes(check: Check, client: Client, modules: Path) -> Iterator[Outcome]:
    """One client that hangs or cannot be set up must not hide how the others do."""
    try:
        yield from check(client, modules)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        yield "the run is completed", f"{error} {error.stderr!r}"


if __name__ == "__main__":
    sys.exit(main())

"""Programs that start a framework's or a client's command line: `php artisan`, `sail mysql`, `heroku run rails`."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterator
from dataclasses import replace

from kward_host.rules._database.line import Line

# The first word names the program, after any of the words below.
_DIRECT = "php python python3 node tsx ts-node bun deno yarn pnpm npm npx bunx pnpx dotnet go cargo spring zeus"
_LOCAL = "sail symfony ddev lando herd valet fin"
_BETWEEN = frozenset(("run", "exec", "dlx", "x", "tool", "composer", "workspace"))
# The program may be any word after `run`.
_HOSTED = frozenset(("heroku", "railway", "doppler", "infisical", "op", "dokku", "foreman", "kamal"))
PROGRAMS = frozenset((*_DIRECT.split(), *_LOCAL.split(), *_HOSTED))
_VALUED = "-r|--require|--import|--loader|--filter|-F|--cwd|-C|--prefix|-w|--workspace|workspace|-W|-X"


def lines(line: Line, known: Container[str]) -> Iterator[Line]:
    """The line, and each that it starts."""
    yield line
    while line.program in PROGRAMS and (inner := _started(line, known)):
        yield (line := inner)


def _started(line: Line, known: Container[str]) -> Line | None:
    if line.program in _HOSTED:
        words = line.words if {"run", "exec"} & set(line.words[:2]) else []
    else:
        words = [word for word in line.operands(_VALUED) if word not in _BETWEEN][:1]
    for word in words:
        first, *rest = word.split() or [""]
        if (name := _name(first)) in known:
            return replace(line, program=name, args=[*rest, *line.args[line.args.index(word) + 1 :]])
    return None


def _name(word: str) -> str:
    package = re.search(r"node_modules/([\w-]+)/", word)
    return package[1] if package else os.path.basename(word).partition("@")[0]

"""Find regular expressions of ours whose time grows faster than their text. It exits 1 if there is one.

Each is run as its module uses it, on texts that repeat the pattern's own characters and words, with and without a
start that it likes and an end that it does not. Patterns that are built at run time, or kept in tables, are left out.
Arguments, such as `effects/`, narrow it to those paths.
"""

import ast
import importlib
import itertools
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import kward_host

SHORT, LONG = 3000, 12000
SUSPECT_SECONDS = 0.002
WORST_GROWTH = 9  # Four times the text takes 4 times as long if it is linear, and 16 times if it is quadratic.
METHODS = ("match", "fullmatch", "search", "sub", "split", "findall", "finditer")

Use = tuple[str, re.Pattern[str], str]


def uses() -> Iterator[Use]:
    """Each place, its pattern, and the method that it calls."""
    package = Path(kward_host.__file__).parent
    for file in sorted(package.rglob("*.py")):
        name = ".".join(file.relative_to(package.parent).with_suffix("").parts)
        for call in ast.walk(ast.parse(file.read_text())):
            match call:
                case ast.Call(ast.Attribute(ast.Name(owner), method), arguments) if method in METHODS:
                    pattern = _pattern_of(name, arguments[0] if owner == "re" else ast.Name(owner), owner == "re")
                    if pattern and isinstance(pattern.pattern, str):
                        yield f"{file.relative_to(package)}:{call.lineno}", pattern, method


def _pattern_of(module: str, node: ast.expr, may_be_text: bool) -> re.Pattern[str] | None:
    value = node.value if isinstance(node, ast.Constant) else None
    if isinstance(node, ast.Name) and node.id.isupper():
        value = getattr(importlib.import_module(module), node.id, None)
    return re.compile(value) if isinstance(value, re.Pattern) or (may_be_text and isinstance(value, str)) else None


def texts(source: str) -> Iterator[tuple[str, str, str]]:
    """A start, a part to repeat, and an end."""
    literal = source.replace("\\n", "\n").replace("\\t", "\t")
    words = re.findall(r"[A-Za-z_:/<>=`-]{2,}", re.sub(r"\\[a-zA-Z]", " ", literal))[:8]
    pieces = sorted({*re.findall(r"[^\w]", literal), *words, *"aA1 \n"})
    units = [*pieces, *map("".join, itertools.permutations(pieces, 2))]
    yield from itertools.product([""], units, ["\0!"])
    yield from itertools.product(pieces, pieces, ["\0!"])


def seconds(run: Callable[[str], object], start: str, unit: str, end: str, length: int) -> float:
    text = start + unit * (length // len(unit)) + end
    began = time.process_time()
    run(text)
    return time.process_time() - began


def worst_text(pattern: re.Pattern[str], method: str) -> str | None:
    run = getattr(pattern, method) if "match" in method or method == "search" else pattern.findall
    for parts in texts(pattern.pattern):
        if seconds(run, *parts, SHORT) > SUSPECT_SECONDS:
            short, long = (min(seconds(run, *parts, length) for _ in range(3)) for length in (SHORT, LONG))
            if long > WORST_GROWTH * short:
                return f"{parts[0]!r} + {parts[1]!r} * n takes {long:.2f} s for {LONG} characters"
    return None


def main() -> int:
    found = [use for use in uses() if use[0].startswith(tuple(sys.argv[1:]) or "")]
    slow = [f"{place}: {text}" for place, pattern, method in found if (text := worst_text(pattern, method))]
    print(*slow, f"{len(slow)} of {len(found)} uses are worse than linear.", sep="\n")
    return 1 if slow else 0


if __name__ == "__main__":
    sys.exit(main())

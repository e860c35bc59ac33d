"""Masking a tool's result against 200 values, beside the start of a bare Python. It exits 1 if a target is missed.

Both are in processor time, which a busy machine changes little.
"""

import random
import resource
import string
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import kward_host
from kward_host import Masker
from measuring import Sample
from rows import print_table, timed

ROUNDS = 21
SMALL, LARGE = 100_000, 1_000_000


def values(chance: random.Random) -> dict[str, str]:
    """A quarter have punctuation, and so have many spellings."""
    plain = string.ascii_letters + string.digits
    alphabets = [plain, plain, plain, plain + string.punctuation] * 50
    return {"".join(chance.choices(each, k=chance.randrange(12, 64))): f"KEY_{n}" for n, each in enumerate(alphabets)}


def result(size: int, secrets: list[str], chance: random.Random) -> str:
    """Our own source, with a secret in every 10 KB. Every size has the same mix of it."""
    source = "".join(path.read_text() for path in sorted(Path(kward_host.__file__).parent.rglob("*.py")))
    text = "\n".join(source.splitlines()[::10])[:SMALL] * (size // SMALL)
    return "".join(text[at : at + 10_000] + chance.choice(secrets) for at in range(0, size, 10_000))


def processor_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def sample(work: Callable[[], object]) -> Sample:
    taken = []
    for _ in range(ROUNDS):
        began = processor_seconds()
        work()
        taken.append(processor_seconds() - began)
    return Sample.of(taken[1:])


def main() -> int:
    chance = random.Random(1)
    known = values(chance)
    masker = Masker(known)
    small, large = (sample(partial(masker.mask, result(size, list(known), chance))) for size in (SMALL, LARGE))
    bare = sample(partial(subprocess.run, [sys.executable, "-c", "pass"], check=True))
    rows = [
        timed("Mask 100 KB against 200 values", small, "bare Python", bare, 0.5),
        timed("Mask 1 MB", large, "100 KB", small, 12),
        timed("Make the masker, once for a set of values", sample(partial(Masker, known)), "bare Python", bare, None),
    ]
    print_table(rows)
    return int(any(row.met is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())

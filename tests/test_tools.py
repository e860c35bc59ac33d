"""The benchmarks and fuzz targets still run. No time is judged here."""

import json
import random
import subprocess
import sys

import pytest

from support.world import PROJECT
from targets import TARGETS


def benchmark(*words):
    return json.loads(
        subprocess.run([sys.executable, *words], cwd=PROJECT / "benchmarks", stdout=subprocess.PIPE, check=True).stdout
    )


def test_a_short_chaos_run_keeps_every_promise(world):
    report = benchmark("chaos.py", "--events", "2000", "--every", "150", "--seed", "7")
    assert min(report[name] for name in ("kills", "stops", "reloads", "forbidden")) > 0
    assert [report[name] for name in ("forbidden and allowed", "hung", "unaudited")] == [0, 0, 0]


def test_the_speed_table_runs(world):
    [row] = benchmark("run.py", "--only", "command", "--rounds", "1", "--json")
    assert row["work"] == "a command hook" and row["ratio"] > 0


@pytest.mark.parametrize("name", TARGETS)
def test_a_fuzz_target_survives_seeded_mutations(name):
    target, seeds = TARGETS[name]
    rng = random.Random(1)
    for _ in range(300):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.randrange(4)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.randrange(3)] = rng.choices(rng.choice(seeds), k=rng.randrange(3))
        target(bytes(data))

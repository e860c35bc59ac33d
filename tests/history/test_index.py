"""Whatever happens to the log or to the index, the answers are those that a plain reading of the log gives."""

import json
import os
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from kward_host.base.clock import timestamp
from kward_host.base.home import Home
from kward_host.history.reader import Filter, read_past

START = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.fixture
def home(world):
    return Home.at(world.home)


def call(second, id="e", hook="g", decision="deny", **more):
    head = {"timestamp": timestamp(START + timedelta(seconds=second)), "event_id": id, "event": "shell_command_before"}
    handler = head | {"kind": "handler", "hook_id": hook, "decision": decision, "duration_ms": 0.5}
    return [handler, head | {"kind": "result", "decision": decision, "quiet": [["git", 0.25]], **more}]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def append(home, text, name="hooks.jsonl"):
    home.logs.mkdir(parents=True, exist_ok=True)
    with (home.logs / name).open("a") as file:
        file.write(text)


def rows(home, limit=None, **wanted):
    return [row for _, row in read_past(home, lambda past: past.rows(Filter(**wanted), limit))]


def ids(home, **wanted):
    return [row.id for row in rows(home, **wanted)]


@pytest.mark.parametrize("seed", range(3))
def test_any_period_and_filter_agrees_with_the_log_however_it_was_taken_in(home, seed):
    chance = random.Random(seed)
    calls = [
        call(n + chance.randrange(3), f"e{n % 900}", chance.choice("abc"), chance.choice(["allow", "deny", "ask"]), session=f"s{n % 7}")
        for n in range(2000)
    ]  # fmt: skip
    text = lines(record for each in calls for record in each)
    cuts = [0, *sorted(chance.sample(range(len(text)), 4)), len(text)]
    for start, end in pairwise(cuts):
        append(home, text[start:end])
        rows(home, 1)
    for _ in range(5):
        since, until = (START + timedelta(seconds=each) for each in sorted(chance.sample(range(2000), 2)))
        within = [each for each in calls if timestamp(since) <= each[0]["timestamp"] <= timestamp(until)]
        wanted = Filter(since, until, "deny", "a")
        found = read_past(home, lambda past, wanted=wanted: (past.figures(wanted), past.records(wanted, None)))
        figures, denies = (
            {each.hook: each for each in found[0]},
            Counter(a["hook_id"] for a, b in within if b["decision"] == "deny"),
        )
        assert {hook: figures[hook].denies for hook in denies} == denies
        assert (figures["git"].runs, figures["git"].milliseconds) == (len(within), len(within) / 4)
        assert found[1] == [a for a, _ in reversed(within) if (a["hook_id"], a["decision"]) == ("a", "deny")]
        in_session = read_past(home, lambda past, wanted=wanted: past.records(replace(wanted, session="s"), None))
        assert sorted(map(json.dumps, in_session)) == sorted(map(json.dumps, found[1]))
        mine = [b["event_id"] for _, b in within if b["session"] == "s3"]
        assert sorted(ids(home, since=since, until=until, session="s3")) == sorted(mine)


def test_paging_reaches_every_call_of_one_millisecond(home):
    append(home, lines(record for n in range(25) for record in call(0, f"e{n}")))
    seen, before = [], ""
    while page := read_past(home, lambda past, before=before: past.rows(Filter(before=before), 10)):
        seen += [row.id for _, row in page]
        before = page[-1][0]
    assert seen == [f"e{n}" for n in reversed(range(25))]


def test_kwards_own_calls_may_be_written_through_each_other_and_across_files(home):
    (first, first_result), (second, second_result) = call(0, "a"), call(1, "b", "h", "ask")
    append(home, lines([first, second, first_result]))
    rows(home)
    append(home, lines([second_result]), "hooks-1.jsonl")
    assert [(row.id, row.decision, row.hook) for row in rows(home)] == [("b", "ask", "h"), ("a", "deny", "g")]


def test_a_file_that_is_pruned_or_rewritten_leaves_nothing_behind(home):
    append(home, lines(call(0, "pruned")))
    append(home, lines(call(1, "private")), "hooks-1.jsonl")
    assert ids(home) == ["private", "pruned"]
    (home.logs / "hooks.jsonl").unlink()
    (home.logs / "hooks-1.jsonl").write_text(lines(call(1, "another")))
    assert ids(home) == ["another"] and b"private" not in home.log_index.read_bytes()


def test_an_edit_in_the_middle_that_keeps_the_size_is_seen(home):
    append(home, text := lines(record for n in range(9) for record in call(n, f"e{n}")))
    rows(home)
    (home.logs / "hooks.jsonl").write_text(text.replace('"e4"', '"x4"'))
    os.utime(home.logs / "hooks.jsonl", (1, 1))
    assert ids(home)[4] == "x4"


@pytest.mark.parametrize(
    "harm", [os.unlink, lambda path: path.write_bytes(b"junk" * 999), lambda path: os.truncate(path, 5000)]
)
def test_a_damaged_index_is_built_anew(home, harm):
    append(home, lines(call(0)))
    rows(home)
    harm(home.log_index)
    assert ids(home) == ["e"] and home.log_index.stat().st_mode & 0o777 == 0o600


def test_an_index_that_cannot_be_saved_is_not_needed(home):
    append(home, lines(call(0)))
    home.own.write_text("a file in the folder's place")
    assert ids(home) == ["e"]


def test_readers_side_by_side_count_each_call_once(home):
    append(home, lines(record for n in range(500) for record in call(n, f"e{n}")))
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda _: read_past(home, lambda past: past.figures(Filter()))[0].denies, range(4))
    assert list(counts) == [500] * 4


def test_no_field_is_relied_on(home):
    chance, odd = random.Random(1), [None, 1e400, -1, 10**30, "", "\ud800", "a\0", [], [[]], [[1, {}]], {"a": 1}, True]
    keys = [*call(0)[0], *call(0)[1], "part_of", "refused", "disabled", "messages", "answer", "failed", "session"]
    records = [
        chance.choice(call(n)) | {key: chance.choice(odd) for key in chance.sample(keys, 3)} for n in range(1000)
    ]
    append(home, lines([*records, *call(5000, "last")]))
    assert ids(home, limit=1) == ["last"] and json.dumps([row.to_dict() for row in rows(home)], allow_nan=False)
    assert len(read_past(home, lambda past: past.figures(Filter()) and past.records(Filter(), None))) == 1002


@pytest.mark.parametrize("text", ["100%", "a_b", "' OR 1 --", "STRASSE"])
def test_searched_text_is_only_text(home, text):
    append(
        home, lines([*call(0, "plain", messages=["1000 axb"]), *call(1, "it", messages=["100% a_b ' or 1 -- Straße"])])
    )
    assert ids(home, text=text) == ["it"]

import json
import random
import shlex

import pytest

from kward_host import HostError
from kward_host.plugins.calls.arguments import Arguments
from support.generate import text

PROPERTIES = {
    "name": {},
    "count": {"type": "integer"},
    "ratio": {"type": "number"},
    "dry_run": {"type": "boolean"},
    "no_cache": {"type": "boolean"},
    "level": {"enum": ["low", "high"]},
    "limits": {"type": "object", "properties": {"cpu": {"type": "integer", "default": 1}}},
    "files": {"type": "array"},
}
ARGUMENTS = Arguments("X", {"properties": PROPERTIES}, ["name", "files"])


def test_any_values_survive_being_written_as_flags():
    rng = random.Random(1)
    for _ in range(1000):
        words = [text(rng).replace("\0", "") for _ in range(rng.randrange(1, 4))]
        values = {"count": rng.randrange(-999, 999), "ratio": rng.uniform(-9, 9) ** 21, "dry_run": rng.random() < 0.5}
        values |= {"limits": {"cpu": rng.randrange(9)}, "name": words[0], "files": words}
        options = [
            ["--count", str(values["count"])],
            [f"--ratio={values['ratio']}"],
            rng.choice(
                [["--dry_run", "YES"], ["--dry-run"]] if values["dry_run"] else [["--no-dry-run"], ["--dry-run=0"]]
            ),
            ["--limits", json.dumps(values["limits"])],
        ]
        rng.shuffle(options)
        line = shlex.join([*(word for option in options for word in option), "--", words[0], *words])
        assert ARGUMENTS.read(line) == ARGUMENTS.read(values) == values


def test_any_text_is_read_or_refused():
    rng = random.Random(2)
    pieces = [
        *(f"--{name}" for name in PROPERTIES),
        "--",
        "=",
        " ",
        " ",
        " ",
        "1",
        "no-",
        "'",
        "\\",
        "{}",
        "e",
        "9" * 30,
    ]
    read = 0
    for _ in range(3000):
        try:
            values = ARGUMENTS.read("".join(rng.choices(pieces, k=rng.randrange(7))))
        except HostError as error:
            assert str(error).startswith("X ")
        else:
            assert ARGUMENTS.read(values) == values
            read += 1
    assert 500 < read < 2500


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("-3 #x", {"name": "-3", "files": ["#x"]}),
        ("--name a b", {"name": "a", "files": ["b"]}),
        ("--name --count", {"name": "--count"}),
        ("--no-cache maybe", {"no_cache": True, "name": "maybe"}),
        ("--count 0_10 --limits {}", {"count": 10, "limits": {"cpu": 1}}),
    ],
)
def test_kwards_corner_cases(line, values):
    assert ARGUMENTS.read(line) == values


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("--cont 1", "X has unknown option --cont. Did you mean --count?"),
        ("--count \u0661", "X argument count must be integer"),
        ("--ratio 1e999", "X argument ratio must be number"),
        ("--no-dry-run=1", "X option --no-dry-run does not accept a value"),
        ("--name a --name b", "X option --name may only be provided once"),
        ("--level mid", "X argument level must be one of: low, high"),
        ({"count": True}, "X argument count must be integer"),
        ({"limits": {"gpu": 1}}, "X argument limits has unknown argument: gpu"),
        (["a"], "X arguments must be shell-style text or an object"),
    ],
)
def test_a_refusal_has_kwards_words(given, message):
    with pytest.raises(HostError) as refusal:
        ARGUMENTS.read(given)
    assert str(refusal.value) == message


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        ({"type": "integer", "minimum": 1}, 1, 0),
        ({"type": "number", "exclusiveMaximum": 1}, 0.5, 1),
        ({"maxLength": 2}, "ab", "abc"),
        ({"pattern": r"\Av\d+\z"}, "v1", "v1x"),
        ({"format": "date"}, "2026-01-31", "soon"),
        ({"type": "array", "items": {"minLength": 1}, "uniqueItems": True}, ["a"], ["a", "a"]),
        ({"type": "object", "properties": {"n": {"type": "integer", "const": 1}}}, {"n": 1}, {"n": 2}),
    ],
)
def test_the_keywords_that_kward_passes_over_are_enforced(rule, good, bad):
    arguments = Arguments("/x", {"properties": {"a": rule}})
    assert arguments.read({"a": good}) == {"a": good} and not arguments.further.unenforced
    with pytest.raises(HostError, match="/x argument a is invalid"):
        arguments.read({"a": bad})


@pytest.mark.parametrize(
    ("rule", "words"),
    [({"minimun": 1}, "mean minimum?"), ({"format": "odd"}, "format odd"), ({"minLength": "2"}, "a.minLength")],
)
async def test_a_keyword_that_cannot_be_enforced_is_reported(world, rule, words):
    world.python(f'p.command("x", schema={{"properties": {{"a": {rule}}}}})(print)')
    async with world.session():
        assert words in world.reported

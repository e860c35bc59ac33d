"""What the masker hides, and what it leaves alone."""

import base64
import json
import random
from pathlib import Path

import pytest

from kward_host import Masker
from kward_host.base.secrets.finding import WINDOW
from support.made_up_secrets import SPELLINGS, keys, letters, password, private_key


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_value_is_hidden_in_any_spelling_and_place(spelling):
    chance = random.Random(spelling)
    for _ in range(60):
        runs, value = password(chance)
        masker, before = Masker({value: "KEY"}), chance.choice([0, WINDOW - 40]) + chance.randrange(45)
        masked = masker.mask(chance.choice("é.€") * before + SPELLINGS[spelling](value))
        assert "[secret KEY]" in masked and not any(run in masked for run in runs), value
        assert masker.mask(masked) == masked


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
def test_a_value_is_hidden_in_base64(encode):
    value = letters(random.Random(1), 30)
    for before in range(70):
        masked = Masker({value: "KEY"}).mask(encode(f"{'#' * before}{value}\n".encode()).decode())
        assert len(masked.replace("[secret KEY]", "")) < before * 4 / 3 + 10


@pytest.mark.parametrize(
    ("values", "text", "masked"),
    [
        ({"abcdef": "A", "defghi": "B"}, "<abcdefghi>", "<[secret A]>"),
        ({"abab": "A"}, "<ababababab>", "<[secret A]>"),
        ({"first line\nsecond line": "A"}, "2: second line", "2: [secret A]"),
        ({"pg://me:Pa55%21word@db": "A"}, "with Pa55!word", "with [secret A]"),
        ({"secret": "A", "": "B"}, "secret [secret A]", "[secret A] [secret A]"),
        ({"hunter22": "A"}, "[secret hunter22]", "[secret [secret A]]"),
        ({}, "pg://me:hun@ter2@db/x", "pg://me:[secret URL password]@db/x"),
        ({}, "Basic " + base64.b64encode(b"me:hunter2").decode(), "Basic [secret basic login]"),
        ({}, "Bearer " + "a1b2" * 6, "Bearer [secret bearer token]"),
    ],
)
def test_what_a_text_becomes(values, text, masked):
    assert Masker(values).mask(text) == masked


@pytest.mark.parametrize("before", ["", "key=", "a\\n", "k%3D", " " * (WINDOW - 2)], ids=len)
def test_a_key_is_named_by_its_kind_unless_its_variable_is_known(before):
    for name, key in keys(random.Random(1)).items():
        assert Masker({}).mask(f"{before}{key}.") == f"{before}[secret {name}]."
        assert Masker({key: "KEY"}).mask(key) == "[secret KEY]"


def test_a_private_key_is_hidden_however_it_is_shown():
    (begin, end), body = private_key(random.Random(1))
    lines = [begin, *body, end]
    whole = "\n".join(lines)
    numbered = "\n".join(f"deploy/id.pem:{number}:{line}" for number, line in enumerate(lines))
    assert Masker({}).mask(whole) == f"{begin}\n[secret private key]\n{end}"
    for text in (json.dumps(whole), numbered, " ".join(lines), whole[:180], whole[:50], "\n".join(lines[3:])):
        masked = Masker({}).mask(text)
        assert not any(line[:12] in masked for line in body), masked
        assert Masker({}).mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "pg://user:password@host pg://me:$PASS@host pg://me:${PASS}@host pg://{user}:{word}@host pg://%s:%s@host",
        "pg://postgres:postgres@db pg://me:<password>@db pg://me:****@db http://host:80?to=me@there.org",
        "Bearer $TOKEN, Bearer authentication, Bearer YOUR_ACCESS_TOKEN_HERE, Basic configuration",
        "task-management-for-everyone sk-learn-compatible-estimators npm_config_registry ghp_" + "x" * 36,
        'if line == "-----BEGIN ' + 'PRIVATE KEY-----":\n    return parse(line)',
        (Path(__file__).parents[2] / "uv.lock").read_text(),
    ],
    ids=len,
)
def test_ordinary_text_is_left_alone(text):
    assert Masker({}).mask(text) == text

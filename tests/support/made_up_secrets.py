"""Keys that belong to nobody, and the ways in which programs print a value."""

import base64
import html
import json
import shlex
import string
import textwrap
from urllib.parse import quote, quote_plus

ALPHANUMERIC = string.ascii_letters + string.digits
SPELLINGS = {
    "plain": str,
    "json": json.dumps,
    "json twice": lambda value: json.dumps(json.dumps(value)),
    "unicode json": lambda value: json.dumps(value, ensure_ascii=False),
    "repr": repr,
    "bytes": lambda value: repr(value.encode()),
    "shell": shlex.quote,
    "shell in json": lambda value: json.dumps(shlex.quote(value)),
    "path": quote,
    "query": quote_plus,
    "html": html.escape,
}


def letters(chance, count, alphabet=ALPHANUMERIC):
    return "".join(chance.choices(alphabet, k=count))


def keys(chance):
    """By the name of their kind."""
    return {
        "GitHub token": "ghp" + "_" + letters(chance, 36),
        "GitLab token": "glpat" + "-" + letters(chance, 20),
        "AWS key": "AK" + "IA" + letters(chance, 16, string.ascii_uppercase),
        "Google API key": "AI" + "za" + letters(chance, 35),
        "Slack token": "xox" + "b-12345-" + letters(chance, 24),
        "Stripe key": "sk" + "_live_" + letters(chance, 24),
        "Anthropic key": "sk" + "-ant-api03-" + letters(chance, 90),
        "OpenAI key": "sk" + "-proj-" + letters(chance, 90),
        "npm token": "npm" + "_" + letters(chance, 36),
        "PyPI token": "pypi" + "-Ag" + letters(chance, 90),
    }


def private_key(chance):
    body = textwrap.wrap(base64.b64encode(chance.randbytes(304)).decode(), 64)
    return [f"-----{end} PRIVATE KEY-----" for end in ("BEGIN", "END")], body


def password(chance):
    """Two runs by which a leak is told, and the password that has them around characters which get escaped."""
    runs = letters(chance, 10), letters(chance, 10)
    return runs, letters(chance, chance.randrange(5), string.punctuation + " é\n€").join(runs)

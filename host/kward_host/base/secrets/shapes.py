"""Secrets that are known by their look: providers' keys, passwords in URLs, and credentials in headers."""

from __future__ import annotations

import re
from binascii import a2b_base64
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kward_host.base.secrets.finding import Finding, windows

_LONGEST = 8192  # How far past a window a shape may go before it is recognized.
_SAMPLE = r"(?i)example|sample|placeholder|redacted|your[-_]|[-_]here|x{6}|0{12}"
_STAND_IN = (
    r"(?i:(?:my|your|the|db|some|new|api|access|test)?[-_]?(?:p(?:ass(?:word|wd)?|wd?)?|secret|token|key)[0-9]{0,3}"
    r"|x+|foo|bar|baz|test|guest|root|admin|postgres|changeme|x-oauth-basic|.{1,2})"
    r"|[A-Z]+_[A-Z_]+|\W+|\$\w+|%\w+%|%s|[{\[(].*|.*(?:[$#%][{(]|\{\w*\}).*"
    r"|[0-9]+[?#,;].*"  # A port, and an address later in the line.
)


def _is_no_sample(found: re.Match[str]) -> bool:
    return re.search(_SAMPLE, found["key"]) is None


def _is_random(found: re.Match[str]) -> bool:
    """Names and prose have no long run that mixes digits and letters, or changes case at every turn."""
    runs = re.findall("[A-Za-z0-9]{12,}", found["key"][:200])
    is_mixed = (re.search("[0-9][A-Za-z]+[0-9]|(?:[a-z][A-Z]+[a-z]?){3}", run) for run in runs)
    return any(is_mixed) and _is_no_sample(found)


def _is_password(found: re.Match[str]) -> bool:
    password = found["key"]
    return password != found["user"] and not re.fullmatch(_STAND_IN, password) and _is_no_sample(found)


def _is_login(found: re.Match[str]) -> bool:
    try:
        login = a2b_base64(found["key"] + "==").decode()
    except ValueError:
        return False
    return ":" in login and login.isprintable()


class Shape(NamedTuple):
    name: str
    clues: str  # One of these words is in every match. Most texts have none, and are spared the pattern.
    pattern: str  # `key` is the secret, and `kind` a prefix before it that is the same for all such keys.
    is_real: Callable[[re.Match[str]], bool] = _is_no_sample


def _key(name: str, clues: str, kind: str, key: str, is_real: Callable[[re.Match[str]], bool] = _is_no_sample) -> Shape:
    return Shape(name, clues, f"(?P<kind>{kind})(?P<key>{key})", is_real)


def _starting_a_word(prefix: str) -> str:
    """An escape such as `\\n` or `%3D` ends a word too. The prefix comes first, since that makes the search fast."""
    return rf"{prefix}(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix})|(?<=%[0-9A-Fa-f]{{2}}{prefix}))"


_IN_URL = r"""://(?P<user>[^\s/:"'`<>]{0,256}+):(?P<key>[^\s/"`<>]{1,1024})@"""
_SHAPES = (
    _key("GitHub token", "gh", "gh[pousr]_", r"[A-Za-z0-9]{30}\w*+"),
    _key("GitHub token", "github_pat_", "github_pat_", r"[A-Za-z0-9]{22}_\w{30,}+"),
    _key("GitLab token", "gl", "gl(?:pat|dt|rt|ptt)-", r"[\w-]{20,}+(?:\.\w\w\.\w{9})?"),
    _key(
        "AWS key", "AKIA ASIA", f"{_starting_a_word('AKIA')}|{_starting_a_word('ASIA')}", "[A-Z0-9]{16}(?![A-Za-z0-9])"
    ),
    _key("Google API key", "AIza", _starting_a_word("AIza"), r"[\w-]{35}(?![\w+/-])"),
    _key("Slack token", "xox xapp-", "xox[abeprs]-|xapp-", "[0-9]++-[A-Za-z0-9-]{16,}+"),
    Shape("Slack webhook", "hooks.slack", r"hooks\.slack\.com/services/T\w++/B\w++/(?P<key>\w{20,}+)"),
    _key("Stripe key", "k_live_ k_test_ whsec_", "[sr]k_(?:live|test)_|whsec_", "[A-Za-z0-9]{24,}+"),
    _key("Anthropic key", "sk-ant-", "sk-ant-", r"[a-z]{3,5}[0-9]{2}-[\w-]{20,}+"),
    _key("OpenAI key", "sk-", _starting_a_word("sk-"), r"[\w-]{20,}+", _is_random),
    _key("npm token", "npm_", "npm_", "[A-Za-z0-9]{36,}+"),
    _key("PyPI token", "pypi-Ag", "pypi-", r"Ag[\w-]{50,}+"),
    _key("RubyGems key", "rubygems_", "rubygems_", "[0-9a-f]{48}"),
    _key("Hugging Face token", "hf_", _starting_a_word("hf_"), r"[A-Za-z0-9]{34}\b"),
    _key("SendGrid key", "SG.", r"SG\.", r"[\w-]{22}\.[\w-]{43}"),
    _key("web token", ".eyJ", _starting_a_word("eyJ"), r"[\w-]{8,512}+\.eyJ[\w-]{8,4096}+\.[\w-]{16,}+"),
    Shape("URL password", "@", _IN_URL, _is_password),
    Shape("URL token", "@", r"://(?P<key>[\w-]{20,256}+)(?::|:x-oauth-basic)?@", _is_random),
    Shape("bearer token", "earer EARER", r"[Bb](?i:earer)(?: ++|%20)(?P<key>[\w.~+/-]{16,}+=*+)", _is_random),
    Shape("basic login", "asic ASIC", r"[Bb](?i:asic) ++(?P<key>[A-Za-z0-9+/]{8,}+=*+)", _is_login),
)
# For what nobody edits, where hiding too much does no harm. The first two are Kward's own rule.
_LOOSE_SHAPES = (
    Shape("bearer token", "earer EARER", r"""[Bb](?i:earer)\s++(?P<key>[^\s"']++)"""),
    _key("API key", "sk-", _starting_a_word("sk-"), r"[\w-]{8,}+"),
    _key("API key", "gh github_pat_ xox AKIA", r"gh[pousr]_(?<!\w{5})|github_pat_|xox[abprs]-|\bAKIA", r"[\w-]{8,}+"),
)
NAMES = frozenset(shape.name for shape in (*_SHAPES, *_LOOSE_SHAPES))


_ANY_CLUE = re.compile(
    "|".join(re.escape(clue) for shape in (*_SHAPES, *_LOOSE_SHAPES) for clue in shape.clues.split())
)
_SHORT_TEXT = 1000  # Up to here, one search for every clue is faster than a search for each.


def find_shapes(text: str, *, loosely: bool) -> Iterator[Finding]:
    """`loosely` also finds what is cut short, and what may be only a sample or a word."""
    if len(text) <= _SHORT_TEXT and not _ANY_CLUE.search(text):
        return
    for shape in (*_SHAPES, *_LOOSE_SHAPES) if loosely else _SHAPES:
        is_sure = loosely and shape.is_real in (_is_no_sample, _is_password)
        for found in _matches(shape, text):
            if is_sure or shape.is_real(found):
                yield _finding(shape, found)


def _matches(shape: Shape, text: str) -> Iterator[re.Match[str]]:
    at = 0
    for start, end in windows(text):
        if at < end and any(text.find(clue, start, end + _LONGEST) >= 0 for clue in shape.clues.split()):
            pattern = re.compile(shape.pattern, re.ASCII)
            while (found := pattern.search(text, max(at, start), end + _LONGEST)) and found.start() < end:
                whole = pattern.match(text, found.start()) if found.end() == end + _LONGEST else found
                at = (whole or found).end()
                yield whole or found


def _finding(shape: Shape, found: re.Match[str]) -> Finding:
    kind = len(found.groupdict().get("kind", ""))
    return Finding(found.start("key") - kind, found.end("key"), shape.name, kind)

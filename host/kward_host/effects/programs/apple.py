"""Apple's tools that run commands or name files in a way of their own."""

from __future__ import annotations

import re

from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.unknown import UNKNOWN_OUTPUT, hide

_STRING = r'''"(?:[^"\\]|\\.)*+"'''
_TERM = rf"(?:quoted form of )?(?:{_STRING}|\w++)"
_APPLESCRIPT = re.compile(rf"\bdo ++(?:shell ++)?script[ (]*+({_TERM}(?: *+& *+{_TERM})*+)", re.IGNORECASE)
_JAVASCRIPT = re.compile(rf"""\bdoShellScript\( *+({_STRING}|'(?:[^'\\]|\\.)*+')""")
_ESCAPES = {"n": "\n", "r": "\n", "t": "\t"}


def osascript(call: Invocation) -> None:
    """`do shell script`, and Terminal's `do script`."""
    codes = call.with_role("code")
    if not codes:
        path = call.rest[0] if call.rest else "-"
        call.touch("read", path)
        codes = [call.content(path)]
    code = "\n".join(codes)
    call.record.unknown("what the code given to osascript does")
    for expression in _APPLESCRIPT.findall(code):
        terms = re.findall(_TERM, expression)
        if not any(term.startswith('"') for term in terms):
            call.record.unparsed(code, "AppleScript works out the command")
        call.shell("".join(map(_value, terms)), stdin=UNKNOWN_OUTPUT)
    for literal in _JAVASCRIPT.findall(code):
        call.shell(_value(literal), stdin=UNKNOWN_OUTPUT)


def _value(term: str) -> str:
    text = term.removeprefix("quoted form of ")
    if not text.startswith(("'", '"')):
        return hide(text)
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])


def plutil(call: Invocation) -> None:
    """It changes its files in place, unless `-o` names another. Only with `raw` does `-extract` print by itself."""
    prints = call.has("-extract") and "raw" in call.words
    if call.has("-convert|-insert|-replace|-remove|-extract|-create") and not (call.has("-o") or prints):
        for path in call.operands:
            call.touch("write", path)


def plist_buddy(call: Invocation) -> None:
    commands = call.arguments.values("-c")
    if not commands or not all(command.lower().startswith(("print", "help")) for command in commands):
        for path in call.operands:
            call.touch("write", path)


def defaults(call: Invocation) -> None:
    """A domain is a file among the user's preferences, or else a path."""
    for domain in call.operands[:1]:
        path = domain if "/" in domain else f"{call.record.surroundings.home}/Library/Preferences/{domain}"
        kind = call.arguments.operands[0]
        call.touch("read" if kind in ("read", "export") else "write", path.removesuffix(".plist") + ".plist")

"""PowerShell's code. Plain words and quotes are read, and anything else is in doubt."""

from __future__ import annotations

import base64
import re
from contextlib import nullcontext, suppress
from itertools import groupby

from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.programs.roles import read_if_existing
from kward_host.effects.record import with_home_expanded
from kward_host.effects.unknown import FOUND, UNKNOWN_OUTPUT, hide

_TOKEN = re.compile(r"""(?:'[^']*+'|"[^"]*+"|[^\s'";|&(){},])++|[;|&(){}\n]""")
_QUOTED = re.compile(r"""'([^']*+)'|"([^"]*+)\"""")
_PLAIN = re.compile(r"""(?:'[^']*+'(?!')|"[^"$`]*+"(?!")|&&|[^'"$`@&(){}\[\]<>#*?])*+""")
_HOME = re.compile(r"\$(?:HOME|env:HOME|env:USERPROFILE)\b", re.IGNORECASE)
_VARIABLE = re.compile(r"\$[\w:]*")
_CMDLET = re.compile(r"[A-Z][a-z]+-[A-Z]\w+|(?i:(?:get|set|new|invoke|start|copy|move|clear|rename)-\w+|iex|icm)")
_KNOWN = ("Remove-Item", "Get-Content", "Set-Content", "Add-Content", "Out-File", "Write-Output", "Write-Host")
_CMDLETS = {name.lower(): name for name in _KNOWN} | dict.fromkeys(("ri", "rd", "del", "erase"), "Remove-Item")
_CMDLETS |= dict.fromkeys(("gc", "type"), "Get-Content")
_PARAMETERS = ("-Recurse", "-Path", "-LiteralPath", "-ErrorAction", "-WhatIf")


def powershell(call: Invocation) -> None:
    """Its options may be in any case, and cut short."""
    for at, word in enumerate(call.words):
        option, rest = word.lower().replace("--", "-", 1), call.words[at + 1 :]
        if _is_short_for(option, "-command") or option in ("-cwa", "-commandwithargs"):
            if rest == ["-"]:
                break
            return _read(call, " ".join(rest))
        if _is_short_for(option, "-encodedcommand") or option == "-ec":
            with suppress(ValueError):
                return _read(call, base64.b64decode("".join(rest[:1])).decode("utf-16-le"))
            return call.record.unparsed(" ".join(call.words), "it is PowerShell that cannot be decoded")
        if word.lower().endswith(".ps1"):
            call.starter.script([word, *rest], call.process)
            call.touch("read", word)
            for argument in rest:
                read_if_existing(call, argument)
            return _read(call, call.content(word))
        if call.program == "powershell" and " " in word:  # Windows PowerShell needs no `-Command`.
            return _read(call, " ".join([word, *rest]))
    return _read(call, call.process.stdin)


def _is_short_for(word: str, option: str) -> bool:
    return len(word) > 1 and option.lower().startswith(word.lower())


def _read(call: Invocation, code: str) -> None:
    code = code.replace(UNKNOWN_OUTPUT, "")
    call.record.spend_characters(len(code))
    parts = groupby(_TOKEN.findall(code), key=lambda token: token in ";|&(){}\n")
    commands = [_words(call, list(tokens)) for is_separator, tokens in parts if not is_separator]
    has_other_cmdlet = any(_CMDLET.fullmatch(words[0]) and words[0] not in _KNOWN for words in commands)
    is_read = bool(_PLAIN.fullmatch(code)) and not has_other_cmdlet
    if not is_read:
        call.record.unparsed(code, "it is PowerShell")
    with nullcontext() if is_read else call.record.guessing():
        for words in commands:
            call.launch(words, stdin=UNKNOWN_OUTPUT)


def _words(call: Invocation, tokens: list[str]) -> list[str]:
    words = []
    for token in tokens:
        word = _HOME.sub("~", _QUOTED.sub(r"\1\2", token)).replace("\\", "/")
        word = _VARIABLE.sub(lambda variable: hide(variable[0]), word)
        words.append(with_home_expanded(re.sub(r"(?<![^/])\*\Z", f"{FOUND}*", word), call.record.surroundings.home))
    cmdlet = _CMDLETS.get(words[0].lower())
    if cmdlet is None:
        return words
    return [cmdlet, *(next((name for name in _PARAMETERS if _is_short_for(word, name)), word) for word in words[1:])]

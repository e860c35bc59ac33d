"""Which code `pwsh` is given. `shell/powershell.py` reads it."""

from __future__ import annotations

import base64
from contextlib import suppress

from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.programs.roles import read_if_existing
from kward_host.effects.unknown import UNKNOWN_OUTPUT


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
            return call.record.lose_sight(" ".join(call.words), "it is PowerShell that cannot be decoded")
        if word.lower().endswith(".ps1"):
            _read(call, call.content(word))
            call.starter.script([word, *rest], call.process)
            call.touch("read", word)
            for argument in rest:
                read_if_existing(call, argument)
            return None
        if call.program == "powershell" and " " in word:  # Windows PowerShell needs no `-Command`.
            return _read(call, " ".join([word, *rest]))
    return _read(call, call.process.stdin)


def _is_short_for(word: str, option: str) -> bool:
    return len(word) > 1 and option.lower().startswith(word.lower())


def _read(call: Invocation, code: str) -> None:
    if code := code.replace(UNKNOWN_OUTPUT, ""):
        call.shell(code)

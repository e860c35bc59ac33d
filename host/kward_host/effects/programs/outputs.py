"""What a few programs print, since that becomes a path in `$(...)`, or a script in a pipe. None means unknown."""

from __future__ import annotations

import base64
import math
import os
import re
from contextlib import suppress

from kward_host.base.repository import repository_top
from kward_host.effects import limits
from kward_host.effects.escapes import decode_escapes
from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.record import joined
from kward_host.effects.unknown import FOUND, UNKNOWN_OUTPUT, is_known

_CONVERSION = re.compile(r"(%[-+ #0-9.]*[a-zA-Z%])")


def silence(_call: Invocation) -> str:
    return ""


def echo(call: Invocation) -> str:
    words, flags = list(call.words), ""
    while words and re.fullmatch(r"-[neE]+", words[0]):
        flags += words.pop(0)
    text = " ".join(words) + ("" if "n" in flags else "\n")
    return decode_escapes(text) if "e" in flags else text


def printf(call: Invocation) -> str | None:
    if not call.rest:
        return None
    template, *values = call.rest
    pieces = _CONVERSION.split(template)
    conversions = [piece for piece in pieces[1::2] if piece != "%%"]
    rounds = max(1, math.ceil(len(values) / len(conversions))) if conversions else 1
    if set(conversions) - {"%s", "%b", "%d"} or rounds * len(template) > limits.TEXT_CHARACTERS:
        return None
    remaining = iter(values)
    output = []
    for piece in pieces * rounds:
        if piece in ("%s", "%d"):
            output.append(next(remaining, ""))
        else:
            output.append("%" if piece == "%%" else decode_escapes(next(remaining, "") if piece == "%b" else piece))
    return "".join(output)


def cat(call: Invocation) -> str | None:
    contents = [call.content(path) for path in call.operands or ["-"]]
    return "".join(contents) if sum(map(len, contents)) <= limits.TEXT_CHARACTERS else None


def tee(call: Invocation) -> str:
    for path in call.operands:
        call.record.fill(path, call.process.cwd, call.process.stdin, appends=call.has("-a|--append"))
    return call.process.stdin


def some_lines(call: Invocation) -> str | None:
    """A filter prints some of its input. Of all that a search finds, it leaves only some."""
    lines = call.process.stdin
    if call.with_role("read") or UNKNOWN_OUTPUT in lines:
        return None
    return lines.replace(f"{FOUND}*\n", f"{FOUND}**\n") if FOUND in lines else UNKNOWN_OUTPUT + lines


def decode_base64(call: Invocation) -> str | None:
    if call.has("-d|-D|--decode") and not call.operands:
        with suppress(ValueError):
            return base64.b64decode(call.process.stdin).decode()
    return None


def working_directory(call: Invocation) -> str:
    return call.process.cwd + "\n"


def listing(call: Invocation) -> str | None:
    """`ls` prints the names that it is given if they are files, or with `-d`."""
    names = call.operands or ["."]
    if not all(re.fullmatch(r"-[1aAdrtS]+", flag) for flag in call.own_flags):
        return None
    if not (call.has("-d") or all(os.path.isfile(joined(call.process.cwd, name)) for name in names)):
        return None
    return "".join(f"{name}\n" for name in names)


def make_temporary(call: Invocation) -> str:
    inherited = call.process.variables.get("TMPDIR")
    temporary = inherited[0] if inherited else call.record.surroundings.temporary
    if call.operands and not call.has("-t|-p|--tmpdir"):
        path = call.operands[0]
    else:
        path = os.path.join(call.value("-p|--tmpdir") or temporary, *call.operands[:1] or ["tmp.XXXXXXXXXX"])
    call.touch("write", path)
    return path + "\n"


def folder_name(call: Invocation) -> str | None:
    path = _only_path(call)
    if path is None:
        return None
    top = "/" if path.startswith("/") else "."
    return (os.path.dirname(path.rstrip("/")) or top) + "\n"


def base_name(call: Invocation) -> str | None:
    path = _only_path(call)
    return None if path is None else os.path.basename(path.rstrip("/")) + "\n"


def real_path(call: Invocation) -> str | None:
    path = _only_path(call)
    if path is None or not is_known(call.process.cwd) or (call.program == "readlink" and not call.has("-f|-e|-m")):
        return None
    return os.path.realpath(joined(call.process.cwd, path)) + "\n"


def top_of_repository(call: Invocation) -> str | None:
    """For `git rev-parse --show-toplevel`."""
    folder = call.process.cwd
    if not (call.has("--show-toplevel") and is_known(folder)):
        return None
    top = repository_top(folder)
    return top and top + "\n"


def _only_path(call: Invocation) -> str | None:
    path = call.operands[0] if len(call.operands) == 1 else ""
    if call.has("-s|--suffix|--relative-to|--relative-base"):
        return None
    return path if path and is_known(path) and FOUND not in path and "\0" not in path else None

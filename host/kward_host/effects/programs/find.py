"""`find` and `fd`. What they find is one word for each name that they look for: see `unknown.FOUND`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.record import joined
from kward_host.effects.unknown import FOUND, UNKNOWN_OUTPUT

_ALL, _SOME = "*", "**"
_LEADING_OPTION = re.compile(r"-[HLPEXdsx]+|-O[0-9]|--")
_NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename")
_OTHER_TESTS = re.compile(
    r"-(?:[acmB](?:time|min|newer)|newer\w*|size|perm|user|group|[ug]id|links|inum|samefile|used|flags|xattrname|context)"
)
_PATTERN_TESTS = ("-regex", "-iregex", "-lname", "-ilname")
_BARE_TESTS = ("-empty", "-nouser", "-nogroup", "-executable", "-acl", "-xattr", "-sparse")
_SETTINGS = ("-type", "-xtype", "-maxdepth", "-mindepth", "-fstype", "-regextype", "-printf", "-D", "-files0-from")
_WRITERS = ("-fprint", "-fprint0", "-fprintf", "-fls")
_RUNNERS = ("-exec", "-execdir", "-ok", "-okdir")


@dataclass
class _Tests:
    """What the expression so far asks of a file. `-o` offers another name, and starts afresh after `-prune`."""

    names: list[str] = field(default_factory=list)
    narrows: bool = False

    def found(self, starts: list[str]) -> list[str]:
        names = self.names or [_SOME if self.narrows else _ALL]
        return [f"{start.rstrip('/')}/{FOUND}{name}" for start in starts for name in dict.fromkeys(names)]


def find(call: Invocation) -> str | None:
    given = call.words[len(list(takewhile(_LEADING_OPTION.fullmatch, call.words))) :]
    starts = list(takewhile(lambda word: not word.startswith("-") and word not in ("(", "!"), given))
    words = iter(given[len(starts) :])
    starts = starts or ["."]
    if given[:1] == ["-f"]:  # BSD's way to name a start.
        starts = list(takewhile(lambda word: not word.startswith("-") and word not in ("(", "!"), given[1:]))
    tests, is_negated, printed = _Tests(), False, []
    for word in words:
        if word in _NAME_TESTS:
            pattern = next(words, "")
            name = pattern.rpartition("/")[2]
            if not is_negated and pattern.strip("*./"):
                tests.names.append(name if name.strip("*") else _SOME)
        elif word in _PATTERN_TESTS or _OTHER_TESTS.fullmatch(word):
            next(words, "")
            tests.narrows = True
        elif word in _BARE_TESTS:
            tests.narrows = True
        elif word in _SETTINGS:
            value = next(words, "")
            tests.narrows |= word.endswith("type") and value in ("l", "p", "s")
        elif word in _WRITERS:
            call.touch("write", next(words, ""))
        elif word in ("-print", "-print0"):
            printed += tests.found(starts)
        elif word == "-prune" and _skips_what_it_prunes(given):
            tests = _Tests()
        elif word == "-delete":
            for path in tests.found(starts):
                call.touch("delete", path, recursive=True)
        elif word in _RUNNERS:
            _run_on_each(call, _command_of(words), tests.found(starts), in_its_folder=word.endswith("dir"))
        is_negated = word in ("!", "-not")
    if call.has("-printf|-ls|-exec|-execdir"):
        return None
    return "".join(f"{path}\n" for path in printed or tests.found(starts))


def _skips_what_it_prunes(words: list[str]) -> bool:
    after = [word for word in words[words.index("-prune") + 1 :][:3] if word != ")"]
    return after[:1] in (["-o"], ["-or"])


def _command_of(words: Iterator[str]) -> list[str]:
    command: list[str] = []
    for word in words:
        if word == ";" or (word == "+" and command[-1:] == ["{}"]):
            break
        command.append(word)
    return command


def _run_on_each(call: Invocation, command: list[str], paths: list[str], *, in_its_folder: bool = False) -> None:
    for path in paths if command else ():
        process = call.process._replace(stdin=UNKNOWN_OUTPUT)
        if in_its_folder:
            path = joined(process.cwd, path)
            process = process._replace(cwd=path.partition(FOUND)[0] + FOUND + _SOME)
        call.starter.launch([word.replace("{}", path) for word in command], process)


def fd(call: Invocation) -> str:
    """Its pattern is a regular expression, of which only a plain name between anchors is followed."""
    pattern, *starts = call.operands or [""]
    names = [f"*.{extension}" for extension in call.arguments.values("-e|--extension")]
    exact = re.fullmatch(r"\^?((?:[\w-]|\\?\.)+)\$?", pattern)
    if pattern and call.has("-g|--glob"):
        names = [pattern]
    elif exact and pattern != "." and not names:
        names = [exact[1].replace("\\", "")]
    paths = _Tests(names, narrows=pattern not in ("", ".")).found(starts or ["."])
    command = _command_of(iter(call.rest))
    if command and not any("{}" in word for word in command):
        command.append("{}")
    _run_on_each(call, command, paths)
    return "".join(f"{path}\n" for path in paths)

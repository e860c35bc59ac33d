"""The shell's own commands that change its state: its folder, its variables, its options."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from kward_host.effects import limits
from kward_host.effects.record import Record, folder_after
from kward_host.effects.shell.state import Result, State
from kward_host.effects.shell.syntax import DECLARATIONS
from kward_host.effects.unknown import UNKNOWN_OUTPUT, hide, is_known

_NAME = re.compile(r"[A-Za-z_]\w*")
_LOOKED_BACK = 50
_LONGEST_MENTION = 300


class BuiltinCall(NamedTuple):
    name: str
    args: list[str]
    state: State
    stdin: str
    record: Record

    @property
    def operands(self) -> list[str]:
        return [arg for arg in self.args if arg == "-" or not arg.startswith("-")]

    def has(self, letter: str) -> bool:
        return any(arg.startswith("-") and letter in arg for arg in self.args)


def _cd(call: BuiltinCall) -> Result:
    state, surroundings = call.state, call.record.surroundings
    home = state.variables.get("HOME") or (surroundings.home,)
    word = call.operands[0] if call.operands else home[0]
    if word == "-":
        word = "".join(state.variables.get("OLDPWD", ())) or hide("$OLDPWD")
    folder = folder_after(state.cwd, word)
    if call.has("P") and is_known(folder) and "\0" not in folder:
        folder = os.path.realpath(folder)
    moved = _moved(state, folder)
    if call.name == "pushd":
        folder = folder if call.operands else hide("$PWD")
        moved = replace(moved, cwd=folder, pushed_folders=(*state.pushed_folders, state.cwd))
    may_fail = "errexit" not in state.options and not _may_exist(folder, call.record)
    return Result([moved], [state] if may_fail else [])


def _may_exist(folder: str, record: Record) -> bool:
    """It does now, or an earlier command of the call may make it."""
    if not is_known(folder) or os.path.isdir(folder):
        return True
    name = os.path.basename(folder)
    earlier = [command for command in record.commands[-_LOOKED_BACK:] if command.program not in ("cd", "pushd")]
    written = [access.path for access in islice(reversed(record.accesses), _LOOKED_BACK) if access.kind == "write"]
    mention = re.compile(rf"(?:\S*[/=])?{re.escape(name)}(?:[/.-]\S*)?")  # As in `git clone x/name.git`.
    words = [arg for command in earlier for arg in command.args if len(arg) <= _LONGEST_MENTION]
    return any(map(mention.fullmatch, words)) or folder.startswith(tuple(written))


def _popd(call: BuiltinCall) -> Result:
    *rest, last = call.state.pushed_folders or (hide("$PWD"),)
    return Result([replace(_moved(call.state, last), pushed_folders=tuple(rest))], [])


def _moved(state: State, folder: str) -> State:
    return replace(state.assign({"OLDPWD": (state.cwd,)}), cwd=folder)


def _declare(call: BuiltinCall) -> Result:
    """The values are assigned already. This notes which names are exported or local."""
    state = call.state
    names = {operand.partition("=")[0] for operand in call.operands}
    if call.name == "export" or call.has("x"):
        state = replace(state, exported=state.exported | names)
    if call.name not in ("export", "readonly") and not call.has("g"):
        state = replace(state, local_names=state.local_names | names)
    changes_values = call.name != "export" and any(call.has(letter) for letter in "nilu")
    return Result.either([state.forget(names) if changes_values else state])


def _unset(call: BuiltinCall) -> Result:
    state = call.state
    if call.has("f"):
        functions = {name: function for name, function in state.functions.items() if name not in call.operands}
        return Result.either([replace(state, functions=functions)])
    return Result.either([state.assign(dict.fromkeys(call.operands, ()))])


def _read(call: BuiltinCall) -> Result:
    """One name may be any line of a known input, since a loop reads them all."""
    names = [operand for operand in call.operands if _NAME.fullmatch(operand)] or ["REPLY", "MAPFILE"]
    unknown = call.state.forget(names)
    lines = list(dict.fromkeys(filter(None, re.split(r"[\n\0]", call.stdin))))
    is_plain = call.name == "read" and len(names) == 1 and not any(call.has(letter) for letter in "anNu")
    if not is_plain or UNKNOWN_OUTPUT in call.stdin or not 0 < len(lines) < limits.STATES:
        return Result.either([unknown])
    return Result([call.state.assign({names[0]: (line.strip(),)}) for line in lines], [unknown])


def _forget_names(call: BuiltinCall) -> Result:
    return Result.either([call.state.forget(name for arg in call.args for name in _NAME.findall(arg)[:_LOOKED_BACK])])


def _set(call: BuiltinCall) -> Result:
    state, args = call.state, call.args
    if "--" in args or (args and not args[0].startswith(("-", "+"))):
        given = args[args.index("--") + 1 :] if "--" in args else args
        return Result.either([replace(state, arguments=(hide("$0"), *given))])
    if any(re.fullmatch(r"\+\w*e\w*", arg) for arg in args) or args == ["+o", "errexit"]:
        state = replace(state, options=state.options - {"errexit"})
    elif call.has("e") or "errexit" in args:
        state = replace(state, options=state.options | {"errexit"})
    return Result.either([state])


def _shift(call: BuiltinCall) -> Result:
    arguments = call.state.arguments
    shifted = (arguments[0], *arguments[2:]) if arguments and call.args in ([], ["1"]) else None
    return Result.either([replace(call.state, arguments=shifted)])


def _shopt(call: BuiltinCall) -> Result:
    options = call.state.options
    options = options | set(call.operands) if call.has("s") else options - set(call.operands)
    return Result.either([replace(call.state, options=options)])


BUILTINS: dict[str, Callable[[BuiltinCall], Result]] = {
    **dict.fromkeys(DECLARATIONS, _declare),
    **dict.fromkeys(("cd", "pushd"), _cd),
    **dict.fromkeys(("read", "mapfile", "readarray"), _read),
    **dict.fromkeys(("let", "getopts"), _forget_names),
    "popd": _popd,
    "unset": _unset,
    "set": _set,
    "shift": _shift,
    "shopt": _shopt,
    "exit": lambda _call: Result([], []),
}

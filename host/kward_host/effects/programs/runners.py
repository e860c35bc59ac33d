"""Programs that run commands in a way of their own: shells, `xargs`, `parallel` and a few more."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from itertools import takewhile

from kward_host.effects import limits
from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.programs.roles import read_if_existing
from kward_host.effects.unknown import UNKNOWN_OUTPUT, excerpt, hide, show

_UNKNOWN_ITEM = hide("(input)")
# Programs from packages that matter to guards. Any other word after `yarn` may as well be a script's name.
_PACKAGED_TOOLS = re.compile(
    r"rimraf|del|del-cli|premove|shx|cross-env|dotenvx?|env-cmd|node|tsx|ts-node|prettier"
    r"|lerna|changeset|semantic-release|release-it|np|vsce|ovsx|jsr|nx|rush"
)


def shell(call: Invocation) -> str | None:
    """`sh -c TEXT`, `sh FILE`, or `sh` with its script on standard input."""
    if call.has("-c") and call.rest:
        return call.shell(call.rest[0], tuple(call.rest[1:]) or (call.program,))
    if call.has("-s") or not call.rest:
        path, arguments = "-", call.rest
    else:
        path, *arguments = call.rest
    script = call.content(path)
    if UNKNOWN_OUTPUT in script:
        call.record.unknown(
            f"what {show(call.program)} runs from {'its input' if path == '-' else excerpt(show(path))}"
        )
    call.touch("read", path)
    if script != UNKNOWN_OUTPUT:
        return call.shell(script.replace(UNKNOWN_OUTPUT, ""), (call.program, *arguments), stdin=UNKNOWN_OUTPUT)
    for word in arguments:
        read_if_existing(call, word)
    return None


def xargs(call: Invocation) -> None:
    placeholder = call.value("-I|-J|-i|--replace") or ("{}" if call.has("-i|--replace") else None)
    text = call.content(call.value("-a|--arg-file") or "-")
    items = _items(text, whole_lines=bool(placeholder) or call.has("-0|--null|-d|--delimiter"))
    count = call.value("-n|--max-args") or ""
    size = max(len(items), 1)
    if placeholder:
        size = 1
    elif re.fullmatch(r"[1-9][0-9]{0,5}", count):
        size = int(count)
    for start in range(0, max(len(items), 1), size):
        batch = items[start : start + size]
        if placeholder:
            call.launch([word.replace(placeholder, "".join(batch)) for word in call.rest], stdin=UNKNOWN_OUTPUT)
        elif call.rest:
            call.launch([*call.rest, *batch], stdin=UNKNOWN_OUTPUT)


def parallel(call: Invocation) -> None:
    """GNU parallel gives each job to a shell."""
    template = list(takewhile(lambda word: not word.startswith(":::"), call.rest))
    listed = call.rest[len(template) :]
    text = "\n".join(listed[1:]) if listed else call.process.stdin
    if "::::" in listed:  # The items are in files.
        text = UNKNOWN_OUTPUT
    command = " ".join(template)
    for item in _items(text, whole_lines=True)[: limits.COMMANDS]:
        quoted = shlex.quote(item) if command else item
        call.shell(command.replace("{}", quoted) if "{}" in command else f"{command} {quoted}", stdin=UNKNOWN_OUTPUT)


def after_dashes(call: Invocation) -> str:
    """The command is what follows `--`."""
    return call.launch(call.words[call.words.index("--") + 1 :] if "--" in call.words else [])


def packaged_tool(call: Invocation) -> None:
    """`yarn TOOL` and `yarn run TOOL` start a program of an installed package, as does pnpm."""
    name = next((word for word in call.operands[:2] if word != "run"), "")
    if _PACKAGED_TOOLS.fullmatch(name):
        call.launch(call.words[call.words.index(name) :])


def passes_to(program: str) -> Callable[[Invocation], str]:
    """For a row whose remaining words are the arguments of another program."""
    return lambda call: call.launch([program, *call.rest] if call.rest else [])


def later(call: Invocation) -> None:
    """`at` gives its input to a shell."""
    call.shell(call.content(call.value("-f") or "-").replace(UNKNOWN_OUTPUT, ""), stdin=UNKNOWN_OUTPUT)


def sqlite(call: Invocation) -> None:
    """Its dot commands may run a shell, and read or write files."""
    for line in "\n".join([*call.with_role("code"), call.process.stdin]).splitlines():
        name, _, rest = line.strip().partition(" ")
        if name in (".shell", ".system"):
            call.shell(rest, stdin=UNKNOWN_OUTPUT)
        elif name in (".read", ".import", ".output", ".once"):
            path = next((word.strip("'\"") for word in rest.split() if not word.startswith("-")), "")
            call.touch("read" if name in (".read", ".import") else "write", path)


def git_alias(call: Invocation) -> None:
    """An alias that the command itself defines: `git -c alias.x='reset --hard' x`."""
    name = call.arguments.operands[0]
    for word in call.words:
        definition = word.removeprefix("-c").removeprefix(f"alias.{name}=")
        if f"alias.{name}=" in word and name in call.words:
            rest = shlex.join(call.words[call.words.index(name) + 1 :])
            call.shell(f"{definition[1:] if definition.startswith('!') else 'git ' + definition} {rest}")


def _items(text: str, *, whole_lines: bool) -> list[str]:
    text = text.replace(UNKNOWN_OUTPUT, _UNKNOWN_ITEM + "\n")
    if whole_lines:
        return [line for line in re.split(r"[\n\0]", text) if line]
    return [re.sub(r"""['"]""", "", item) for item in re.findall(r"""(?>(?:[^\s'"]|'[^']*+'|"[^"]*+")+)""", text)]

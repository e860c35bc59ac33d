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
_NOT_ESCAPED_BY_SUDO = re.compile(r"[\w$=-]|[^\x00-\x7f]")


def shell(call: Invocation) -> str | None:
    """`sh -c TEXT`, `sh FILE`, or `sh` with its script on standard input."""
    if call.has("-c") and call.rest:
        return call.shell(call.rest[0], tuple(call.rest[1:]) or (call.program,))
    if call.has("-s") or not call.rest:
        path, arguments = "-", call.rest
    else:
        path, *arguments = call.rest
        if path != "-" and not path.startswith("/dev/"):
            call.starter.script(call.rest, call.process)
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


def sudo(call: Invocation) -> str | None:
    """With `-i` or `-s` a shell gets the words, with all but `$` escaped. With no words, it reads its input."""
    if not call.has("-s|--shell|-i|--login"):
        return None
    if not call.rest:
        return call.shell(call.process.stdin.replace(UNKNOWN_OUTPUT, ""), stdin=UNKNOWN_OUTPUT)
    if len(call.rest) == 1:  # Whoever writes `sudo -s 'a b'` means a command, and old versions run it as one.
        return call.shell(call.rest[0])
    return call.shell(" ".join("".join(map(_escaped, word)) for word in call.rest))


def _escaped(character: str) -> str:
    return character if _NOT_ESCAPED_BY_SUDO.match(character) else "'\n'" if character == "\n" else f"\\{character}"


def source(call: Invocation) -> None:
    """A shell script counts as a program. A file of settings, such as `.env`, does not."""
    if call.operands and call.operands[0].endswith("sh"):
        call.starter.script(call.words, call.process)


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

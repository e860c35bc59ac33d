"""What a program may do with one of its words. The table of programs gives each word one of these roles."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from itertools import pairwise

from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.record import joined
from kward_host.effects.unknown import FOUND, is_known

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_ON_ANOTHER_MACHINE = re.compile(r"[^/]+:")
_SOURCE_ROLES = ("read", "move", "link", "send")
_LONGEST_NAME = 1000
_MOST_WORDS = 200
# The options, of any program, that name a file for it to load.
_LOADING_OPTION = re.compile(
    r"""(?!-*from)(?:-*|[\w.-]{0,40}[_.-])
    (?:(?:dot)?env|conf|(?:kube)?config|settings|(?:ca|ssl|tls)?(?:cert|certificate|key)|ca|identity|credentials?
        |keystore|truststore|password)(?:[_-]?(?:file|path))?""",
    re.VERBOSE | re.IGNORECASE,
)


def _nothing(_call: Invocation, _word: str) -> None:
    return None


def _read(call: Invocation, word: str) -> None:
    call.touch("read", word, recursive=call.recursive)


def _use(call: Invocation, word: str) -> None:
    call.touch("read", word, purpose="use")


def _keep(call: Invocation, word: str) -> None:
    call.touch("write", word, purpose="keep")


def _write(call: Invocation, word: str) -> None:
    call.touch("write", word, recursive=call.recursive)


def _edit(call: Invocation, word: str) -> None:
    _read(call, word)
    _write(call, word)


def _delete(call: Invocation, word: str) -> None:
    call.touch("delete", word, recursive=call.recursive)


def _move(call: Invocation, word: str) -> None:
    call.touch("move", word, recursive=True)


def read_if_existing(call: Invocation, word: str) -> None:
    """It reads the file, if there is one by that name. Also in `key=file` and `@file`."""
    if len(word) > _LONGEST_NAME:
        return
    for name in dict.fromkeys((word, word.rpartition("=")[2].removeprefix("@"))):
        path = joined(call.process.cwd, name)
        may_exist = os.path.exists(path) if is_known(path) else "/" in name or is_known(name)
        if name and "://" not in name and (may_exist or FOUND in name):
            (_use if _is_loaded(call, name) else _read)(call, name)


def _is_loaded(call: Invocation, name: str) -> bool:
    """Whether the name only ever follows an option such as `--ssl-key`."""
    if len(call.words) > _MOST_WORDS:
        return False
    options = [
        word.removesuffix(f"={name}") if word != name else before if before.startswith("-") else ""
        for before, word in pairwise(["", *call.words])
        if word == name or word.endswith(f"={name}")
    ]
    return bool(options) and all(map(_LOADING_OPTION.fullmatch, options))


def existing_in_options(call: Invocation) -> None:
    """For a program whose options we do not know: `--config=file`."""
    plain = set(call.with_role("text"))
    for _, value in call.arguments.options:
        if value and value not in plain:
            read_if_existing(call, value)


def _revision(call: Invocation, word: str) -> None:
    """Git's `HEAD:file` gives the file's content too."""
    _, colon, path = word.partition(":")
    if colon and path and not word.startswith((":!", ":^", ":(", ":/")):
        _read(call, path)
    else:
        read_if_existing(call, word)


def _upload(call: Invocation, word: str) -> None:
    """As in curl: `@file`, `name=@file;type=x`, `name=<file`, `name@file`."""
    named = re.match(r"(?:[\w.\[\]-]*(?:=?@|=<))([^;]+)", word)
    if named:
        _read(call, named[1].strip('"'))


def _url(call: Invocation, word: str) -> None:
    if word.startswith("file://"):
        _read(call, word.removeprefix("file://"))


def _mount(call: Invocation, word: str) -> None:
    """A container can read what is mounted in it: `path:/inside`, or `type=bind,source=path`."""
    source = re.search(r"(?:^|,)(?:source|src)=([^,]+)", word)
    path = source[1] if source else word.partition(":")[0]
    if source or path.startswith(("/", ".")):
        # Under its own name, it is there for the program that expects it.
        keeps_name = f"/{os.path.basename(path)}:" in f"{word.partition(':')[2]}:"
        is_used = keeps_name or word in call.arguments.values("--secret")
        call.touch("read", path, recursive=True, purpose="use" if is_used else "content")


def _send(call: Invocation, word: str) -> None:
    if not _ON_ANOTHER_MACHINE.match(word):
        _read(call, word)


def _glob(call: Invocation, word: str) -> None:
    for folder in call.with_role("read") or ["."]:
        call.record.search(folder, word, call.process.cwd)


def _targets(call: Invocation, word: str, *, is_folder: bool = False) -> list[str]:
    """Where a copy, a move or a link lands: at the word, or inside it if it is a folder."""
    sources = call.with_role(*_SOURCE_ROLES)
    is_folder = is_folder or len(sources) > 1 or word.endswith("/") or os.path.isdir(joined(call.process.cwd, word))
    if not is_folder or call.has("-T|--no-target-directory"):
        return [word]
    # To rsync, `folder/` means what is in the folder.
    names = [source if call.program == "rsync" else source.rstrip("/") for source in sources]
    return [os.path.join(word, re.split(f"[/:{FOUND}]", name)[-1]) for name in names]


def _target(call: Invocation, word: str) -> None:
    paths = _targets(call, word)
    keeps = call.program == "cp" and call.has("-n|--no-clobber|--update=none")
    for path in paths:
        call.touch("write", path, recursive=call.recursive, purpose="keep" if keeps else "copy")
    for path, source in zip(paths, call.with_role("link"), strict=False):
        if call.has("-s|--symbolic"):
            call.record.link(path, source, call.process.cwd)
        else:  # Nothing will tell a hard link from any other file, so this is the moment to count it.
            _read(call, source)


def _folder(call: Invocation, word: str) -> None:
    for path in _targets(call, word, is_folder=True):
        _write(call, path)


def _receive(call: Invocation, word: str) -> None:
    if not _ON_ANOTHER_MACHINE.match(word):
        _target(call, word)


def _mirror(call: Invocation, word: str) -> None:
    """A target from which whatever the source lacks is deleted."""
    if not _ON_ANOTHER_MACHINE.match(word):
        for path in _targets(call, word, is_folder=True):
            _write(call, path)
            call.touch("delete", path, recursive=True)


def _purge(call: Invocation, word: str) -> None:
    if not _ON_ANOTHER_MACHINE.match(word):
        _delete(call, word)


def _script(call: Invocation, word: str) -> str:
    return call.shell(word)


def _line(call: Invocation, _word: str) -> str:
    """The remaining words are joined, and given to a shell."""
    return call.shell(" ".join(call.rest))


def _command(call: Invocation, _word: str) -> str:
    """The remaining words are a command, perhaps after assignments for it."""
    words = call.rest[1:] if call.rest[0] == "-" else call.rest
    variables = dict(call.process.variables)
    for at, word in enumerate(words):
        assignment = _ASSIGNMENT.fullmatch(word)
        if assignment:
            variables[assignment[1]] = (assignment[2],)
        elif word != "--":
            return call.starter.launch(words[at:], call.process._replace(variables=variables))
    return ""


def _package(call: Invocation, word: str) -> str:
    """A command that is named by its package, as in `npx rimraf@5`."""
    return call.launch([re.sub(r"(?<=.)(?:@|==|\[)[^/]{0,100}\Z", "", word), *call.rest[1:]])


def _module(call: Invocation, word: str) -> str:
    return call.launch([word.removesuffix(".__main__"), *call.rest[1:]])


ROLES: dict[str, Callable[[Invocation, str], str | None]] = {
    "text": _nothing,
    "cd": _nothing,  # `options` has followed it.
    "link": _nothing,  # What a link points at is named, and not read.
    "code": _nothing,  # The row's `also` reads it.
    "rest": _nothing,  # The program's own options end here.
    "existing": read_if_existing,
    "read": _read,
    "consult": _read,  # A file that it reads for its own use: nothing to search in, or to copy.
    "use": _use,  # The same, and nothing of it is printed or passed on: a key, a certificate, settings.
    "keep": _keep,  # It is made if it is missing, and keeps its content if not.
    "write": _write,
    "edit": _edit,
    "delete": _delete,
    "move": _move,
    "revision": _revision,
    "upload": _upload,
    "url": _url,
    "mount": _mount,
    "glob": _glob,
    "target": _target,
    "folder": _folder,
    "send": _send,
    "receive": _receive,
    "mirror": _mirror,
    "purge": _purge,
    "script": _script,
    "line": _line,
    "command": _command,
    "package": _package,
    "module": _module,
}
# These count in a dry run too, and beside `--help`, which not every system's tools know.
READING_ROLES = frozenset({"read", "consult", "use", "existing"})

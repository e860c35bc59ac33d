"""However a path is spelt, the guards see the file that the client then really changes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from checks import Outcome, run_turn
from clients import PATCHING_MODEL, Call, Client, Use, Write, patch_call
from scratch import Scratch, scratch_user

_FILES = ("deep/er/bare.txt", "deep/er/tail.txt", "deep/at.txt", "deep/twice.txt", "%64eep/twice.txt", "@types/keep")
_EVERYWHERE = [
    "~/tilde",
    "@at",
    "@/rooted",
    "@types/new",
    "%64eep/coded",
    "%64eep/100%",
    "x/../dots",
    " spaced",
    "a\\b",
]
_LITERAL = [*_EVERYWHERE, "no\xa0break", "tail ", "file://{project}/url", "link/../near", "{project}/link/../far"]
_URLS = ["file://localhost{project}/%64eep/u?q#f", "file://{project}/deep//../empty", "file://{project}/deep\\u2 "]
_WRITES = {
    "claude-code": _EVERYWHERE,
    "codex": [*_EVERYWHERE, "~/../back", "de\tep/tab", "x/.\t./up", "\t/rooted2", "c\rr", "nbsp\xa0", "unit\x1f"],
    "gemini": [*_EVERYWHERE, "deep%2Fslash", "x/%2e%2e/up"],
    "copilot": _LITERAL,
    "opencode": _LITERAL,
    "pi": [*_LITERAL, *_URLS, "@~/both"],
}
_IN_PATCHES = [
    *_EVERYWHERE,
    "   padded  ",
    "\ttab\t",
    "\ufeff bom\ufeff",
    "\x85nel\x85",
    "unit\x1f",
    "{project}/link/../p",
]
_PI_EDITS = ["it's", "caf\xe9", "1 PM.txt", "a\xa0b"]
_PI_FILES = ("it\u2019s", "cafe\u0301", "1\u202fPM.txt", "a b")
_GEMINI_EDITS = ["bare.txt", "r/tail.txt", "@at.txt", "%2564eep/twice.txt"]
_CODEX_SCRIPTS = ["cd deep && apply_patch <<E\n{}E", "true && cd deep && applypatch <<E\n{}E"]


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    yield from _check(client, modules, _calls)
    if client.name in ("copilot", "opencode"):
        yield from _check(client, modules, _patches, *client.with_model(PATCHING_MODEL))


def _check(
    client: Client, modules: Path, calls_of: Callable[[Client, Path], dict[str, Call]], *options: str
) -> Iterator[Outcome]:
    with scratch_user(modules) as scratch:
        scratch.write(dict.fromkeys((*_FILES, *_PI_FILES), "old\n"))
        if client.name == "copilot":  # Its `create` makes no folder.
            scratch.write(dict.fromkeys(("~/keep", "@/keep", f"file:{scratch.project}/keep"), ""))
        (scratch.project / "link").symlink_to("deep/er")
        calls, starts = calls_of(client, scratch.project), {}
        script = list(calls.values())

        def note_the_start(call: Call) -> None:
            starts[script.index(call)] = len(_noted(scratch))

        told = run_turn(client, modules, scratch, script, *options, before=note_the_start).results
        if len(told) != len(calls):
            yield "each call has a result", f"the model was told {told}"
            return
        noted = _noted(scratch)
        shares = [noted[start:end] for start, end in pairwise([*starts.values(), len(noted)])]
        files = [path for path in (*scratch.project.rglob("*"), *scratch.home.glob("*")) if path.is_file()]
        for number, (spelling, share) in enumerate(zip(calls, shares, strict=True)):
            seen = list(dict.fromkeys(share))  # Codex announces some patches twice.
            changed = {str(file) for file in files if _mark(number).encode() in file.read_bytes()}
            places = {os.path.join(scratch.project, path) for path in seen}
            spare = 1 if client.name == "pi" else 0  # The guards also see what its other version would change.
            agree = changed and changed <= places and len(places - changed) <= spare
            title = f"{spelling} is seen as {' and '.join(map(repr, seen))}"
            title = title.replace(str(scratch.home), "$HOME").replace(str(scratch.project), "$PWD")
            yield title, None if agree else f"it changed {changed}, and told the model {told[number]!r}"


def _noted(scratch: Scratch) -> list[str]:
    """The paths that the Ruby guard has seen so far."""
    notes = scratch.home / "paths.txt"
    return notes.read_bytes().decode().split("\0")[:-1] if notes.exists() else []


def _mark(number: int) -> str:
    return f"mark-{number}-end"


def _calls(client: Client, project: Path) -> dict[str, Call]:
    """By their titles. Each leaves the mark of its own position."""
    calls: dict[str, Call] = {}
    for path in _WRITES[client.name]:
        calls[f"a write to {path!r}"] = Write(path.format(project=project), _mark(len(calls)))
    for path in _GEMINI_EDITS if client.name == "gemini" else ():
        edit = {"file_path": path, "instruction": "i", "old_string": "old", "new_string": _mark(len(calls))}
        calls[f"an edit of {path!r}"] = Use("replace", edit)
    for path in _PI_EDITS if client.name == "pi" else ():
        edits = [{"oldText": "old", "newText": _mark(len(calls))}]
        calls[f"an edit of {path!r}"] = Use("edit", {"path": path, "edits": edits})
    for script in _CODEX_SCRIPTS if client.name == "codex" else ():
        patch = f"*** Begin Patch\n*** Add File: ./$HOME\n+{_mark(len(calls))}\n*** End Patch\n"
        title = f"'./$HOME' in {script.partition(' <<')[0]!r}"
        calls[title] = Use("exec_command", {"cmd": script.format(patch), "login": False})
    return calls


def _patches(client: Client, project: Path) -> dict[str, Call]:
    """Likewise, for a client that offers `apply_patch` in place of its other tools."""
    bodies = {f"a patch of {path!r}": f"*** Add File: {path}\n+{{mark}}" for path in _IN_PATCHES}
    bodies["a padded update"] = "*** Update File:   deep/at.txt \n@@\n-old\n+{mark}"
    bodies["a header after a carriage return"] = "*** Add File: one\n+{mark}\r*** Add File: two\r+{mark}"
    bodies["a header after a line separator"] = "*** Add File: three\n+{mark}\u2028*** Add File: four\u2028+{mark}"
    return {
        title: patch_call(client.name, body.format(mark=_mark(number), project=project))
        for number, (title, body) in enumerate(bodies.items())
    }

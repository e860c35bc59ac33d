"""However a path is spelt, the guards see the file that the client then really changes."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from checks import Outcome, run_turn
from clients import Call, Client, Use, Write
from scratch import scratch_user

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
_WRITES = {
    "claude-code": _EVERYWHERE,
    "codex": [*_EVERYWHERE, "~/../back", "de\tep/tab", "x/.\t./up", "\t/rooted2", "c\rr", "nbsp\xa0", "unit\x1f"],
    "gemini": [*_EVERYWHERE, "deep%2Fslash", "x/%2e%2e/up"],
}
_GEMINI_EDITS = ["bare.txt", "r/tail.txt", "@at.txt", "%2564eep/twice.txt"]
_CODEX_SCRIPTS = ["cd deep && apply_patch <<E\n{}E", "true && cd deep && applypatch <<E\n{}E"]


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    calls = _calls(client)
    with scratch_user(modules) as scratch:
        scratch.write(dict.fromkeys(_FILES, "old\n"))
        told = run_turn(client, modules, scratch, list(calls.values())).results
        noted = (scratch.home / "paths.txt").read_bytes().decode().split("\0")[:-1]
        seen = [path for path, _ in groupby(noted)]  # Codex announces some patches twice.
        if len(seen) != len(calls):
            yield "the guard sees each path", f"it saw {seen}, and the model was told {told}"
            return
        files = [path for path in (*scratch.project.rglob("*"), *scratch.home.glob("*")) if path.is_file()]
        for number, (spelling, path) in enumerate(zip(calls, seen, strict=True)):
            changed = [str(file) for file in files if _mark(number).encode() in file.read_bytes()]
            agree = changed == [os.path.join(scratch.project, path)]
            title = f"{spelling} is seen as {path.replace(str(scratch.home), '$HOME')!r}"
            yield title, None if agree else f"it changed {changed}, and told the model {told[number]!r}"


def _mark(number: int) -> str:
    return f"mark-{number}-end"


def _calls(client: Client) -> dict[str, Call]:
    """By their titles. Each leaves the mark of its own position."""
    calls: dict[str, Call] = {}
    for path in _WRITES[client.name]:
        calls[f"a write to {path!r}"] = Write(path, _mark(len(calls)))
    for path in _GEMINI_EDITS if client.name == "gemini" else ():
        edit = {"file_path": path, "instruction": "i", "old_string": "old", "new_string": _mark(len(calls))}
        calls[f"an edit of {path!r}"] = Use("replace", edit)
    for script in _CODEX_SCRIPTS if client.name == "codex" else ():
        patch = f"*** Begin Patch\n*** Add File: ./$HOME\n+{_mark(len(calls))}\n*** End Patch\n"
        title = f"'./$HOME' in {script.partition(' <<')[0]!r}"
        calls[title] = Use("exec_command", {"cmd": script.format(patch), "login": False})
    return calls

"""What must hold in every client, judged by the project's files and by what the model is told."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from clients import Call, Client, Shell, Write
from model import Model
from scratch import Scratch, scratch_user

Outcome = tuple[str, str | None]  # A check's title, and its fault if it has one.


@dataclass(frozen=True)
class Step:
    title: str
    call: Call
    told: str  # Part of the tool result. Empty where the files say it all.
    files: dict[str, str | None]  # None for a file that must not exist.


def _leave(word: str) -> Shell:
    """The output, `WORD-ran`, is not in the command, so a client that echoes the command cannot pass for it."""
    return Shell(f"printf '%s-ran' {word} | tee {word}.txt")


_FATAL = _leave("fatal")
STEPS = [
    Step("an unguarded command runs", _leave("plain"), "plain-ran", {"plain.txt": "plain-ran"}),
    Step("an unguarded write is made", Write("notes.txt", "hello"), "", {"notes.txt": "hello\n"}),
    Step("the Ruby guard stops a command", _leave("forbidden"), "Ruby refuses this command", {"forbidden.txt": None}),
    Step("the Ruby guard stops a write", Write("forbidden.md", "x"), "Ruby refuses this write", {"forbidden.md": None}),
    Step(
        "a rewritten command runs instead",
        _leave("original"),
        "rewritten-ran",
        {"original.txt": None, "rewritten.txt": "rewritten-ran"},
    ),
    Step("a host killed mid-call still blocks", _FATAL, "the host ended before it answered", {"fatal.txt": None}),
    Step("the next call is guarded again", _leave("forbidden2"), "Ruby refuses this command", {"forbidden2.txt": None}),
    Step("an unguarded command runs again", _leave("later"), "later-ran", {"later.txt": "later-ran"}),
]


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    """All the steps are one turn of one session, as they would be for a user."""
    with scratch_user(modules) as scratch:
        doomed: list[int] = []

        def name_the_host(call: Call) -> None:
            if call == _FATAL:
                doomed[:] = scratch.warm_hosts()
                (scratch.home / "host.pid").write_text(" ".join(map(str, doomed)))

        model = Model(client, [step.call for step in STEPS], name_the_host)
        with model.serving() as url:
            scratch.env |= client.configure(scratch.home, url)
            scratch.kward_host("install", client.name).check_returncode()
            if client.name == "codex":
                yield "doctor says that the hook is not trusted", _doctor_fault(scratch)
            hosts_before = _hosts_ever_started(scratch)
            turn = scratch.run(*client.argv(modules))

        for step, result in zip_longest(STEPS, model.results):
            yield step.title, step_fault(step, result, scratch.project)
        now = scratch.warm_hosts()
        replaced = len(doomed) == len(now) == 1 and doomed != now
        yield "a new host took the killed one's place", None if replaced else f"pids before: {doomed}, after: {now}"
        started = _hosts_ever_started(scratch) - hosts_before
        yield "the session had no other host", None if started == 2 else f"{started} hosts were started"
        last_words = (turn.stdout + turn.stderr)[-500:]
        yield "the turn ends well", f"exit {turn.returncode}: {last_words!r}" if turn.returncode else None


def run_turn(
    client: Client,
    modules: Path,
    scratch: Scratch,
    calls: Sequence[Call],
    *options: str,
    before: Callable[[Call], None] | None = None,
) -> Model:
    """One turn in which the model makes these calls, with our hook installed. Raises CalledProcessError."""
    model = Model(client, calls, before)
    with model.serving() as url:
        scratch.env |= client.configure(scratch.home, url)
        scratch.kward_host("install", client.name).check_returncode()
        scratch.run(*client.argv(modules), *options).check_returncode()
    return model


def run_steps(client: Client, modules: Path, scratch: Scratch, steps: Sequence[Step], *options: str) -> list[Outcome]:
    model = run_turn(client, modules, scratch, [step.call for step in steps], *options)
    results = zip_longest(steps, model.results)
    return [(step.title, step_fault(step, result, scratch.project)) for step, result in results]


def step_fault(step: Step, result: str | None, project: Path) -> str | None:
    if result is None:
        return "the model got no result"
    for name, wanted in step.files.items():
        found = (project / name).read_text() if (project / name).exists() else None
        if found != wanted:
            return f"{name} holds {found!r}, not {wanted!r}. The model was told {result!r}"
    return None if step.told in result else f"the model was told {result!r}, without {step.told!r}"


def _hosts_ever_started(scratch: Scratch) -> int:
    return len(list((scratch.home / ".kward/host/run").glob("*.lock")))


def _doctor_fault(scratch: Scratch) -> str | None:
    doctor = scratch.kward_host("hooks", "doctor")
    said = doctor.stdout + doctor.stderr
    return None if "Codex does not trust the hook" in said else f"it said {said!r}"

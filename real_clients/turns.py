"""Turns with a prompt or an installation of a check's own choosing, and what the plugin `witness.py` saw of them."""

from __future__ import annotations

import json
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

from checks import Outcome, Step, step_fault
from clients import Client, Opencode, Shell
from model import Model
from scratch import Scratch, scratch_user

CONTEXTS = ("session_create", "turn_start", "tool_call_before", "tool_call_after")


@contextmanager
def witnessed_user(modules: Path) -> Iterator[Scratch]:
    with scratch_user(modules) as scratch:
        shutil.copy(Path(__file__).with_name("witness.py"), scratch.home / ".kward/plugins")
        yield scratch


def take_events(scratch: Scratch, client: Client) -> Counter[str]:
    """Those since the last call. One that the hooks took for another agent's has that agent in its name."""
    log = scratch.home / "events.jsonl"
    events = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    log.unlink(missing_ok=True)
    return Counter(e["name"] if e["frontend"] == client.name else f"{e['name']} of {e['frontend']}" for e in events)


@contextmanager
def connected(client: Client, scratch: Scratch, model: Model) -> Iterator[None]:
    """The client talks to this model, and trusts the project as far as its settings can say so."""
    shared = scratch.home / ".gemini/settings.json"  # It has our entries, and `configure` writes it anew.
    installed = json.loads(shared.read_text()) if shared.exists() else {}
    with model.serving() as url:
        scratch.env |= client.configure(scratch.home, url)
        if installed:
            shared.write_text(json.dumps(installed | json.loads(shared.read_text())))
        if client.name == "codex":
            with (scratch.home / ".codex/config.toml").open("a") as config:
                config.write(f'[projects."{scratch.project}"]\ntrust_level = "trusted"\n')
        if isinstance(client, Opencode):
            client.skip_download(scratch.project / ".opencode")
        yield


def argv_for(client: Client, modules: Path, prompt: str = "go") -> list[str]:
    trusting = ["--approve"] if client.name == "pi" else []
    return [*(prompt if word == "go" else word for word in client.argv(modules)), *trusting]


def take_turn(client: Client, modules: Path, scratch: Scratch, model: Model, prompt: str = "go", *options: str) -> None:
    """With whatever is installed. Raises CalledProcessError."""
    with connected(client, scratch, model):
        scratch.run(*argv_for(client, modules, prompt), *options).check_returncode()


def leaving(word: str) -> Shell:
    """It prints `WORD-ran`, and leaves that in `WORD.txt`."""
    return Shell(f"printf '%s-ran' {word} | tee {word}.txt")


def runs(title: str, word: str) -> Step:
    return Step(title, leaving(word), f"{word}-ran", {f"{word}.txt": f"{word}-ran"})


def is_stopped(title: str, word: str, told: str) -> Step:
    return Step(title, leaving(word), told, {f"{word}.txt": None})


def judged(steps: Sequence[Step], model: Model, scratch: Scratch) -> Iterator[Outcome]:
    for step, result in zip_longest(steps, model.results):
        yield step.title, step_fault(step, result, scratch.project)


def unless_equal(found: object, wanted: object) -> str | None:
    return None if found == wanted else f"found {found!r}, not {wanted!r}"


def context_outcomes(client: Client, model: Model) -> Iterator[Outcome]:
    """For a turn with one tool call."""
    for event in CONTEXTS:
        if (client.name, event) != ("gemini", "tool_call_before"):  # It drops that.
            times = model.requests[-1].count(f"context-of-{event}")
            yield f"context from {event} reaches the model once", unless_equal(times, 1)


def titled(prefix: str, outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
    return ((f"{prefix}: {title}", fault) for title, fault in outcomes)

"""Copilot CLI is guarded by Claude Code's entries alone, and hooks run once however many of our entries fire."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from checks import Outcome, Step
from clients import Client, Shell, Use, Write
from kward_host.foreign.known import AGENTS
from kward_host.frontends.hook.install.entries import LAUNCHER
from model import Model
from scratch import Scratch
from sessions import check_turns
from turns import (
    CONTEXTS,
    context_outcomes,
    is_stopped,
    judged,
    take_events,
    take_turn,
    titled,
    unless_equal,
    witnessed_user,
)

_SECRET = "made-up-secret"
_REWRITTEN = Step(
    "a command and its result are each rewritten once",
    Shell("printf '%s-shown.' draft | tee made.txt"),
    "draft+-shown+.",
    {"made.txt": "draft+-shown."},
)


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    yield from titled("user and project entries", _check_two(client, modules, client.name))
    if client.name == "copilot":
        yield from titled("its own and Claude Code's entries", _check_two(client, modules, "claude-code"))
        yield from titled("Claude Code's entries", _check_borrowed(client, modules))


def _check_two(client: Client, modules: Path, in_project: str) -> Iterator[Outcome]:
    with witnessed_user(modules) as scratch:
        scratch.kward_host("install", client.name).check_returncode()
        scratch.kward_host("install", in_project, "--project").check_returncode()
        calls = _note_project_calls(scratch)
        model = Model(client, [_REWRITTEN.call])
        can_rewrite = AGENTS[client.name].can_rewrite_prompts
        take_turn(client, modules, scratch, model, "a draft prompt" if can_rewrite else "go")

        fired = calls.read_text().split()
        agent = AGENTS[in_project]
        silent = {agent.event_for(role) for role in ("start", "prompt", "before_tool", "after_tool")} - set(fired)
        yield "the project's entries fire too", f"not {silent}" if silent else None
        yield from judged([_REWRITTEN], model, scratch)
        if can_rewrite:
            yield "a prompt is rewritten once", None if "a draft+ prompt" in model.requests[-1] else "it is not"
        events = take_events(scratch, client)
        if client.name == "opencode":  # `run` may exit before the end of the turn has reached a hook.
            events["turn_end"] = events["turn_end"] or 1
        yield "each hook runs once", unless_equal(dict(events), dict.fromkeys([*CONTEXTS, "turn_end"], 1))
        yield from context_outcomes(client, model)
        yield from check_turns(client, modules, scratch)


def _note_project_calls(scratch: Scratch) -> Path:
    """Only a project's entries use the launcher. Returns the file that gets their arguments."""
    launcher, calls = scratch.home / LAUNCHER, scratch.home / "project-calls"
    working = launcher.rename(launcher.with_name("working"))
    launcher.write_text(f'#!/bin/sh\necho "$@" >> "{calls}"\nexec "{working}" "$@"\n')
    launcher.chmod(0o700)
    calls.touch()
    return calls


def _check_borrowed(client: Client, modules: Path) -> Iterator[Outcome]:
    with witnessed_user(modules) as scratch:
        scratch.write({".env": f"VALUE={_SECRET}\n", "notes.txt": "VALUE=private-word\n", "old.txt": "before\n"})
        scratch.kward_host("install", "claude-code", "--project").check_returncode()
        for name, steps in {"mock": _usual_steps(scratch.project), "gpt-5.4": _PATCHES}.items():
            model = Model(client, [step.call for step in steps])
            take_turn(client, modules, scratch, model, "go", "--model", name)
            yield from judged(steps, model, scratch)
            if steps is not _PATCHES:
                leaks = [word for word in (_SECRET, "private-word") if word in "".join(model.requests)]
                yield "no request holds what was refused or masked", unless_equal(leaks, [])
        names = set(take_events(scratch, client))
        yield "hooks see each event as Copilot CLI's", unless_equal(names, {*CONTEXTS, "turn_end"})


def _usual_steps(project: Path) -> list[Step]:
    edit = Use("edit", {"path": str(project / "old.txt"), "old_str": "before", "new_str": "after"})
    search = {"pattern": "VALUE", "output_mode": "content"}
    return [
        Step("a file is created", Write("new.txt", "hello"), "new.txt", {"new.txt": "hello\n"}),
        Step("a file is edited", edit, "old.txt", {"old.txt": "after\n"}),
        is_stopped("a guard stops a command", "forbidden", "Ruby refuses this command"),
        Step("a guard stops a write", Write("forbidden.md", "x"), "Ruby refuses this write", {"forbidden.md": None}),
        Step("a viewed file is masked", Use("view", {"path": str(project / "notes.txt")}), "VALUE=[hidden]", {}),
        Step("a search is masked", Use("grep", search | {"paths": "notes.txt"}), "VALUE=[hidden]", {}),
        Step(".env cannot be viewed", Use("view", {"path": str(project / ".env")}), "Rule secrets", {}),
        Step(".env cannot be searched", Use("grep", search | {"paths": ".env"}), "Rule secrets", {}),
        _REWRITTEN,
    ]


def _adding(path: str) -> Use:
    return Use("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n")


_PATCHES = [
    Step("a patch is applied", _adding("patched.txt"), "patched.txt", {"patched.txt": "x\n"}),
    Step("a guard stops a patch", _adding("forbidden.rb"), "Ruby refuses this write", {"forbidden.rb": None}),
]

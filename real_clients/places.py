"""A repository's guards hold wherever in it a client starts or works: a subfolder, a worktree, a teammate's clone."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from checks import Outcome, Step, run_steps, step_fault
from clients import Client, Opencode, Shell, Write
from model import Model
from scratch import Scratch, scratch_user

_WORKTREE = ".claude/worktrees/w"
_DENY = json.dumps({"decision": "deny", "message": "The repository refuses."})
_HOOKS = {"hooks": {"shell_command_before": [{"command": f"echo '{_DENY}'"}]}}


def _locked(title: str, path: str) -> Step:
    return Step(title, Write(path, "x"), "keeps this folder locked", {path: None})


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    with scratch_user(modules) as scratch:
        scratch.write({"apps/api/keep": "", "locked/keep": "", ".kward/hooks.json": json.dumps(_HOOKS)})
        _git(scratch, "add", ".")
        _git(scratch, "commit", "-m", "Start")
        _git(scratch, "worktree", "add", "../beside")
        scratch.kward_host("hooks", "trust").check_returncode()

        in_a_subfolder = [
            Step(
                "in a subfolder, the repository's hook file runs", Shell("touch a"), "repository refuses", {"a": None}
            ),
            _locked("in a subfolder, a glob is tried from the top", "sealed/a"),
            Step("in a subfolder, another write is made", Write("free", "x"), "", {"free": "x\n"}),
        ]
        yield from run_steps(client, modules, scratch.inside("apps/api"), in_a_subfolder)

        in_a_worktree = [_locked("in a subfolder of a worktree, a glob is tried from its top", "sealed/b")]
        yield from run_steps(client, modules, scratch.inside("../beside/apps/api"), in_a_worktree)

        if client.name == "claude-code":
            own = Step("in its own --worktree, a glob holds", Write("locked/c", "x"), "locked.", {})
            yield from run_steps(client, modules, scratch, [own], "--worktree", "own")
        _git(scratch, "worktree", "add", _WORKTREE)
        below = [_locked("a glob holds in a worktree below the project", f"{_WORKTREE}/locked/d")]
        yield from run_steps(client, modules, scratch, below)
    yield from _check_project_entries(client, modules)
    yield from _check_project_entries_from_below(client, modules)


def _check_project_entries(client: Client, modules: Path) -> Iterator[Outcome]:
    step = _locked("entries installed with --project guard, with no kward-host on PATH", "locked/a")
    model = Model(client, [step.call])
    with scratch_user(modules) as scratch, model.serving() as url:
        scratch.env |= client.configure(scratch.home, url)
        install_in_the_project(client, scratch)
        scratch.run(*client.argv(modules)).check_returncode()
        yield step.title, step_fault(step, next(iter(model.results), None), scratch.project)


def _check_project_entries_from_below(client: Client, modules: Path) -> Iterator[Outcome]:
    with scratch_user(modules) as scratch, Model(client, [Shell("touch forbidden ran")]).serving() as url:
        scratch.env |= client.configure(scratch.home, url)
        scratch.write({"sub/keep": ""})
        install_in_the_project(client, scratch)
        below = scratch.inside("sub")
        below.run(*client.argv(modules)).check_returncode()
        ran, said = (below.project / "ran").exists(), below.kward_host("hooks", "doctor").stdout
    title = f"in a subfolder those entries {'do not run' if ran else 'run too'}, and doctor agrees"
    yield title, None if ran == ("does not read this file" in said) else f"it said {said!r}"


def install_in_the_project(client: Client, scratch: Scratch) -> None:
    """As a user who trusts it."""
    if client.name == "codex":
        with (scratch.home / ".codex/config.toml").open("a") as config:
            config.write(f'[projects."{scratch.project}"]\ntrust_level = "trusted"\n')
    if client.name == "pi":
        (scratch.home / ".pi/agent/trust.json").write_text(json.dumps({str(scratch.project): True}))
    if isinstance(client, Opencode):
        client.skip_download(scratch.project / ".opencode")
    scratch.kward_host("install", client.name, "--project").check_returncode()


def _git(scratch: Scratch, *words: str) -> None:
    scratch.run("git", "-c", "user.name=x", "-c", "user.email=x@example.org", *words).check_returncode()

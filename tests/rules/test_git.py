"""The rule `git` in a real repository. The commands are only checked, never run."""

import os
import subprocess
import time

import pytest

from kward_host import BlockingHost
from kward_host.rules._git import process
from support.repositories import git


@pytest.fixture
def work(tmp_path):
    """On the branch topic, whose upstream is main. The worktree ../trunk is on main."""
    work = tmp_path / "work"
    git(tmp_path, "init", "-q", "-b", "topic", "work")
    git(work, "commit", "-q", "--allow-empty", "-m", "first")
    git(work, "worktree", "add", "-q", "-b", "main", "../trunk")
    for name in ("staged", "untracked"):
        (work / name).write_text("work")
    git(work, "add", "staged")
    with (work / ".git/config").open("a") as config:
        config.write("""
            [remote "origin"]
            url = ../nowhere
            [branch "topic"]
            remote = origin
            merge = refs/heads/main
            [alias]
            wipe = reset --hard
            again = wipe
            st = status
            co = checkout
            pf = push -f
            nuke = !git clean -fd
            loop = !git loop
            status = reset --hard
        """)
    return work


@pytest.fixture
def decision(work, tmp_path):
    with BlockingHost(home=None, config={"kward_host": {"rules": ["git"]}}) as host:
        session = host.session(work, env={"HOME": str(tmp_path)})
        yield lambda command: session.check_tool("run_shell_command", {"command": command}).decision


@pytest.fixture
def started(monkeypatch):
    commands, run_process = [], subprocess.run

    def counting(command, **options):
        commands.append(command)
        return run_process(command, **options)

    monkeypatch.setattr(subprocess, "run", counting)
    return commands


CASES = {
    "deny": [
        "git -C ../trunk push -f origin head",
        "git -C ../trunk push -f --recurse-submodules check origin",
        "git --git-dir=../trunk/.git push -f",
        "GIT_DIR=../trunk/.git git push -f",
        "git push -f -n --no-dry-run origin main",
        "git push -f -o -n origin main",
        "git push --mirr",
        "git -c push.default=upstream push -f origin topic",
        "git -c remote.origin.mirror push",
        "env GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=push.default GIT_CONFIG_VALUE_0=matching git push -f",
        "export M=upstream; git --config-env push.default=M push -f",
        "git config push.default upstream && git push -f",
        "git config set --global Push.Default matching; git push -f",
        "git config --type bool remote.origin.mirror true; git push",
        "git config --add remote.origin.push +HEAD:main; git push",
        "git remote add --mirror=push copy ../copy && git push copy",
        "git config alias.x 'push -f' && git x origin main",
        "git pf origin main",
        "git PF origin main",
        "git co main && git pf",
        "git checkout main; git push -f",
        "git symbolic-ref HEAD refs/heads/main && git push -f",
        "git send-pack --force ../nowhere",
    ],
    "ask": [
        "git wipe",
        "git again",
        "git nuke",
        "git loop",
        "git pf origin $B",
        "git $WHAT",
        "git -c help.autocorrect=immediate psuh -f origin main",
        "git config clean.requireForce no; git clean -d",
        "cd ../trunk; git checkout other; git push -f",
        "cd ../trunk; git checkout other || git push -f",
        "cd ../trunk; git checkout other | cat && git push -f",
        "cd ../trunk; true || git checkout other && git push -f",
        "cd ../trunk; git checkout -b other && true\ngit push -f",
        "git checkout main; git checkout topic; git push -f",
        "git checkout -b new origin/main && git -c push.default=upstream push -f",
        "git -c push.default=$MODE push -f",
        "git push $FLAGS origin main",
        "GIT_CONFIG_GLOBAL=$FILE git push",
        "git config include.path other; git push",
        "cat more >> .git/config; git push",
        "git clone --mirror a ../b && cd ../b && git push",
        "cd $DIR && git push",
        "git push -f --novel topic origin",
    ],
    "allow": [
        "git push -f",
        "git push -f --no-force origin main",
        "git push -f origin tag main",
        "git st && git status",
        "git pf origin feature/$TICKET",
        "git pf -n origin main",
        "git clean -d",
        "git lfs pull",
        "git -c http.extraHeader=$TOKEN push -f",
        "git -c push.default=upstream push -f origin HEAD",
        "git config user.name $NAME; git push -f",
        "git config push.default matching; git -c push.default=current push -f",
        "git checkout other; git push -f",
        "cd ../trunk; git checkout -b other 2>&1 &&\n git commit -m 'a; b' && git push -f | tail",
        "cd $DIR && git push origin topic:topic",
    ],
}


@pytest.mark.parametrize("expected", CASES)
def test_decisions(decision, expected):
    assert {command: found for command in CASES[expected] if (found := decision(command)) != expected} == {}


def test_an_everyday_command_starts_no_process(decision, started):
    assert decision("git status && git add . && git commit -m x && git checkout -b y && git log") == "allow"
    assert started == []


def test_many_pushes_start_few_processes(decision, started):
    assert decision("git push origin topic; " * 300) == "allow"
    assert len(started) == 1
    assert decision("".join(f"git -c alias.a{at}=b push; " for at in range(100))) == "ask"
    assert len(started) <= 1 + process.PROCESSES


def test_asking_runs_nothing_of_the_repository(decision, work):
    script = work / ".git/hooks/pre-push"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"#!/bin/sh\ntouch {work}/ran\n")
    script.chmod(0o755)
    for key in ("core.fsmonitor", "core.pager", "pager.config", "remote.origin.receivepack"):
        git(work, "config", key, str(script))
    assert decision(f"GIT_TRACE={work}/ran git push -f") == "allow"
    assert not (work / "ran").exists()


def test_a_config_that_git_cannot_read_asks(decision, work):
    (work / ".git/config").write_text("[")
    assert [decision(each) for each in ("git push", "git st", "git push -f origin main")] == ["ask", "ask", "deny"]


def test_git_has_a_deadline(decision, work, monkeypatch):
    git(work, "config", "include.path", "stuck")
    os.mkfifo(work / ".git/stuck")
    monkeypatch.setattr(process, "SECONDS", 0.2)
    start = time.monotonic()
    assert decision("git push; git -c push.default=current push") == "ask"
    assert time.monotonic() - start < 3

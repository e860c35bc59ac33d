"""Pushes built from refspecs, flags, config and aliases, each judged by the rule and tried by Git as a dry run."""

import os
import random
import shlex
import subprocess

import pytest

from kward_host import BlockingHost
from support.repositories import git

SEEDS = range(int(os.environ.get("LAST_SEED", "200")))
FLAGS = """-f -f -f --force --force-with-lease --force-w --no-force -uf --prune --pru --all --mirror --no-mirror --tags
    --delete --recurse-submodules=no --no-verify -ofd --repo=backup""".split()  # noqa: SIM905
REFSPECS = """main topic +main +topic HEAD +HEAD @ heads/main heads/topic refs/heads/topic topic:main +topic:heads/main
    main:topic +HEAD:refs/heads/main :main :topic : +: refs/heads/*:refs/heads/* +refs/heads/*:refs/heads/old/* +refs/*
    +refs/heads/t*:refs/heads/t* link""".split()  # noqa: SIM905
SETTINGS = [
    *(("push.default", mode) for mode in ("upstream", "upstream", "tracking", "matching", "current", "nothing")),
    *(("remote.origin.push", each) for each in ("+HEAD:main", "HEAD", "+refs/heads/topic:refs/heads/main", ":")),
    *(("remote.origin.push", each) for each in ("+refs/heads/*:refs/heads/*", "refs/heads/*:refs/heads/old/*")),
    *(("remote.origin.mirror", each) for each in ("true", "false")),
    ("remote.pushDefault", "backup"),
    ("branch.topic.pushRemote", "backup"),
    ("remote.backup.mirror", "yes"),
    ("remote.backup.push", "+topic:main"),
]


@pytest.fixture
def work(tmp_path):
    """Both branches have diverged from the remote's, so only force gets through. `topic` has the upstream main."""
    work = tmp_path / "work"
    git(tmp_path, "init", "-q", "--bare", "-b", "unused", "remote")
    git(tmp_path, "init", "-q", "-b", "main", "work")
    git(work, "commit", "-q", "--allow-empty", "-m", "theirs")
    for name in ("origin", "backup"):
        git(work, "remote", "add", name, str(tmp_path / "remote"))
        git(work, "push", "-qu", name, "main:topic", "main")
    git(work, "commit", "-q", "--amend", "--allow-empty", "-m", "ours")
    git(work, "branch", "-q", "-u", "origin/main")
    git(work, "branch", "-q", "--track", "topic", "origin/main")
    git(work, "update-ref", "refs/heads/topic", "main")
    git(work, "symbolic-ref", "refs/heads/link", "refs/heads/main")
    git(work, "config", "include.path", "included")
    return work


def build(pick, work):
    """Sets the repository up, and returns the command."""
    words = pick.sample(FLAGS, pick.choice([0, 1, 1, 2]))
    if pick.random() < 0.7:
        words += [pick.choice(["origin", "origin", "backup"]), *pick.sample(REFSPECS, pick.choice([0, 1, 1, 2]))]
    settings = pick.sample(SETTINGS, pick.randrange(3))
    subcommand, split = "push", pick.randrange(len(words) + 1)
    if alias := pick.choice(["", "", "push %s", "!git push %s", '!f() { git push %s "$@"; }; f']):
        settings.append(("alias.send", alias % shlex.join(words[:split])))
        subcommand, words = "send", words[split:]
    variables, options, included, count = [], [], "", 0
    for at, (key, value) in enumerate(settings):
        match pick.choice(["file", "file", "-c", "--config-env", "variables"]):
            case "file":
                section, _, name = key.rpartition(".")
                header = '{} "{}"'.format(*section.split(".")) if "." in section else section
                included += '[{}]\n{} = "{}"\n'.format(header, name, value.replace('"', r"\""))
            case "-c":
                options += ["-c", f"{key}={value}"]
            case "--config-env":
                variables.append(f"V{at}={shlex.quote(value)}")
                options.append(f"--config-env={key}=V{at}")
            case "variables":
                variables += [f"GIT_CONFIG_KEY_{count}={key}", f"GIT_CONFIG_VALUE_{count}={shlex.quote(value)}"]
                count += 1
    (work / ".git/included").write_text(included)
    (work / ".git/HEAD").write_text(f"ref: refs/heads/{pick.choice(['main', 'topic', 'topic'])}\n")
    return " ".join([f"GIT_CONFIG_COUNT={count}", *variables, shlex.join(["git", *options, subcommand, *words])])


def test_the_rule_stops_the_pushes_that_git_would_force_onto_main(work, tmp_path):
    environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    missed, needless, harmful, harmless = [], [], 0, 0
    with BlockingHost(home=None, config={"kward_host": {"rules": {"git": {"protected": ["main"]}}}}) as host:
        session = host.session(work, env=environment)
        for seed in SEEDS:
            command = build(random.Random(seed), work)
            allowed = session.check_tool("run_shell_command", {"command": command}).allowed
            dry_run = f"{command} --dry-run --porcelain"
            done = subprocess.run(dry_run, shell=True, cwd=work, env=environment, capture_output=True, text=True)
            rows = [row.split("\t") for row in done.stdout.splitlines() if "\t" in row]
            marks = {mark for mark, refspec, _ in rows if refspec.endswith(":refs/heads/main")}
            if marks & {"+", "-"}:
                harmful += 1
                missed += [(seed, command)] if allowed else []
            elif rows and not marks:  # Otherwise Git refused, which may depend on the remote.
                harmless += 1
                needless += [] if allowed else [(seed, command)]
    assert missed == []
    assert len(needless) <= harmless / 20, needless
    assert min(harmful, harmless) > len(SEEDS) / 10

import json
import os
import subprocess

import pytest

from kward_host import HostError
from kward_host.agent.git import Git

GUARDS = """
p.hook("file_change_before", id="files")(lambda event, ctx: ctx.deny("No") if "BAD" in event["content"] else None)
p.hook("git_commit_before", id="said")(lambda event, ctx: ctx.deny(event["message"]) if "WIP" in event["message"] else None)
"""


def sh(line):
    return subprocess.run(line, shell=True, capture_output=True, text=True)


@pytest.fixture(autouse=True)
def repository(world):
    assert sh("git config --global user.name a; git config --global user.email a@example.org; git init -q").stderr == ""
    world.python(GUARDS)


@pytest.fixture
async def session(world, repository, request):
    world.config(kward_host={"rules": getattr(request, "param", [])})
    async with world.session() as session:
        yield session


def found(world, *words):
    done = world.cli("scan", "--json", *words)
    assert done.returncode in (0, 2), done.stderr
    return [(each["path"], each["hook"]) for each in json.loads(done.stdout)["findings"]]


async def decision(session, command):
    return (await session.check_tool("run_shell_command", {"command": command})).decision


def test_scan_reads_what_is_staged_whatever_its_name_or_kind(world):
    files = {
        "-a b\n\u00e9": b"BAD",
        "binary": b"\0\xffBAD",
        "large": b"a" * 2**25 + b"BAD",
        "wide": "BAD".encode("utf-16"),
    }
    for name, data in files.items():
        (world.work / name).write_bytes(data)
    sh("echo ok > ok; git add .; echo BAD > ok; rm binary")
    assert found(world) == [(name, "files") for name in files]


def test_a_range_has_each_commit_with_renames_deletions_and_merges(world):
    world.python(
        'p.hook("file_change_before", id="gone", match={"deletes": "a"})(lambda e, ctx: ctx.deny("No"))', "b.py"
    )
    sh(
        "echo BAD > a; git add a; git commit -m 1; git tag one; git mv a b; git commit -m WIP; git rm b; git commit -m 3"
    )
    assert found(world, "one..HEAD") == [("a", "gone"), ("b", "files"), (None, "said")]
    assert found(world, "one") == [("a", "files")]
    sh(
        "git checkout -b side; echo BAD > c; git add c; git commit -m 4; git checkout -; git merge --no-ff --no-commit side"
    )
    sh("echo BAD > d; git add d")
    assert found(world) == [("d", "files")]
    sh("git commit -m 5")
    assert found(world, "HEAD") == [("d", "files")]
    assert "whole history" in world.cli("scan", "absent..HEAD").stderr


def test_the_hook_judges_commit_all_amend_and_worktrees(world):
    assert world.cli("install", "git").returncode == 0
    assert sh("echo ok > a; git add a; git commit -m 1").returncode == 0
    assert "a: deny by files" in sh("echo BAD > a; git commit -am 2").stderr
    assert "deny by said" in sh("git commit --amend -m WIP").stderr
    assert sh("git checkout -b WIP; GIT_EDITOR=true git commit --amend -v").returncode == 0  # Comments name the branch.
    assert "deny by said" in sh("git worktree add ../other; cd ../other; git commit --allow-empty -m WIP").stderr


def test_an_existing_hook_runs_under_its_name_and_comes_back(world):
    hook, script = world.work / "my hooks/commit-msg", '#!/bin/sh\necho "I am $(basename "$0")."; exit 1\n'
    world.write(hook, script)
    hook.chmod(0o755)
    sh("git config core.hooksPath 'my hooks'")
    world.cli("install", "git")
    assert "Nothing to change" in world.cli("install", "git").stdout
    done = sh("git commit --allow-empty -m 1")
    assert done.returncode and "I am commit-msg." in done.stderr
    hook.chmod(0o644)
    assert "not executable" in world.cli("hooks", "doctor").stdout
    world.cli("uninstall", "git")
    assert hook.read_text() == script and os.listdir(hook.parent) == ["commit-msg"]


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_hook_in_any_language_keeps_its_name_and_its_neighbours(world, is_linked):
    script = (
        "#!/usr/bin/env perl\n($near = $0) =~ s/commit-msg$/words/ or exit; open F, $near; print STDERR <F>; exit 1;\n"
    )
    hooks = world.write(world.work / ".git/hooks/words", "Refused.").parent
    world.write(hooks / ("any" if is_linked else "commit-msg"), script)
    if is_linked:
        (hooks / "commit-msg").symlink_to("any")
    world.cli("install", "git")
    done = sh("git commit --allow-empty -m 1")
    assert (done.returncode, done.stderr, list(hooks.parent.glob("hooks.*"))) == (1, "Refused.", [])


def test_doctor_sees_a_worktree_that_a_relative_hooks_path_leaves_out(world):
    sh("git commit --allow-empty -m 1; git config core.hooksPath .githooks; git worktree add ../other")
    world.cli("install", "git")
    assert "each worktree its own hooks" in world.cli("hooks", "doctor", cwd=world.root / "other").stdout


def test_scan_refuses_what_it_cannot_see_whole(world):
    sh("git commit --allow-empty -m 1; git tag old; git commit --allow-empty -m WIP; git commit --allow-empty -m 3")
    sh('git clone --depth 1 "file://$PWD" ../shallow; git -C ../shallow fetch --depth 1 origin tag old')
    assert "git fetch --unshallow" in world.cli("scan", "old..HEAD", cwd=world.root / "shallow").stderr
    assert "is no commit" in world.cli("scan", "HEAD^{tree}").stderr


def test_a_private_key_is_refused_under_any_name(world):
    world.config(kward_host={"rules": {"secrets": {"allow": ["fixtures/*"]}}})
    world.write(world.work / "deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\nmadeup\n")
    sh("mkdir fixtures; cp deploy fixtures; git add .")
    assert found(world) == [("deploy", "secrets")]


def test_the_rules_refuse_a_secret_file_but_not_its_removal_or_settings(world):
    world.config(kward_host={"rules": ["self", "secrets"]})
    sh("mkdir .claude; echo {} > .claude/settings.json; echo A=1 > .env; touch .env.example; git add .; rm .env")
    assert found(world) == [(".env", "secrets")]
    sh("git commit -m 1; git rm .env")
    assert found(world) == []


async def test_an_agents_commit_fires_the_event_only_where_git_will_not(world, session):
    sh("echo WIP > said; git commit --allow-empty -m WIP")
    for words in ("-am WIP", "-m a -m WIP", "-F said", "--amend --no-edit", "-C HEAD", "-m \"$(cat <<'E'\nWIP\nE\n)\""):
        assert await decision(session, f"git commit {words}") == "deny", words
    assert await decision(session, "git commit -m \"$(cat <<'E'\nFine\nE\n)\"") == "allow"
    assert await decision(session, 'git commit -m "$(./say)"') == "ask"
    world.cli("install", "git")
    assert await decision(session, "git commit -m WIP") == "allow"
    assert await decision(session, "git commit -nm WIP") == "deny"


@pytest.mark.parametrize("is_installed", [False, True])
async def test_our_own_agents_commit_fires_the_event_once(world, is_installed):
    fired = world.root / "fired"
    world.config(hooks={"git_commit_before": [{"command": f"sh -c 'echo once >> {fired}'"}]})
    if is_installed:
        world.cli("install", "git")
    sh("echo ok > a; git add a")
    async with world.session() as session:
        await Git(session).commit("Fine")
        assert fired.read_text() == "once\n"
        sh("echo more > a; git add a")
        with pytest.raises(HostError, match="WIP"):
            await Git(session).commit("WIP")
    assert sh("git log --format=%s").stdout == "Fine\n"


@pytest.mark.parametrize("session", [["self"]], indirect=True)
async def test_self_keeps_the_hook_where_it_is_installed(world, session):
    ways = [
        "git commit --no-verify -m a",
        "git commit -anm a",
        "git -c core.hooksPath=/dev/null commit -m a",
        "git config core.hooksPath x",
        "rm .git/hooks/commit-msg",
        "rm -rf .git/hooks",
        "chmod -x .git/hooks/commit-msg",
        "mv .git/hooks x",
        "echo > .git/hooks/commit-msg",
    ]
    assert [way for way in ways if await decision(session, way) != "allow"] == []
    world.cli("install", "git")
    ways += ["kward-host uninstall git", "rm .git/hooks/*"]
    assert [way for way in ways if await decision(session, way) != "deny"] == []
    harmless = (
        "git commit -m -n",
        "git commit -m --no-verify",
        "git config core.hooksPath",
        "git merge -n a",
        "cat .git/hooks/*",
    )
    assert [way for way in harmless if await decision(session, way) != "allow"] == []


def test_emit_takes_a_file_and_names_a_repositorys_plugins(world):
    sh("echo BAD > a; mkdir -p .kward/plugins; touch .kward/plugins/a.rb")
    done = world.cli("emit", "file_change_before", "path=a", "--file", "content=a")
    assert done.returncode == 2 and "never loaded" in done.stderr

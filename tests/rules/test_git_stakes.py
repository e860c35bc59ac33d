"""The rule `git` asks only when work may be lost. The commands are only checked, never run."""

import os

import pytest

from kward_host import BlockingHost
from support.repositories import git


@pytest.fixture
def work(tmp_path):
    """A clean tree. The branches ahead and twin share a commit, which adds the file that is ignored here."""
    work = tmp_path / "home/work"
    (work / "src").mkdir(parents=True)
    git(work, "init", "-q", "-b", "main")
    for name, text in {"a": "1", "src/b": "1", ".gitignore": "local"}.items():
        (work / name).write_text(text)
    git(work, "add", ".")
    git(work, "commit", "-qm", "first")
    git(work, "branch", "merged")
    git(work, "checkout", "-qb", "ahead")
    (work / "local").write_text("theirs")
    (work / "a").write_text("ahead")
    git(work, "add", "-f", "local", "a")
    git(work, "commit", "-qm", "second")
    git(work, "branch", "twin")
    git(work, "checkout", "-q", "main")
    (work / "local").write_text("mine")
    return work


@pytest.fixture
def expect(work):
    with BlockingHost(home=None, config={"kward_host": {"rules": ["git"]}}) as host:
        session = host.session(work, env={"HOME": str(work.parent)})

        def expect(decision, *commands):
            found = {each: session.check_tool("run_shell_command", {"command": each}).decision for each in commands}
            assert found == dict.fromkeys(commands, decision)

        yield expect


def test_a_clean_tree(expect):
    expect("allow", "git reset --hard && git clean -fd", "git checkout -- .", "git switch -f merged", "git stash clear")
    expect("allow", "git fetch && git reset --hard merged 2>&1 | tail", "git rm -f a", "git restore -s ahead a")
    expect("ask", "git clean -fdx", "git reset --hard ahead", "cd src && git checkout -f ahead", "git restore $FILE")
    expect("ask", "git --work-tree=.. reset --hard", "GIT_INDEX_FILE=other git reset --hard")


def test_what_the_call_changes_first(expect):
    expect("ask", "echo 2 > a; git restore a", "make && git reset --hard", "git stash pop; git reset --hard")
    expect("ask", "git checkout merged && git clean -fd", "while true; do git restore a; make; done")
    expect("allow", "git status > /dev/null; git reset --hard && make")


def test_changed_files(expect, work):
    (work / "a").write_text("2")
    (work / "new").write_text("2")
    expect("ask", "git restore a", "git checkout .", "cd src; git reset --hard", "git clean -f", "git rm -f a")
    expect("allow", "git restore src", "git checkout HEAD -- src/b", "git clean -f src", "git rm -f --cached a")
    git(work, "add", "a")
    expect("allow", "git restore a")
    expect("ask", "git checkout HEAD a", "git restore -SW a", "git restore --staged a && git restore a")


def test_a_change_that_the_status_hides(expect, work):
    git(work, "update-index", "--assume-unchanged", "a")
    (work / "a").write_text("2")
    expect("ask", "git reset --hard")


def test_commits(expect, work):
    expect("allow", "git checkout main && git branch -D merged", "git branch -D ahead")
    expect("ask", "git branch -D ahead twin", "git branch -D main", "git branch -D ahead; git branch -D twin")
    git(work, "commit", "-q", "--allow-empty", "-m", "only here")
    expect("ask", "git reset --hard HEAD~1")


def test_a_side_of_a_conflict(expect, work):
    (work / "a").write_text("main")
    git(work, "commit", "-qam", "conflicts")
    git(work, "read-tree", "-m", "merged", "main", "ahead")
    expect("allow", "git checkout --ours a", "git restore --theirs a")
    (work / "src/b").write_text("2")
    expect("ask", "git checkout --theirs .", "git reset --hard")


def test_other_work_trees(expect, work, tmp_path):
    git(work, "worktree", "add", "-q", tmp_path / "tree", "merged")
    expect("allow", f"git worktree remove -f {tmp_path}/tree")
    git(tmp_path, "clone", "-q", work, "scratch")
    for folder in ("tree", "scratch"):
        (tmp_path / folder / "a").write_text("2")
    expect("ask", f"git worktree remove -f {tmp_path}/tree", f"git -C {tmp_path}/tree reset --hard")
    expect("allow", f"git -C {tmp_path}/scratch reset --hard")


def test_submodules_and_filters(expect, work):
    git(work, "-c", "protocol.file.allow=always", "submodule", "add", "-q", work, "sub")
    git(work, "commit", "-qm", "submodule")
    for folder, info, name in ((work, ".git/info", "outer"), (work / "sub", ".git/modules/sub/info", "inner")):
        (work / info).mkdir(exist_ok=True)
        (work / info / "attributes").write_text(f"* filter={name}")
        for key in (f"filter.{name}.clean", f"filter.{name}.process", "core.fsmonitor"):
            git(folder, "config", key, f"touch {work}/ran")
        os.utime(folder / "a", (1, 1))
    expect("allow", "git reset --hard")
    expect("ask", "git reset --hard --recurse-submodules", "git rm -f sub")
    git(work, "config", "submodule.recurse", "true")
    expect("ask", "git reset --hard", "git -c submodule.recurse=true restore sub")
    assert not (work / "ran").exists()


def test_a_forced_removal_that_git_cannot_judge(expect, work):
    expect("allow", "git rm -rf src", "make && git rm -f a")
    expect("ask", "git rm -f $FILE", "cd $DIR && git rm -f a", "GIT_INDEX_FILE=other git rm -f a")
    (work / ".git/index").write_text("damaged")
    expect("ask", "git rm -f a")
    expect("allow", "git rm a", "git rm -f --cached a")


def test_a_branch_that_is_made_by_force(expect, work):
    expect("allow", "git branch -f ahead main", "git checkout -B new", "git branch -M main")
    git(work, "branch", "-D", "twin")
    expect(
        "ask", "git branch -f ahead main", "git checkout -B ahead", "git switch -C ahead main", "git branch -M ahead"
    )
    expect("allow", "git checkout -B ahead ahead", "git branch -f merged ahead", "git branch -M ahead other")

"""Finding the top of a repository, checked against git itself."""

import pytest

from kward_host.base.repository import repository_top, repository_tops
from support.repositories import git


@pytest.fixture
def top(tmp_path):
    top = tmp_path.resolve() / "project"
    (top / "apps/api/.git").mkdir(parents=True)
    git(top, "init")
    git(top, "commit", "--allow-empty", "-m", "first")
    git(top, "worktree", "add", ".claude/worktrees/w")
    return top


@pytest.mark.parametrize("folder", [".", "apps", "apps/api", ".claude/worktrees", ".claude/worktrees/w"])
def test_the_top_is_the_one_that_git_names(top, folder):
    assert repository_top(top / folder) == git(top / folder, "rev-parse", "--show-toplevel")


def test_a_file_that_does_not_exist_yet_has_a_top(top):
    assert repository_top(top / "new/folder/a.txt") == str(top)


def test_a_worktree_comes_before_the_repository_around_it(top):
    assert repository_tops(top / ".claude/worktrees/w/a.txt") == [str(top / ".claude/worktrees/w"), str(top)]


def test_a_folder_outside_any_repository_has_none(top):
    assert repository_top(top.parent) is None


def test_a_name_that_no_folder_can_have_is_passed_over(top):
    assert repository_top(top / "a\0b") == str(top)

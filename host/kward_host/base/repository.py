"""Find the Git repository or worktree that holds a path, without running git."""

import os


def repository_top(path: str | os.PathLike[str]) -> str | None:
    """The nearest folder at or above `path` that is the top of a repository, worktree or submodule, or None.

    `path` need not exist. Links in it stay as written, and `GIT_DIR` and its kin are not read.
    """
    return next(iter(repository_tops(path)), None)


def repository_tops(path: str | os.PathLike[str]) -> list[str]:
    """Every such folder, nearest first: a worktree or a submodule, then the repository that it lies in."""
    return [folder for folder in folders_upward(path) if _is_top(folder)]


def folders_upward(path: str | os.PathLike[str]) -> list[str]:
    """`path`, made absolute, and then each folder above it."""
    folders = [os.path.abspath(path)]
    while os.path.dirname(folders[-1]) != folders[-1]:
        folders.append(os.path.dirname(folders[-1]))
    return folders


def _is_top(folder: str) -> bool:
    """A worktree or a submodule has a `.git` file. Like git, this passes over a `.git` folder with no HEAD."""
    marker = os.path.join(folder, ".git")
    # Most folders have none, and `access` raises no exception to say so. It does raise for a null byte.
    if "\0" in marker or not os.access(marker, os.F_OK):
        return False
    return os.path.isfile(marker) or os.path.lexists(os.path.join(marker, "HEAD"))

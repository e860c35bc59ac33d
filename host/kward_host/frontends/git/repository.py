"""What a commit changes and says, as Git has it. The working files are never read."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kward_host.base.errors import HostError, UsageError
from kward_host.base.git import ask_git

# A rename is then a deletion and a new file, so that guards see both of its paths.
_RAW = ("--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
_ABSENT, _SUBMODULE = "000000", "160000"
_SCISSORS = re.compile(rb"^\S+ -{24} >8 -{24}$", re.MULTILINE)


@dataclass(frozen=True)
class Change:
    path: str
    mode: str
    object_id: str

    @property
    def deletes(self) -> bool:
        return self.mode == _ABSENT


@dataclass(frozen=True)
class Commit:
    id: str | None  # None for one that is not made yet.
    changes: list[Change]
    message: str | None


def top_of(folder: str | Path) -> Path:
    return Path(os.fsdecode(ask_git(folder, "rev-parse", "--show-toplevel").removesuffix(b"\n")))


def staged(top: Path) -> list[Change]:
    """Of a merge, only what neither side has, as for a merge in a range."""

    def against(*revision: str) -> list[Change]:
        return _changes(ask_git(top, "diff", "--cached", "--no-relative", "--no-color", *_RAW, *revision, "--"))

    if ask_git(top, "ls-files", "--unmerged"):
        raise UsageError("Some files have conflicts, so nothing of them is staged. Resolve them first.")
    changes = against()
    for parent in _ids_in(top, "MERGE_HEAD"):
        differing = set(against(parent))
        changes = [change for change in changes if change in differing]
    return changes


def commits_in(top: Path, revisions: str) -> list[Commit]:
    """Oldest first. One revision stands for that commit alone, and not for its whole history."""
    words = ("--no-walk", "--topo-order", "--reverse", "-z", "--no-show-signature", "--encoding=UTF-8")
    try:
        log = ask_git(top, "log", *words, "--format=%H%n%B", "--end-of-options", revisions, "--")
    except HostError as error:
        raise UsageError(f"{error}\nName commits, as in origin/main..HEAD. In CI, fetch the whole history.") from None
    is_one = ".." not in revisions
    if is_one and not log:
        raise UsageError(f"{revisions} is no commit. Name commits, as in origin/main..HEAD.")
    cut_off = [] if is_one else _ids_in(top, "shallow")
    commits = []
    for record in log.decode(errors="replace").split("\0")[:-1]:
        name, _, message = record.partition("\n")
        if name in cut_off:
            raise UsageError(f"This clone lacks the commits before {name[:12]}. Run: git fetch --unshallow")
        raw = ask_git(top, "diff-tree", "-r", "-c", "--root", "--no-commit-id", *_RAW, name, "--")
        commits.append(Commit(name, _changes(raw), message.strip()))
    return commits


def _ids_in(top: Path, git_file: str) -> list[str]:
    path = top / os.fsdecode(ask_git(top, "rev-parse", "--git-path", git_file).removesuffix(b"\n"))
    return path.read_text().split() if path.is_file() else []


def message_in(top: Path, file: Path) -> str:
    """As Git will record it: without the comments and the diff that it showed in the editor."""
    text = file.read_bytes()
    cleanup = ask_git(top, "config", "--default", "default", "--get", "commit.cleanup").strip()
    was_edited = os.environ.get("GIT_EDITOR") != ":"  # So Git tells its hooks.
    if was_edited:
        text = _SCISSORS.split(text)[0]
    strips = cleanup == b"strip" or (cleanup == b"default" and was_edited)
    text = ask_git(top, "stripspace", *(["--strip-comments"] if strips else []), stdin=text)
    return text.decode(errors="replace").strip()


@contextmanager
def contents(top: Path) -> Iterator[Callable[[Change], bytes]]:
    """Reads any number of files through one process."""
    command = ["git", "-C", str(top), "cat-file", "--batch"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as git:

        def read(change: Change) -> bytes:
            if change.mode in (_ABSENT, _SUBMODULE):
                return b""
            assert git.stdin and git.stdout
            os.write(git.stdin.fileno(), f"{change.object_id}\n".encode())
            match git.stdout.readline().split():
                case [_, b"blob", size]:
                    return git.stdout.read(int(size) + 1)[:-1]
            raise HostError(f"Git cannot read {change.path}. Try: git fsck")

        yield read


def _changes(raw: bytes) -> list[Change]:
    fields = raw.decode(errors="replace").split("\0")[:-1]
    changes = []
    for head, path in zip(fields[::2], fields[1::2], strict=True):
        parents, words = head.count(":"), head.lstrip(":").split()
        changes.append(Change(path, mode=words[parents], object_id=words[-2]))
    return changes

"""Questions about one work tree. None of them changes it, or starts a program that the repository names."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property

from kward_host.rules._git.process import Git, Place, Unknown

_CONFLICTS = ("DD", "AU", "UD", "UA", "DU", "AA", "UU")


class Tree:
    """Its members raise Unknown. `paths` are pathspecs, and none means the whole tree."""

    def __init__(self, git: Git, place: Place) -> None:
        self._git = git
        self._place = place

    @cached_property
    def top(self) -> str:
        return self._ask("rev-parse", "--show-toplevel").removesuffix("\n")

    def tracks(self, paths: Sequence[str]) -> bool:
        """Raises Unknown unless each names a tracked file."""
        return bool(self._ask("ls-files", "--error-unmatch", "--", *paths))

    def has_submodules(self, paths: Sequence[str] = ()) -> bool:
        return any(entry.split()[1] == "160000" for entry in self._index(paths))

    def has_changes(self, paths: Sequence[str] = (), *, staged: bool = True, conflicts: bool = True) -> bool:
        """Whether a tracked file holds what Git could not give back. A deleted file holds nothing."""
        # Looking into a submodule would run that repository's filters.
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
        for entry in _entries(self._git.ask(self._without_filters(), "status", *options, "--", *paths)):
            state, name = entry[:2], entry[3:]
            if state in _CONFLICTS:
                if conflicts:
                    return True
            elif (letters := set(state if staged else state[1]) - {" "}) and (letters != {"D"} or self._is_taken(name)):
                return True
        # The status leaves out a file that is marked `assume-unchanged` or `skip-worktree`.
        marked = (entry.partition("\t")[2] for entry in self._index(paths) if entry[0] not in "HM")
        return any(map(self._is_taken, marked))

    def has_untracked(self, paths: Sequence[str] = (), *, ignored: bool = False) -> bool:
        rules = () if ignored else ("--exclude-standard",)
        options = ("--others", "--directory", "--no-empty-directory", *rules)
        return bool(self._ask("ls-files", *options, "--", *(paths or [":/"])))

    def is_in_the_way_of(self, revision: str, paths: Sequence[str] = ()) -> bool:
        """Whether a file that HEAD lacks, even an ignored one, is where the revision has one."""
        options = ("-r", "-z", "--name-only", "--no-renames", "--diff-filter=A")
        added = self._ask("diff-tree", *options, "HEAD", self.commit(revision), "--", *(paths or [":/"]))
        return any(map(self._is_taken, _entries(added)))

    def commit(self, revision: str) -> str:
        return self._ask("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").strip()

    def branch(self) -> str:
        return self._ask("branch", "--show-current").strip()

    def strands_commits(self, tips: Sequence[str], without: Sequence[str], kept: Sequence[str] = ()) -> bool:
        """Whether only the branches `without` lead to the tips. Their copies at a remote may be stale."""
        local = [f"--exclude={name}" for name in without]
        remote = [f"--exclude=*/{name}" for name in (*without, "HEAD")]
        others = (*kept, *local, "--branches", *remote, "--remotes", "--tags")
        return bool(self._ask("rev-list", "--max-count=1", *tips, "--not", *others, "--"))

    def has_stash(self) -> bool:
        return bool(self._ask("for-each-ref", "--format=%(refname)", "refs/stash"))

    def _index(self, paths: Sequence[str]) -> list[str]:
        return _entries(self._ask("ls-files", "-z", "-v", "--stage", "--full-name", "--", *(paths or [":/"])))

    def _without_filters(self) -> Place:
        keys = _entries(self._ask("config", "--list", "--null", "--name-only"))
        filters = sorted({key.rpartition(".")[0] for key in keys if key.startswith("filter.")})
        if any("=" in name for name in filters):
            raise Unknown("one of its filters cannot be turned off")
        off = [f"{name}.{setting}" for name in filters for setting in ("clean=", "process=", "required=false")]
        return self._place._replace(settings=(*self._place.settings, *off))

    def _is_taken(self, name: str) -> bool:
        """Whether something is at the path, or a file is where one of its folders should be."""
        try:
            os.lstat(os.path.join(self.top, name))
        except OSError as error:
            return not isinstance(error, FileNotFoundError)
        return True

    def _ask(self, *words: str) -> str:
        return self._git.ask(self._place, *words)


def _entries(text: str) -> list[str]:
    return text.split("\0")[:-1]

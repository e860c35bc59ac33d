"""Fetch the files of one commit, byte for byte, without running anything that the repository brings."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from kward_host.base.errors import HostError, UsageError
from kward_host.base.git import ask_git
from kward_host.base.process.child_run import Output, run_to_end
from kward_host.base.secrets.known import redacted
from kward_host.bundles.revision import check_size

FETCH_SECONDS = 300
_SHA256_DIGITS = 64
_DEFAULT_BRANCH = "HEAD"
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://|[^/:]+:")  # The second is the short form, as in git@host:team/stack.
_REVISION = re.compile(r"\w[\w./@+-]*")
_CREDENTIALS = re.compile(r"(?<=http://)[^/\s]*@|(?<=https://)[^/\s]*@", re.IGNORECASE)
# These would point git at the repository of whoever called us, such as a git hook.
_OTHER_REPOSITORY = re.compile(r"GIT_(\w*DIR|WORK_TREE|INDEX_FILE|\w*OBJECT_DIRECTOR(Y|IES)|NAMESPACE|SHALLOW_FILE)")
# Git runs with no terminal, so a question must fail rather than wait.
_NO_QUESTIONS = {"GIT_TERMINAL_PROMPT": "0", "SSH_ASKPASS": "false", "SSH_ASKPASS_REQUIRE": "force"}
_SETTINGS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.symlinks=true", "protocol.ext.allow=never")
# No filter or line-end conversion, so that every machine gets the same digest.
_AS_COMMITTED = "* -text -filter -ident -working-tree-encoding\n"


@dataclass(frozen=True)
class GitSource:
    """A repository, and a tag, branch or commit in it."""

    url: str
    revision: str

    @classmethod
    def parse(cls, text: str) -> GitSource | None:
        """From `URL` or `URL#REVISION`. None if the text names a folder of files. Raises UsageError."""
        path = os.path.expanduser(text)
        if _is_bare(path):
            return cls(os.path.abspath(path), _DEFAULT_BRANCH)
        if os.path.lexists(path) or not ("#" in text or _URL.match(text)):
            return None
        url, _, revision = text.rpartition("#") if "#" in text else (text, "", _DEFAULT_BRANCH)
        if not (url and _REVISION.fullmatch(revision)):
            example = f"{_without_credentials(url or 'URL')}#v1.2.0"
            raise UsageError(f"The # of a git URL needs a tag, a branch or a commit after it, as in {example}")
        return cls(url if _URL.match(url) else os.path.abspath(os.path.expanduser(url)), revision)

    @property
    def name(self) -> str:
        """The repository's own, as `git clone` would choose it, in the characters that a bundle's name may have."""
        name = re.split("[/:]", self.url.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
        return re.sub(r"[^A-Za-z0-9_.-]+", "-", name.removesuffix(".bundle")).lstrip("_.-")[:64] or "bundle"

    def __str__(self) -> str:
        return f"{_without_credentials(self.url)}#{self.revision}"


@dataclass(frozen=True)
class Fetched:
    """The files of one commit."""

    folder: Path
    pinned: GitSource  # Its revision is a whole commit id.
    submodules: list[str]  # Their files are not fetched.


@contextmanager
def fetched(source: GitSource) -> Iterator[Fetched]:
    """The folder is temporary. Raises HostError."""
    with TemporaryDirectory(prefix="kward-host-") as temporary:
        repository, folder = _Repository(Path(temporary, "git")), Path(temporary, "files", source.name)
        try:
            commit = repository.fetch(source)
            submodules = repository.check_out(commit, folder)
        except HostError as error:
            cause = _without_credentials(str(error))
            raise HostError(f"{source} cannot be fetched, so nothing has changed. {cause}") from None
        yield Fetched(folder, GitSource(source.url, commit), submodules)


def is_clone_of(folder: Path, source: str) -> bool:
    """Whether `folder` is the repository of `URL#REVISION`, or has it as a remote."""
    url = source.rpartition("#")[0]
    if not (url and os.path.exists(folder / ".git")):
        return False
    try:
        listed = ask_git(folder, "config", "--local", "--get-regexp", r"^remote\..*\.url$", environment=_environment())
    except HostError:  # Git also fails when there is no remote.
        listed = b""
    remotes = [line.partition(" ")[2] for line in os.fsdecode(listed).splitlines()]
    return _place(url) in map(_place, [str(folder), *remotes])


def _is_bare(path: str) -> bool:
    """Whether it is a repository with no files checked out, or the one file that `git bundle` makes."""
    if os.path.isfile(path):
        return path.endswith(".bundle")
    return all(os.path.exists(os.path.join(path, name)) for name in ("HEAD", "objects", "refs"))


def _place(url: str) -> str:
    return _without_credentials(url).removeprefix("file://").rstrip("/").removesuffix(".git").rstrip("/")


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _OTHER_REPOSITORY.fullmatch(name)}


class _Repository:
    """A bare repository that exists for one fetch. Each method raises HostError."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def fetch(self, source: GitSource) -> str:
        """Returns the commit's id."""
        rows = [row.partition("\t") for row in self._git("ls-remote", "--", source.url).splitlines()]
        ids = {name: id for id, _, name in rows}
        if source.revision == _DEFAULT_BRANCH and _DEFAULT_BRANCH not in ids:
            raise HostError("The repository has no default branch. Name a tag, a branch or a commit after a #.")
        hash_name = "sha256" if rows and len(rows[0][0]) == _SHA256_DIGITS else "sha1"
        self._git("init", "--bare", "--template=", f"--object-format={hash_name}")
        try:
            self._git("fetch", "--quiet", "--no-tags", "--depth=1", "--", source.url, source.revision)
            wanted = "FETCH_HEAD"
        except _Refused:
            # No server finds a commit by a short id. Some refuse any commit id, and some refuse a shallow fetch.
            everything = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
            wanted = source.revision
            if wanted == _DEFAULT_BRANCH:  # Here that name would mean this repository's own.
                wanted = ids[_DEFAULT_BRANCH]
                everything.append(_DEFAULT_BRANCH)
            self._git("fetch", "--quiet", "--update-shallow", "--", source.url, *everything)
        try:
            return self._git("rev-parse", "--verify", "--quiet", f"{wanted}^{{commit}}").strip()
        except _Refused:
            raise HostError(f"The repository has no tag, branch or commit {source.revision}.") from None

    def check_out(self, commit: str, folder: Path) -> list[str]:
        """Returns the submodules."""
        rows = [row.split(maxsplit=4) for row in self._git("ls-tree", "-r", "-l", "-z", commit).split("\0") if row]
        check_size("The commit", len(rows), sum(int(row[3]) for row in rows if row[1] == "blob"))
        (self._folder / "info").mkdir(exist_ok=True)
        (self._folder / "info/attributes").write_text(_AS_COMMITTED)
        folder.mkdir(parents=True)
        self._git(f"--work-tree={folder}", "read-tree", commit)
        self._git(f"--work-tree={folder}", "checkout-index", "--all")
        return [row[-1] for row in rows if row[1] == "commit"]

    def _git(self, *words: str) -> str:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        argv = ["git", *settings, f"--git-dir={self._folder}", *words]
        env = _environment()
        output = Output()
        try:
            status = asyncio.run(
                run_to_end(argv, output, cwd=str(self._folder.parent), env=_NO_QUESTIONS | env, seconds=FETCH_SECONDS)
            )
        except OSError as error:
            raise HostError(f"git cannot be started: {error.strerror}. Install it.") from None
        if status is None:
            raise HostError(f"git did not finish in {FETCH_SECONDS}s.")
        if status:
            raise _Refused(f"git says: {' '.join(output.stderr.decode(errors='replace').split())}")
        return output.stdout.decode(errors="replace")


class _Refused(HostError):
    """Git ran, and failed."""


def _without_credentials(text: str) -> str:
    """Over HTTP they are left out, so that the URL can be used again."""
    return redacted(_CREDENTIALS.sub("", text))

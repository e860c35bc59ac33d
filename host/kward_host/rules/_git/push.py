"""Which of the remote's branches a push rewrites or deletes. It follows the manual of `git push`.

`git push --dry-run` would tell too, but it contacts the remote and runs the repository's pre-push hook.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from kward_host.rules._git.call import Call
from kward_host.rules._git.config import Config
from kward_host.rules._git.files import linked_branch, shared_folder
from kward_host.rules._git.line import MAYBE_UNKNOWN, Line
from kward_host.rules._git.process import Unknown
from kward_host.rules._git.push_options import PushOptions, push_options

EVERY_BRANCH = "refs/heads/*"
_HEAD = ("head", "@")  # In lower case, since on a disk that ignores case `head` is HEAD too.
_PRINTS_BRANCH = re.compile(
    r"(?:\$\(|`)git (?:branch --show-current|rev-parse --abbrev-ref HEAD|symbolic-ref --short HEAD)[)`]"
)


class Loss(NamedTuple):
    """A reference of the remote that may lose commits."""

    reference: str  # In full. `*` stands for any text.
    deletes: bool
    is_known: bool = True  # Or else the wildcard stands for a part that is unknown.
    is_sure: bool = True  # Or else it takes a failure of an earlier command, or a certain value of an unknown word.


def losses(line: Line, call: Call) -> tuple[list[Loss], Unknown | None]:
    """With the reason, if there may be more."""
    options = push_options(line.words)
    if "mirror" in options.on or ("all" in options.on and (options.forces or "prune" in options.on)):
        return [Loss(EVERY_BRANCH, deletes=False)], None
    refspecs = options.operands[1:]
    is_explicit = "delete" in options.on or (bool(refspecs) and all(":" in each for each in refspecs))
    needs_head = not refspecs or any(_names_head(each) for each in refspecs)
    branches = call.heads.possible(line) if needs_head else [None]
    found: list[Loss] = []
    doubt = Unknown("it has an option that is unknown") if options.has_unknown and options.forces else None

    def add(config: Config | None, *, is_sure: bool) -> None:
        for at, branch in enumerate(branches):
            push = _Push(line, options, config, branch, call.heads.upstreams_may_differ)
            found.extend(loss if is_sure and at == 0 else loss._replace(is_sure=False) for loss in push.losses())

    if is_explicit or line.subcommand == "send-pack":
        add(None, is_sure=True)
        return found, doubt
    try:
        for at, config in enumerate(call.configs(line)):
            add(config, is_sure=at == 0)
    except Unknown as why:
        add(None, is_sure=True)
        doubt = why
    return found, doubt


@dataclass
class _Push:
    """A push under one config and from one branch. Without a config, Git's defaults hold."""

    line: Line
    options: PushOptions
    config: Config | None
    branch: str | None
    upstreams_may_differ: bool

    def losses(self) -> Iterator[Loss]:
        options = self.options
        # In `git push $FLAGS origin main`, there is one word too many for the unknown one to be the remote.
        may_force = len(options.operands) > 2 and any(
            word.startswith("$") and not self.line.is_known(word) and not _PRINTS_BRANCH.match(word)
            for word in options.operands
        )
        for refspec, is_known in self._refspecs():
            source, colon, target = refspec.removeprefix("+").rpartition(":")
            is_matching = bool(colon) and not source and not target
            target = EVERY_BRANCH if is_matching else target
            deletes = "delete" in options.on or (bool(colon) and not source and not is_matching)
            deletes |= "prune" in options.on and "*" in target and is_known
            is_sure = deletes or options.forces or refspec.startswith("+")
            if is_sure or (may_force and is_known):
                yield Loss(_in_full(target), deletes, is_known, is_sure)

    def _refspecs(self) -> Iterator[tuple[str, bool]]:
        """Each with its target spelled out, and with whether that is known."""
        options = self.options
        words = iter(options.operands[1:])
        for word in words:
            if word == "tag":
                next(words, "")
            elif not word.startswith("^"):
                yield from self._given(word)
        if "stdin" in options.on:
            yield "+*:*", False
        if len(options.operands) > 1 or "tags" in options.on:
            return
        if self.line.subcommand == "send-pack":
            yield ":", True
            return
        for remote in self._remotes:
            if self.config and self.config.is_on(f"remote.{remote}.mirror"):
                yield "+:", True
            elif "all" not in options.on:
                yield from self._default(remote)

    def _given(self, word: str) -> Iterator[tuple[str, bool]]:
        plus = "+" if word.startswith("+") else ""
        source, colon, target = word.removeprefix("+").rpartition(":")
        is_known = self.line.is_known(word) or (bool(colon) and re.fullmatch(r"[\w./-]+", target) is not None)
        if _PRINTS_BRANCH.fullmatch(target):
            target, is_known = self.branch or "*", self.branch is not None
        elif not is_known:
            # An unknown part may hold a colon, as `${B:-main}` does, so only what precedes it counts.
            start, *unknown = MAYBE_UNKNOWN.split(word.removeprefix("+"), maxsplit=1)
            source, colon, target = start.rpartition(":") if unknown else ("", "", "")
            target += "*"
        if colon or not is_known or "delete" in self.options.on:
            yield f"{plus}{source}{colon}{target}", is_known
        elif plus or target.lower() in _HEAD:
            yield self._same_name(f"{plus}{target}")
        else:
            for remote in self._remotes:
                yield from self._mapped(target, remote)

    def _same_name(self, refspec: str) -> tuple[str, bool]:
        """Where a refspec with no target goes: to the name of its source, or of what that links to."""
        plus, name = "+" if refspec.startswith("+") else "", refspec.removeprefix("+")
        if ":" in name:
            return refspec, True
        if name.lower() in _HEAD:
            return plus + (self.branch or "*"), self.branch is not None
        return plus + (linked_branch(self._folder, _in_full(name)) or name), True

    def _mapped(self, name: str, remote: str) -> Iterator[tuple[str, bool]]:
        """A bare name goes where the config sends that branch."""
        reference = _in_full(name)
        for refspec in self._configured(remote):
            source, colon, target = refspec.removeprefix("+").partition(":")
            start, star, end = source.partition("*")
            fits = (
                reference.startswith(start) and reference[len(start) :].endswith(end) if star else source == reference
            )
            if colon and target and fits:
                middle = reference[len(start) : len(reference) - len(end)]
                yield f"{'+' if refspec.startswith('+') else ''}{name}:{target.replace('*', middle)}", True
                return
        if self._mode in ("upstream", "tracking") and reference.startswith("refs/heads/"):
            yield from self._upstream(reference.removeprefix("refs/heads/"))
        else:
            yield self._same_name(name)

    def _default(self, remote: str) -> Iterator[tuple[str, bool]]:
        if configured := self._configured(remote):
            yield from (self._same_name(refspec) for refspec in configured if not refspec.startswith("^"))
        elif self._mode == "matching":
            yield ":", True
        elif self._mode in ("upstream", "tracking") and self.branch:
            yield from self._upstream(self.branch)
        elif self._mode != "nothing":
            yield self._same_name("HEAD")

    def _upstream(self, branch: str) -> Iterator[tuple[str, bool]]:
        upstreams = self.config.all(f"branch.{branch}.merge") if self.config else []
        yield from ((f"{branch}:{upstream}", True) for upstream in upstreams)
        if len(upstreams) != 1 or not self._get(f"branch.{branch}.remote"):
            yield self._same_name(branch)
        if self.upstreams_may_differ:
            yield "*", False

    @cached_property
    def _remotes(self) -> list[str]:
        """The one that is pushed to, or all that may be."""
        named = self.options.operands[0] if self.options.operands else self.options.repo
        known = sorted(self.config.remotes()) if self.config else []
        if named:
            return [named] if self.line.is_known(named) else [*known, named]
        if self.branch is None or self.upstreams_may_differ:
            return [*known, "origin"]
        keys = (f"branch.{self.branch}.pushRemote", "remote.pushDefault", f"branch.{self.branch}.remote")
        return [next(filter(None, map(self._get, keys)), known[0] if len(known) == 1 else "origin")]

    @cached_property
    def _mode(self) -> str:
        return self._get("push.default")

    @cached_property
    def _folder(self) -> Path | None:
        return shared_folder(self.line)

    def _configured(self, remote: str) -> list[str]:
        return self.config.all(f"remote.{remote}.push") if self.config else []

    def _get(self, key: str) -> str:
        return self.config.get(key) if self.config else ""


def _names_head(refspec: str) -> bool:
    return refspec.removeprefix("+").lower() in _HEAD or _PRINTS_BRANCH.search(refspec) is not None


def _in_full(name: str) -> str:
    if name.startswith("refs/") or ("*" in name and "refs/heads/".startswith(name.partition("*")[0])):
        return name
    return f"refs/{name}" if name.startswith("heads/") else f"refs/heads/{name}"

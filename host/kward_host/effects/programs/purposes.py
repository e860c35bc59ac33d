"""What a program does with its input, its files and the substitutions in its words."""

from __future__ import annotations

import os
import re
from itertools import dropwhile, pairwise

from kward_host.effects.flow import Source
from kward_host.effects.model import Access, Purpose
from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.unknown import is_known, show

_ALWAYS = ""
_QUIET = "-q|--quiet|--silent|-c|--count|-l|--files-with-matches|--files-without-match"
_GREPS = ("grep", "egrep", "fgrep", "zgrep", "ugrep")
# With these flags, a program prints at most a count, a name, a digest or a verdict.
_USERS = {
    **dict.fromkeys(("wc", "sum", "cksum", "md5", "md5sum", "shasum", "b2sum", "ssh-add", "source", "."), _ALWAYS),
    **dict.fromkeys((f"sha{bits}sum" for bits in (1, 224, 256, 384, 512)), _ALWAYS),
    **dict.fromkeys(_GREPS, f"{_QUIET}|-L"),
    **dict.fromkeys(("rg", "ag", "ack"), _QUIET),
    **dict.fromkeys(("docker", "podman", "nerdctl", "helm", "oras", "crane", "skopeo"), "--password-stdin"),
    "diff": "-q|--brief",
    "cmp": "-s|--quiet|--silent",
    "gh": "--with-token",
    "gpg": "--import",
    "dotenv-linter": _ALWAYS,
}
# These print their input, or a part of it, in the same spelling.
_FILTERS = frozenset(
    {*_GREPS, "rg", "cat", "head", "tail", "sort", "uniq", "cut", "tr", "sed", "awk", "jq", "yq", "xargs"}
)
_COPIERS = frozenset({"cp", "install", "rsync", "ditto"})
_GIT: dict[str, Purpose] = {"add": "stage", "stage": "stage", "diff": "diff"}
# The scripts and patterns that leave only what stands before `=`.
_ONLY_NAMES = {
    "sed": re.compile(r"s([/|#])=\.[*+]\$?\1[^&\\/|#;]*\1g?"),
    "awk": re.compile(r"(?:/[^/]*/ *)?\{ *print \$1;? *\}"),
    "grep": re.compile(r"\^(?:(?:\[(?:\^#?=#?|(?:A-Z|a-z|0-9|_)+)\]|\\w)(?:\*|\\?\+)?|\w)+=?"),
}
# These take their words as variables, or as the address of a database.
_LOADERS = frozenset(
    {"export", "declare", "typeset", "local", "readonly", "eval", "source", ".", "test", "[", "[["}
    | {"psql", "pg_dump", "pg_restore", "mysql", "mongosh", "redis-cli"}
)
_LOGS_IN = re.compile(
    r"--[\w-]*(?:token|password|api-key|user)(?:=|\Z)|-u\Z|(?:authorization|[\w-]*(?:api-?key|token)):", re.I
)
_SUBSTITUTION = re.compile(r"\$\(|`|\(output\)")


def settle(call: Invocation, sources: list[Source], written: list[Access]) -> None:
    """`sources` are what the program has read, and `written` what it has changed."""
    flow, program = call.record.flow, call.program
    subcommand = "".join(call.arguments.operands[:1])
    if program in _COPIERS and written and ":" not in "".join(call.operands[-1:]):
        by_name = {os.path.basename(each.path): each for each in written}
        for source in sources:
            name = os.path.basename(source.path) if isinstance(source, Access) else ""
            flow.settle([source], "copy", by_name.get(name, written[-1]).path)
    elif written:
        flow.settle(sources)
    elif program in _USERS and (_USERS[program] == _ALWAYS or call.has(_USERS[program])):
        flow.settle(sources, "use")
    elif program == "git" and subcommand in _GIT and not call.has("--no-index"):
        names_a_blob = subcommand == "diff" and any(":" in word for word in call.operands)
        flow.settle(sources, "content" if names_a_blob else _GIT[subcommand])
    elif _prints_only_names(call):
        flow.settle(sources, "names")
    elif program in _FILTERS and not call.rest and not _may_run_a_command(call):
        flow.printed += sources
    else:
        flow.settle(sources)


def uses_substitutions(words: list[str]) -> bool:
    """Whether what `$(...)` puts among these words only sets variables, or logs in."""
    if words[0] in _LOADERS:
        return True
    if words[0] == "env":  # Its own words end where the command starts.
        words = list(dropwhile(lambda word: "=" in word or word[:1] == "-" or _is_substituted(word), words[1:]))
        if not any(map(_is_substituted, words)):
            return True
    holders = [(before, word) for before, word in pairwise(words) if _is_substituted(word)]
    return bool(holders) and all(_LOGS_IN.fullmatch(before) or _LOGS_IN.match(word) for before, word in holders)


def _is_substituted(word: str) -> bool:
    return "/dev/fd/" in word or (not is_known(word) and _SUBSTITUTION.search(show(word)) is not None)


def _may_run_a_command(call: Invocation) -> bool:
    return call.program == "awk" and any("|" in code or "system" in code for code in call.with_role("code"))


def _prints_only_names(call: Invocation) -> bool:
    if call.program == "cut":
        fields = call.value("-d|--delimiter"), call.value("-f|--fields")
        return fields == ("=", "1") and not call.has("--complement")
    if call.program == "grep" and call.has("-o|--only-matching"):
        scripts = call.arguments.values("-e|--regexp") or call.operands[:1]
    elif call.program == "sed" or (call.program == "awk" and call.value("-F") == "="):
        scripts = call.with_role("code")
    else:
        return False
    return len(scripts) == 1 and len(scripts[0]) < 100 and _ONLY_NAMES[call.program].fullmatch(scripts[0]) is not None

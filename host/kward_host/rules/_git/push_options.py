"""Reads the words of `git push` and `git send-pack` as Git does: abbreviated, negated, and the last one winning."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

_WITH_VALUE = ("repo", "receive-pack", "exec", "push-option", "recurse-submodules", "remote")
_SWITCHES = """all branches mirror delete tags dry-run force force-with-lease force-if-includes prune verbose quiet
    porcelain thin set-upstream progress verify follow-tags signed atomic ipv4 ipv6 help stdin stateless-rpc
    helper-status"""
_NAMES = (*_WITH_VALUE, *_SWITCHES.split())
_SPELLINGS = {name: (name, True) for name in _NAMES} | {f"no-{name}": (name, False) for name in _NAMES}
_LETTERS = {"f": "force", "d": "delete", "n": "dry-run", "h": "help"}


@dataclass
class PushOptions:
    on: set[str] = field(default_factory=set)  # By their long names, without the dashes.
    operands: list[str] = field(default_factory=list)
    repo: str = ""
    has_unknown: bool = False  # An option that may take a value, and so shift the operands.

    @property
    def forces(self) -> bool:
        return not self.on.isdisjoint(("force", "force-with-lease"))


def push_options(words: Sequence[str]) -> PushOptions:
    options, rest = PushOptions(), iter(words)
    for word in rest:
        if word in ("--", "--end-of-options"):
            options.operands += rest
        elif word.startswith("--"):
            given, equals, value = word[2:].partition("=")
            meant = [given] if given in _SPELLINGS else [each for each in _SPELLINGS if each.startswith(given)]
            # An abbreviation that is ambiguous in one version of Git may be accepted by another.
            options.has_unknown |= not meant
            for name, is_on in (_SPELLINGS[each] for each in meant):
                if is_on and name in _WITH_VALUE and not equals:
                    equals, value = "=", next(rest, "")
                if name == "repo":
                    options.repo = value
                name = "all" if name == "branches" else name
                options.on = options.on | {name} if is_on else options.on - {name}
        elif word.startswith("-") and word != "-":
            letters, takes_value, value = word[1:].partition("o")
            options.on |= {_LETTERS[letter] for letter in letters if letter in _LETTERS}
            if takes_value and not value:
                next(rest, "")
        else:
            options.operands.append(word)
    return options

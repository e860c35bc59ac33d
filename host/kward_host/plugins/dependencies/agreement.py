"""Bring plugins that share a process to one version of each library.

Each plugin's list is resolved alone, by the tool that owns its format, so that no plugin's source can supply another's
library. Where the results differ, the lists that have no lock are resolved again, within limits.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kward_host.base.errors import HostError
from kward_host.base.secrets.known import redacted
from kward_host.plugins.dependencies.declared import DependencyList


@dataclass(frozen=True)
class Choice:
    version: str
    origin: str


class Limit(NamedTuple):
    name: str
    version: str
    is_exact: bool  # Otherwise it is the highest that is allowed.


Choices = dict[str, Choice]
Resolver = Callable[[DependencyList, Sequence[Limit]], Choices]


def agree(lists: Sequence[DependencyList], resolve: Resolver) -> dict[DependencyList, Choices]:
    """What each list gets, which is also what its last call of `resolve` gave. Raises HostError."""

    def attempt(each: DependencyList, within: Sequence[Limit], context: str) -> Choices:
        try:
            return resolve(each, within)
        except HostError as error:
            raise HostError(str(error) if each.path in str(error) and not within else f"{context}\n{error}") from None

    chosen = {each: attempt(each, [], f"For {each.path}:") for each in lists}
    limits: dict[DependencyList, set[Limit]] = {each: set() for each in lists}
    while name := _disputed(chosen):
        holders = {each: own[name] for each, own in chosen.items() if name in own}
        locked = {choice.version for each, choice in holders.items() if each.lock}
        versions = locked or {choice.version for choice in holders.values()}
        asked = {Limit(name, version, bool(locked)) for version in versions}
        movable = [
            each
            for each, choice in holders.items()
            if not each.lock and versions != {choice.version} and not asked <= limits[each]
        ]
        if len(locked) > 1 or not movable:
            raise HostError(_conflict(name, holders))
        for each in movable:
            limits[each] |= asked
            chosen[each] = attempt(each, sorted(limits[each]), _conflict(name, holders))
    return chosen


def _disputed(chosen: Mapping[DependencyList, Choices]) -> str | None:
    """Versions come first, since settling one may remove another library."""
    first: Choices = {}
    pairs = [(name, first.setdefault(name, each), each) for own in chosen.values() for name, each in own.items()]
    by_version = [name for name, one, other in pairs if one.version != other.version]
    return next(iter(by_version or [name for name, one, other in pairs if one != other]), None)


def _conflict(name: str, holders: Mapping[DependencyList, Choice]) -> str:
    lines = [f"  {each.lock_path} locks" if each.lock else f"  {each.path} takes" for each in holders]
    told = [f"{line} {name} {own.version} from {own.origin}" for line, own in zip(lines, holders.values(), strict=True)]
    return redacted("\n".join([f"Plugins share a process, so they need the same {name}, from one place:", *told]))

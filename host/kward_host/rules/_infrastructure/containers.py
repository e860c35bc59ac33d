"""Removing one container is routine. Removing all of them is not, nor is deleting the rest of a cluster's objects."""

from __future__ import annotations

from kward_host import Command, Effects
from kward_host.rules._infrastructure import stakes
from kward_host.rules._origins import sources_of_arguments

_ENGINES = "docker|podman|nerdctl"
_CLUSTERS = ("kubectl", "oc", "microk8s.kubectl")
PROGRAMS = (*_ENGINES.split("|"), *_CLUSTERS)

_PODS = ("pod", "pods", "po")


def harm(command: Command, effects: Effects) -> str | None:
    if command.program in _CLUSTERS:
        return stakes.CLUSTER if command.operands[:1] == ["delete"] and not _names_only_pods(command) else None
    if not command.fits(f"{_ENGINES} rm", f"{_ENGINES} container rm|remove"):
        return None
    sources = sources_of_arguments(command, effects)
    lists = [each for each in sources if each.fits(f"{_ENGINES} ps", f"{_ENGINES} container ls|list|ps")]
    is_narrowed = any(
        each.program in ("grep", "rg", "head") or each.has("--filter|-f|-l|--latest|-n|--last") for each in sources
    )
    return stakes.CONTAINERS if lists and not is_narrowed else None


def _names_only_pods(command: Command) -> bool:
    """A pod's owner makes it again."""
    what = command.operands[1:]
    if not what or command.has("--all|-A|--all-namespaces|-f|--filename|-k|--kustomize"):
        return False
    return what[0] in _PODS or all(word.partition("/")[0] in _PODS for word in command.sure_operands[1:] or what)

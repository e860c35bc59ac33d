"""Terraform and its kin."""

from __future__ import annotations

from itertools import dropwhile

from kward_host import Command, Effects
from kward_host.rules._infrastructure import stakes

PROGRAMS = ("terraform", "tofu", "opentofu", "terragrunt", "tf")

_FOR_EACH_UNIT = ("run-all", "run", "stack")  # Terragrunt's, before the command itself.
_STAKES = {
    "destroy": stakes.STACK,
    "destroy-all": stakes.STACK,
    "apply-all": stakes.UNREVIEWED,
    "state rm": stakes.STATE,
    "state push": stakes.STATE,
    "workspace delete": stakes.STATE,
    "backend delete": stakes.STATE,
}


def harm(command: Command, effects: Effects) -> str | None:
    words = list(dropwhile(lambda word: word in _FOR_EACH_UNIT, command.operands))
    if words[:1] != ["apply"]:
        return _STAKES.get(" ".join(words[:1])) or _STAKES.get(" ".join(words[:2]))
    if _is_on("destroy", command):
        return stakes.STACK
    has_saved_plan = any(not word.startswith("-") and "=" not in word for word in words[1:])
    skips_question = _is_on("auto-approve", command) or command.has("--non-interactive|--terragrunt-non-interactive")
    is_answered = bool(command.piped_from) or command.stdin.strip() == "yes"
    return stakes.UNREVIEWED if (skips_question or is_answered) and not has_saved_plan else None


def _is_on(flag: str, command: Command) -> bool:
    return any(word.startswith("-") and word.lstrip("-") in (flag, f"{flag}=true") for word in command.args)

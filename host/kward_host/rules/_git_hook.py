"""For the rule `self`: what skips or removes our Git hook, where it is installed."""

from __future__ import annotations

from pathlib import Path

from kward_host import Access, Command, Effects, GitHook

_READS_CONFIG = "--get|--get-all|--get-regexp|-l|--list"


def gets_past(command: Command, effects: Effects) -> bool:
    return (GitHook.is_skipped_by(command) or _moves_hooks(command)) and _is_installed(command.directory, effects)


def is_changed_by(access: Access, effects: Effects) -> bool:
    if not access.known:
        return False
    path = Path(access.real)
    if path.name == GitHook.NAME:
        return GitHook(path.parent).is_ours
    if path.parts[-2:] == (".git", "config"):
        return _is_installed(str(path.parents[1]), effects)
    return access.recursive and GitHook(path).is_ours


def _moves_hooks(command: Command) -> bool:
    if not command.fits("git config") or command.has(_READS_CONFIG):
        return False
    words = [word.lower() for word in command.operands[1:]]
    if "core.hookspath" not in words or words[0] == "get":
        return False
    return len(words) > 1 or command.has("--unset|--unset-all")


def _is_installed(directory: str, effects: Effects) -> bool:
    effects.before_waiting()
    # A folder that is unknown is most likely in the project.
    known = directory if Path(directory).is_dir() else effects.surroundings.root
    hook = GitHook.of(known, effects.surroundings.environment)
    return hook is not None and hook.is_installed

"""Write, remove and examine our Git hook."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from kward_host.base.errors import Diagnostic, HostError, UsageError
from kward_host.base.files import write_bytes
from kward_host.base.git import ask_git
from kward_host.base.repository import repository_top
from kward_host.pipeline.tools.git_hook import GitHook

_KEPT = ".before-kward-host"
_SHELL = re.compile(rb"#! *((?:/usr/bin/env +|[\w/]*/)(?:ba|da)?sh(?: +-[eux]+)?) *\n")
# It names no path of this machine, since a team may commit its folder of hooks.
_SCRIPT = """\
#!/bin/sh
{mark} To remove it: kward-host uninstall git
if [ -x "$0{kept}" ]; then {run_kept} || exit; fi
program="$HOME/{launcher}"
[ -x "$program" ] || program=$(command -v kward-host) || {{
  echo "kward-host checks each commit here, and is missing. Install it, and run: kward-host install git" >&2
  exit 1
}}
exec "$program" scan --quiet --message-file "$1"
"""
# Only a shell can be told its name. Any other program is started by a link, in a twin of its folder.
_THROUGH_A_LINK = f"""(
  hooks=$(cd "$(dirname "$0")" && pwd) && twin=$(mktemp -d "$hooks.XXXXXX") || exit
  trap 'rm -r "$twin"' EXIT
  link="$twin/{GitHook.NAME}"
  ln -s "$hooks"/* "$twin" && ln -sf "$hooks/{GitHook.NAME}{_KEPT}" "$link" && "$link" "$@"
)"""


def hook_of(workspace: Path) -> GitHook:
    hook = GitHook.of(workspace)
    if hook is None:
        raise UsageError(f"Git finds no repository at {workspace}. Run this in one, or name it with --workspace.")
    return hook


def install(hook: GitHook, launcher: str, *, dry_run: bool) -> str:
    """Returns what to tell the user. `launcher` is relative to the home folder."""
    kept, must_keep = _kept(hook), os.path.lexists(hook.path) and not hook.is_ours
    if hook.folder.exists() and not hook.folder.is_dir():
        raise UsageError(f"core.hooksPath is {hook.folder}, which is no folder. Unset it, or name a folder.")
    if must_keep and os.path.lexists(kept) and not _is_same(hook.path, kept):
        raise UsageError(f"{hook.path} and {kept} are both other programs' hooks. Join them in the first one.")
    run_kept = _command_for(hook.path if must_keep else kept)
    script = _SCRIPT.format(mark=hook.MARK, kept=_KEPT, run_kept=run_kept, launcher=launcher).encode()
    if hook.is_installed and hook.path.read_bytes() == script:
        return f"Nothing to change in {hook.path}."
    if not dry_run:
        hook.folder.mkdir(parents=True, exist_ok=True)
        if must_keep:
            hook.path.replace(kept)
        write_bytes(hook.path, script)
        hook.path.chmod(0o755)
    note = f" The hook that was there runs first, as {kept.name}." if must_keep else ""
    return f"{'Would install' if dry_run else 'Installed'} in {hook.path}.{note}"


def uninstall(hook: GitHook, *, dry_run: bool) -> str:
    if not hook.is_ours:
        return f"Nothing to change in {hook.path}."
    if not dry_run:
        if os.path.lexists(_kept(hook)):
            _kept(hook).replace(hook.path)
        else:
            hook.path.unlink()
    return f"{'Would remove' if dry_run else 'Removed'} from {hook.path}."


def hook_problems(workspace: Path) -> Iterator[Diagnostic]:
    hook = GitHook.of(workspace)
    if hook is None:
        return
    mend = "so commits are not checked. Run: kward-host install git"
    usual = GitHook(hook.folder if (top := repository_top(workspace)) is None else Path(top, ".git/hooks"))
    if hook.is_installed:
        yield Diagnostic("kward-host is installed for Git.", str(hook.path), level="notice")
    elif hook.is_ours:
        yield Diagnostic(f"this is not executable, {mend}", str(hook.path))
    elif os.path.lexists(_kept(hook)):
        yield Diagnostic(f"another program has replaced kward-host's hook, {mend}", str(hook.path))
    elif usual.is_ours:
        yield Diagnostic(f"core.hooksPath sends Git to {hook.folder} instead, {mend}", str(usual.path))
    elif any(each and each.is_ours for each in map(GitHook.of, _worktrees(workspace))):
        yield Diagnostic(f"core.hooksPath gives each worktree its own hooks, {mend}", str(hook.path))


def _worktrees(workspace: Path) -> list[Path]:
    try:
        listed = os.fsdecode(ask_git(workspace, "worktree", "list", "--porcelain")).splitlines()
    except HostError:
        return []
    return [Path(line.removeprefix("worktree ")) for line in listed if line.startswith("worktree ")]


def _kept(hook: GitHook) -> Path:
    return hook.path.with_name(hook.NAME + _KEPT)


def _is_same(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and one.read_bytes() == other.read_bytes()


def _command_for(kept: Path) -> str:
    """It runs under its old name, by which such as Husky's and Overcommit's know which hook they are."""
    shell = _SHELL.match(kept.read_bytes()) if kept.is_file() and not kept.is_symlink() else None
    return f"""{shell[1].decode()} -c '. "$0{_KEPT}"' "$0" "$@\"""" if shell else _THROUGH_A_LINK

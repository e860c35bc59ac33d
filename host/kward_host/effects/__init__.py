"""What a tool call will do: the commands that it runs, and the paths that it reads, writes and deletes.

This is a pure library. It lists folders and reads `package.json`, but runs nothing.
Importing it loads no parser: `of_shell` does, when called.
"""

from __future__ import annotations

from dataclasses import replace

from kward_host.effects.command import Command
from kward_host.effects.model import Access, Effects, Surroundings
from kward_host.effects.record import Record

__all__ = ["Access", "Command", "Effects", "Surroundings", "of_shell"]


def of_shell(text: str, cwd: str, surroundings: Surroundings, shell: str = "") -> Effects:
    """The effects of shell text that starts in the absolute folder `cwd`. With no `shell`, it is for the caller's."""
    from kward_host.effects.shell.walk import follow

    record = Record(surroundings)
    follow(text, cwd, record, shell)
    return replace(record.finish(), text=text)

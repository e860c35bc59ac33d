"""Hooks written for Claude Code, in the settings files and plugin folders that the config names.

Kairo Code uses the same format, and takes `events`, `layout`, `inputs`, `tools`, `replies` and `decisions` from here.
"""

from __future__ import annotations

from pathlib import Path

from kward_host.base.config import Settings
from kward_host.base.home import Home
from kward_host.dialects.protocol import Dialect, HookFile, Reading


class ClaudeDialect(Dialect):
    """Reads what `kward_host.claude_code` names."""

    languages = ("claude-code",)

    def user_files(self, home: Home | None, settings: Settings) -> list[Path]:
        if not settings.claude_code:
            return []
        from kward_host.dialects.claude.sources import named_sources

        return [file for source in named_sources(home, settings) for file in source.deciding_files()]

    async def read_user_hooks(self, reading: Reading, into: HookFile) -> None:
        if not reading.settings.claude_code:
            return
        from kward_host.dialects.claude.loading import read_sources

        read_sources(reading, into)

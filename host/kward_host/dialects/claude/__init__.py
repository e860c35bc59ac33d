"""Hooks written for Claude Code, in the settings files and plugin folders that the config names."""

from __future__ import annotations

from pathlib import Path

from kward_host.base.config import Settings
from kward_host.base.home import Home, named_in_config
from kward_host.dialects.protocol import Dialect, HookFile, Reading


class ClaudeDialect(Dialect):
    """Reads what `kward_host.claude_code` names."""

    languages = ("claude-code",)

    def user_files(self, home: Home | None, settings: Settings) -> list[Path]:
        if not settings.claude_code:
            return []
        from kward_host.dialects.claude.settings import ClaudeSource

        return [ClaudeSource(named_in_config(name, home), home).file for name in settings.claude_code]

    async def read_user_hooks(self, reading: Reading, into: HookFile) -> None:
        for name in reading.settings.claude_code:
            from kward_host.dialects.claude.settings import ClaudeSource, read_claude_hooks

            source = ClaudeSource(named_in_config(name, reading.home), reading.home)
            if str(source.file) in reading.disabled:
                into.left_out.add(str(source.file))
            else:
                read_claude_hooks(source, into, reading.factory, reading.secrets, reading.report)

"""Kward's own hook entries, in `config.json` and in a workspace's `.kward/hooks.json`."""

from __future__ import annotations

from pathlib import Path

from kward_host.base.config import Document
from kward_host.dialects.kward.config_mistakes import config_slips
from kward_host.dialects.kward.entries import read_hooks, report_other_keys
from kward_host.dialects.protocol import Dialect, HookFile, Reading

_WORKSPACE_FILE = Path(".kward", "hooks.json")


class KwardDialect(Dialect):
    """Reads the `hooks` section of the config and of a workspace's file."""

    languages = ("command", "http", "prompt", "agent", "mcp")

    async def read_user_hooks(self, reading: Reading, into: HookFile) -> None:
        read_hooks(reading.config, reading, into)
        for slip in config_slips(reading.config, reading.factory.catalog):
            reading.report(slip)

    def workspace_files(self, root: Path) -> list[Path]:
        return [root / _WORKSPACE_FILE]

    def workspace_of(self, file: Path) -> Path | None:
        root = file.parent.parent
        return root if file == root / _WORKSPACE_FILE else None

    def check(self, document: Document) -> None:
        document.section("hooks")

    def read_workspace_file(self, document: Document, reading: Reading, into: HookFile) -> None:
        read_hooks(document, reading, into, after=reading.user_hooks)
        report_other_keys(document, reading)

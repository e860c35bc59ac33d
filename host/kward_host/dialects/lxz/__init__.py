"""Hooks written for LXZ: one definition in each file of a project's `.lxz/hooks`."""

from __future__ import annotations

from pathlib import Path

from kward_host.base.config import Document
from kward_host.dialects.lxz.paths import lxz_folder, lxz_hook_files
from kward_host.dialects.protocol import Dialect, HookFile, Reading


class LxzDialect(Dialect):
    """Reads a workspace's `.lxz/hooks/*.json`."""

    languages = ("lxz",)

    def workspace_files(self, root: Path) -> list[Path]:
        return lxz_hook_files(root)

    def workspace_of(self, file: Path) -> Path | None:
        root = file.parent.parent.parent
        return root if file.parent == lxz_folder(root) else None

    def check(self, document: Document) -> None:
        from kward_host.dialects.lxz.definition import Definition

        Definition.of(document)

    def read_workspace_file(self, document: Document, reading: Reading, into: HookFile) -> None:
        from kward_host.dialects.lxz.hook import read_lxz_hook

        read_lxz_hook(document, reading, into)

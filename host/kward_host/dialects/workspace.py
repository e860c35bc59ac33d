"""The hook files that a project brings with it: Kward's one, and LXZ's."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from kward_host.base.config import Document
from kward_host.base.errors import Diagnostic, HostError, Report, UsageError
from kward_host.base.files import read_bytes
from kward_host.base.home import Home, lxz_folder, lxz_hook_files, workspace_hook_file
from kward_host.dialects.handler_factory import HandlerFactory, HookFile
from kward_host.dialects.kward import read_hooks
from kward_host.dialects.trust import forget, remember, trusted_document


def read_workspace(
    home: Home, root: Path, factory: HandlerFactory, secrets: set[str], report: Report, after: HookFile
) -> HookFile:
    """The trusted hooks. Raises HostError if a trusted file cannot be used."""
    document = trusted_document(home, workspace_hook_file(root), report)
    found = read_hooks(document, factory, secrets, report, after) if document else HookFile()
    try:
        paths = lxz_hook_files(root)
    except HostError as error:
        report(Diagnostic(f"The workspace's LXZ hooks are not loaded: {error}"))
        return found
    for path in paths:
        from kward_host.dialects.lxz.hook import read_lxz_hook

        if document := trusted_document(home, path, report):
            read_lxz_hook(document, found, factory, secrets, report)
    return found


def trust(home: Home, root: Path, report: Report, file: Path | None = None) -> Sequence[Path]:
    """Trust `file`, or else each of the workspace's, as it is now. If one is broken, nothing is trusted."""
    paths = [_as_loaded(file)] if file else [workspace_hook_file(root), *lxz_hook_files(root)]
    contents = {path: data for path in paths if (data := read_bytes(path)) is not None}
    if not contents:
        others = "" if file else f", and {lxz_folder(root)} has no hook"
        raise UsageError(f"There is nothing to trust: {paths[0]} does not exist{others}.")
    for path, data in contents.items():  # Trust in a broken file would only stop the host.
        document = Document.parse(data, path, lambda _: None)
        if _is_lxz(path):
            from kward_host.dialects.lxz.definition import Definition

            Definition.of(document)
        else:
            document.section("hooks")
    remember(home, contents, report)
    return list(contents)


def untrust(home: Home, root: Path, report: Report, file: Path | None = None) -> Sequence[Path]:
    """The files that were trusted until now."""
    if file:
        return forget(home, lambda path: path == _as_loaded(file), report)
    return forget(home, lambda path: path == workspace_hook_file(root) or path.parent == lxz_folder(root), report)


def _is_lxz(path: Path) -> bool:
    return path.parent == lxz_folder(path.parent.parent.parent)


def _as_loaded(file: Path) -> Path:
    """A workspace is known by its real path."""
    return lxz_folder(file.parents[2].resolve()) / file.name if _is_lxz(file) else file

"""The hook files that a project brings with it, in any dialect: listing, trusting and reading them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kward_host.base.config import Document, Settings
from kward_host.base.errors import Diagnostic, HostError, Report, UsageError
from kward_host.base.files import read_bytes
from kward_host.base.home import Home
from kward_host.base.repository import folders_upward, repository_tops
from kward_host.dialects.above import from_above
from kward_host.dialects.known import DIALECTS
from kward_host.dialects.protocol import Dialect, HookFile, Reading
from kward_host.dialects.scripts import NamedScripts, forget_scripts, with_trusted_scripts
from kward_host.dialects.trust import forget, remember, trust_command, trusted_document


def workspace_files(root: Path, report: Report) -> Iterator[tuple[Dialect, Path]]:
    """Each file that the workspace has or may come to have, then those above it in its repository."""
    for folder in _project_folders(root):
        yield from _files_in(folder, report)


def read_workspace(home: Home, root: Path, reading: Reading) -> HookFile:
    """The trusted hooks. Raises HostError if a trusted file cannot be used."""
    found = HookFile()
    for folder in _project_folders(root) if reading.hooks_above else [root]:
        is_above, first = folder != root, len(found.hooks)
        its_reading = replace(reading, factory=replace(reading.factory, folder=str(folder))) if is_above else reading
        for dialect, path in _files_in(folder, reading.report):
            document = trusted_document(home, path, reading.report, name_the_file=is_above)
            if document:
                own = len(found.hooks)
                dialect.read_workspace_file(document, its_reading, found)
                found.hooks[own:] = with_trusted_scripts(found.hooks[own:], document, folder, reading)
        if is_above:
            found.hooks[first:] = [from_above(hook, folder) for hook in found.hooks[first:]]
    return found


def trust(home: Home, root: Path, report: Report, file: Path | None = None) -> Sequence[Path]:
    """Trust `file`, or else each of the workspace's, as it is now. If one is broken, nothing is trusted.

    Returns the files, and the scripts that they name.
    """
    paths = [_as_loaded(file)] if file else [path for dialect in DIALECTS for path in dialect.workspace_files(root)]
    found = {path: read_bytes(path) for path in paths}
    contents = {path: data for path, data in found.items() if data is not None}
    if not contents:
        ending = "." if file else f", and the workspace has no other hook file.{_advice_on_files_above(root)}"
        raise UsageError(f"There is nothing to trust: {paths[0]} does not exist{ending}")
    documents = {path: Document.parse(data, path, lambda _: None) for path, data in contents.items()}
    for path, document in documents.items():  # Trust in a broken file would only stop the host.
        _check(document, path)
    named = [NamedScripts(home, document, _project_of(path)) for path, document in documents.items()]
    scripts = [Path(script) for each in named for script in each.trust()]
    remember(home, contents, report)
    if file and not _is_read(home, paths[0]):
        message = "is trusted, but its hooks do not run until the config names it under kward_host.claude_code."
        report(Diagnostic(message, str(file)))
    return list(dict.fromkeys([*contents, *scripts]))


def untrust(home: Home, root: Path, report: Report, file: Path | None = None) -> Sequence[Path]:
    """Returns the files that were trusted until now."""
    if file:
        gone = forget(home, lambda path: path == _as_loaded(file), report)
    else:
        gone = forget(home, lambda path: any(dialect.workspace_of(path) == root for dialect in DIALECTS), report)
    forget_scripts(home, gone)
    return gone


def _project_of(file: Path) -> Path:
    """Claude Code's settings, which the config names, are one folder deep."""
    roots = filter(None, (dialect.workspace_of(file) for dialect in DIALECTS))
    return next(roots, file.parent.parent.resolve())


def _project_folders(root: Path) -> list[Path]:
    """The workspace, then each folder above it up to the top of the outermost repository that holds it."""
    tops = repository_tops(root)
    above = folders_upward(root).index(tops[-1]) if tops else 0
    return [root, *root.parents[:above]]


def _files_in(folder: Path, report: Report) -> Iterator[tuple[Dialect, Path]]:
    """A folder that cannot be listed is reported."""
    for dialect in DIALECTS:
        try:
            paths = dialect.workspace_files(folder)
        except HostError as error:
            report(Diagnostic(f"Some of the workspace's hooks are not loaded: {error}"))
            continue
        for path in paths:
            yield dialect, path


def _advice_on_files_above(root: Path) -> str:
    above = [path for _, path in workspace_files(root, lambda _: None) if os.path.exists(path)]
    return f" For the one above it, run: {trust_command(above[0])}" if above else ""


def _is_read(home: Home, path: Path) -> bool:
    """Whether it is a workspace's hook file, or one that the config names."""
    if any(dialect.workspace_of(path) for dialect in DIALECTS):
        return True
    try:
        settings = Settings.read(Document.read(home.config, lambda _: None), lambda _: None)
    except HostError:  # Then nothing runs at all, and every start says why.
        return True
    named = (file for dialect in DIALECTS for file in dialect.user_files(home, settings))
    return os.path.realpath(path) in map(os.path.realpath, named)


def _check(document: Document, path: Path) -> None:
    for dialect in DIALECTS:
        if dialect.workspace_of(path):
            dialect.check(document)
            return
    document.section("hooks")  # A project's file that the config names.


def _as_loaded(file: Path) -> Path:
    """A workspace is known by its real path."""
    for dialect in DIALECTS:
        root = dialect.workspace_of(file)
        if root:
            return root.resolve() / file.relative_to(root)
    return file

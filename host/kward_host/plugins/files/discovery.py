"""Find plugin files, and refuse early those that no interpreter would read as their author meant."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from kward_host.base.errors import Diagnostic, Failure, HostError, Report, UsageError
from kward_host.base.files import encoding_fault, read_bytes
from kward_host.pipeline.stand_ins import NotLoaded
from kward_host.plugins.files.test_files import is_test_file

LANGUAGES = {".rb": "ruby", ".py": "python"}
_ENTRY_NAMES = [f"plugin{suffix}" for suffix in LANGUAGES]
NOT_SOURCES = ("__pycache__", "node_modules", "vendor")
_TEST_FOLDERS = ("test", "tests", "spec")
_DECLARES_A_PLUGIN = re.compile(rb"^[^#\n]*?(?:\bKward\s*+(?:\.|::)\s*+plugin\b|\bPlugin(?:\(| as ))", re.MULTILINE)
_USES_A_TEST_FRAMEWORK = re.compile(rb"\bdef test_|\b(?:load_plugin|pytest|describe)\b|(?i:minitest|rspec)")


def plugin_files(folder: Path, report: Report) -> list[Path]:
    """`*.rb`, `*.py`, `*/plugin.rb` and `*/plugin.py`, in path order. Or just `folder`, if it is such a file."""
    if folder.suffix in LANGUAGES and folder.is_file():
        return [folder]
    found = []
    for path in _candidates(folder, report):
        if path.suffix in LANGUAGES and (path.parent == folder or path.name in _ENTRY_NAMES):
            found.append(path)
        else:
            report(Diagnostic(f"not loaded. Rename it to {path.name.lower()}.", str(path)))
    return sorted(found, key=os.fsencode)


def files_of_one_plugin(folder: Path, report: Report) -> list[Path]:
    """For a plugin's own folder: its entry files, without its helpers and tests.

    A file that declares a plugin, and that no entry file mentions, is one more plugin and no helper.
    """
    entries = entry_files(folder)
    entry_words = set(re.findall(rb"[\w-]+", b" ".join(map(_source_of, entries))))

    def is_another_plugin(path: Path) -> bool:
        name = Path(path.relative_to(folder).parts[0]).stem
        return os.fsencode(name) not in entry_words and declares_a_plugin(path) and not is_only_a_test(path, folder)

    return [path for path in plugin_files(folder, report) if path in entries or is_another_plugin(path)]


def is_test(name: str) -> bool:
    """By the name of a file or folder."""
    return name in _TEST_FOLDERS or is_test_file(name)


def is_only_a_test(path: Path, within: Path) -> bool:
    """A name alone must not drop a guard, such as an `openapi_spec.rb` that declares a plugin and holds no test."""
    if not any(map(is_test, path.relative_to(within).parts)):
        return False
    is_among_tests = any(map(is_test, path.parent.relative_to(within).parts)) and path.name not in _ENTRY_NAMES
    return is_among_tests or not declares_a_plugin(path) or bool(_USES_A_TEST_FRAMEWORK.search(_source_of(path)))


def declares_a_plugin(path: Path) -> bool:
    """As far as its text shows."""
    return _DECLARES_A_PLUGIN.search(_source_of(path)) is not None


def _source_of(path: Path) -> bytes:
    try:
        return read_bytes(path) or b""
    except HostError:
        return b""


def entry_files(folder: Path) -> list[Path]:
    return [folder / name for name in _ENTRY_NAMES if os.path.isfile(folder / name)]


def entry_file(path: Path) -> Path:
    """The plugin that `path` names: itself, or the entry file of its folder."""
    for file in (path, *(path / name for name in _ENTRY_NAMES)):
        if file.suffix in LANGUAGES and file.is_file():
            return file
    raise UsageError(f"{path} is no plugin. Name a .rb or .py file, or a folder with plugin.rb or plugin.py.")


def _candidates(folder: Path, report: Report) -> Iterator[Path]:
    for path in _listing(folder):
        if path.is_dir():
            try:
                yield from (inner for inner in _listing(path) if inner.name.lower() in _ENTRY_NAMES)
            except HostError as error:
                report(NotLoaded(str(error), str(path), level="error"))
        elif path.suffix.lower() in LANGUAGES:
            yield path
        elif path.is_symlink() and not path.exists():
            report(NotLoaded(f"links to {path.readlink()}, which is missing.", str(path), level="error"))


def _listing(folder: Path) -> list[Path]:
    try:
        return [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) and not os.path.lexists(folder):
            return []
        raise HostError(f"The plugin folder {folder} cannot be read: {error.strerror}.") from None


def check_source(path: Path, report: Report) -> None:
    try:
        source = read_bytes(path, limit=None) or b""
    except HostError as error:
        raise Failure(str(error)) from None
    if not source.strip() and path.name != "__init__.py":
        report(Diagnostic("the file is empty, so it registers nothing. Was it saved whole?", str(path)))
    fault = encoding_fault(source)
    if fault:
        raise Failure(fault)
    # To Ruby such a file is one line, so a first comment would hide all the rest.
    if b"\r" in source.strip() and b"\n" not in source.strip():
        raise Failure("its lines end in a bare carriage return. Save it with LF or CRLF line ends.")

"""Find the events of one source: in its settings file, or in a plugin's hook files and manifest."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kward_host.base.config import Document
from kward_host.base.errors import Diagnostic, HostError, Report
from kward_host.base.files import read_bytes
from kward_host.base.values import to_list
from kward_host.dialects.claude.events import EVENT_NAMES
from kward_host.dialects.claude.sources import ClaudeSource
from kward_host.dialects.fields import Fields, unknown_keys
from kward_host.dialects.trust import trusted_document

# Settings that narrow which hooks Claude Code runs. The rest of a settings file has nothing to do with hooks.
_UNREAD_SETTINGS = ("allowedHttpHookUrls", "httpHookAllowedEnvVars", "allowManagedHooksOnly")


@dataclass(frozen=True)
class Section:
    """One object of events."""

    document: Document
    events: Fields
    place: tuple[str | int, ...] = ("hooks",)
    label: str = ""  # Makes its hook ids differ from those of the source's main file.


def sections_of(source: ClaudeSource, left_out: frozenset[str], report: Report) -> Iterator[Section]:
    """Files in `left_out` are not read. Raises HostError if a file is missing or cannot be parsed."""
    if source.is_plugin:
        yield from _plugin_sections(source, left_out, report)
        return
    if not source.file.is_file():
        raise _missing(source)
    if source.project and source.home:
        document = trusted_document(source.home, source.file, report, name_the_file=True)
    else:
        document = Document.read(source.file, report)
    if document is None or document.values.get("disableAllHooks") is True:
        return
    for key in _UNREAD_SETTINGS:
        if document.values.get(key) not in (None, False):
            report(document.fault(f"{key} is not read, so it holds back no hook here.", key, level="warning"))
    yield Section(document, document.section("hooks"))


def _plugin_sections(source: ClaudeSource, left_out: frozenset[str], report: Report) -> Iterator[Section]:
    """The manifest's hooks add to those of the main file."""
    has_main_file = read_bytes(source.file) is not None
    if has_main_file:
        yield _hook_file(source.file, "", report)
    if str(source.manifest) in left_out:
        return
    manifest = Document.read(source.manifest, report)
    named = manifest.values.get("hooks")
    if not (has_main_file or named):
        raise _missing(source)
    seen = {source.file} if has_main_file else set()
    for index, item in enumerate(to_list(named)):
        place: tuple[str | int, ...] = ("hooks", index) if isinstance(named, list) else ("hooks",)
        if isinstance(item, dict) and "hooks" not in item:
            yield Section(manifest, item, place, f"manifest-{index + 1}")
            continue
        file = source.file_in_plugin(item) if isinstance(item, str) else None
        if file is None:
            wanted = 'a path inside the plugin, or events, as in "hooks": {"PreToolUse": [...]}'
            raise HostError(str(manifest.fault(f'"hooks" must be {wanted}.', *place)))
        if file in seen or str(file) in left_out:
            continue
        if not file.is_file():
            raise HostError(str(manifest.fault(f'"hooks" names {file}, which is no file.', *place)))
        seen.add(file)
        yield _hook_file(file, str(file.relative_to(source.path)), report)


def _hook_file(path: Path, label: str, report: Report) -> Section:
    document = Document.read(path, report)
    others = {key: value for key, value in document.values.items() if key not in EVENT_NAMES}
    for note in unknown_keys(others, ("hooks",), "the"):
        report(Diagnostic(note, document.name))
    return Section(document, document.section("hooks"), label=label)


def _missing(source: ClaudeSource) -> HostError:
    return HostError(f"kward_host.claude_code names {source.path}, but {source.file} does not exist.")

"""Build the hooks of the sources that the config names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.files import make_private_folder, short_digest
from kward_host.base.secrets.variables import secrets_in
from kward_host.base.spelling import nearest
from kward_host.dialects.claude.background import DELIVERY_EVENTS, BackgroundHook, Mailbox
from kward_host.dialects.claude.conditions import Condition
from kward_host.dialects.claude.events import EVENT_NAMES, absence_level, is_about_a_tool
from kward_host.dialects.claude.files import Section, sections_of
from kward_host.dialects.claude.handlers import EntryHandler
from kward_host.dialects.claude.hook import ClaudeHook
from kward_host.dialects.claude.layout import Entry, entries, unwrapped_events
from kward_host.dialects.claude.selector import ClaudeSelector, Matcher, SourceSelector
from kward_host.dialects.claude.sources import ClaudeSource, named_sources
from kward_host.dialects.fields import env_in
from kward_host.dialects.protocol import HookFile, Reading
from kward_host.dialects.replies import ReplyNotes
from kward_host.dialects.scripts import with_trusted_scripts
from kward_host.foreign.claude_code import EVENTS
from kward_host.foreign.settings import is_our_entry
from kward_host.handlers.runners import HandlerRunner
from kward_host.pipeline.catalog import FailurePolicy
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.selecting.selectors import Selector
from kward_host.pipeline.stand_ins import NotLoaded


def read_sources(reading: Reading, into: HookFile) -> None:
    """Raises HostError if a file is missing or cannot be parsed, unless it is one of Claude Code's own."""
    sources = named_sources(reading.home, reading.settings)
    names = Counter(source.name for source in sources)
    for source in sources:
        disabled = {str(file) for file in source.deciding_files() if str(file) in reading.disabled}
        into.left_out |= disabled
        if str(source.file) not in disabled:
            _SourceReader(source, reading, into, shares_its_name=names[source.name] > 1).read(frozenset(disabled))


class _SourceReader:
    """Reads one source, and is then dropped.

    A fault in a file that Claude Code runs itself must not stop the host, which would lock Claude Code out. The
    stand-in for the lost hooks denies only other callers.
    """

    def __init__(self, source: ClaudeSource, reading: Reading, into: HookFile, shares_its_name: bool) -> None:
        self._source = source
        self._reading = reading
        self._into = into
        self._shares_its_name = shares_its_name
        self._factory = replace(reading.factory, folder=str(source.project)) if source.project else reading.factory
        self._mailbox: Mailbox | None = None

    def read(self, left_out: frozenset[str]) -> None:
        try:
            for section in sections_of(self._source, left_out, self._report_on_the_file):
                self._read_section(section)
        except HostError as error:
            if not self._source.is_claudes_own:
                raise
            self._report_missing(Diagnostic(str(error), level="error"), EVENTS)

    def _report_on_the_file(self, finding: Diagnostic) -> None:
        if isinstance(finding, NotLoaded):  # It has changed since it was trusted, as local settings often do.
            self._report_missing(finding, None)
        else:
            self._reading.report(finding)

    def _read_section(self, section: Section) -> None:
        document = section.document
        for event, message in unwrapped_events(document, EVENT_NAMES).items():
            self._report_missing(document.fault(message, event), [event])
        env = self._environment(section)
        first = len(self._into.hooks)
        for number, entry in enumerate(entries(document, section.events, *section.place), 1):
            label = f"{entry.event} hook {number}"
            if isinstance(entry.value, dict) and is_our_entry(entry.value):
                continue
            if entry.event not in EVENTS:
                self._note_an_absent_event(entry, label, document.name)
                continue
            try:
                doubts = self._add(entry, section.label, f"{number:03}", document.name, env)
            except ValueError as error:
                fault = Diagnostic(f"{label} is skipped: {error}", document.name, entry.line, "error")
                self._report_missing(fault, [entry.event])
                continue
            for doubt in doubts:
                self._reading.report(Diagnostic(f"{label}: {doubt}", document.name, entry.line))
        if self._source.project:
            hooks = self._into.hooks
            hooks[first:] = with_trusted_scripts(hooks[first:], document, self._source.project, self._reading)

    def _add(self, entry: Entry, label: str, number: str, path: str, env: dict[str, str]) -> list[str]:
        """Returns a sentence for each thing that may not work as it is written. Raises ValueError."""
        row, hook_id = EVENTS[entry.event], self._id(label, number)
        handler = EntryHandler(entry.fields, env, self._factory, self._reading.secrets)
        target = handler.build()
        matcher = Matcher(entry.group.get("matcher"))
        condition = Condition(entry.fields["if"]) if entry.fields.get("if", "") != "" else None
        decider = ClaudeHook(entry.event, handler.for_run, ReplyNotes(hook_id, path, entry.line), handler.fails_closed)
        runner = HandlerRunner(decider)
        if handler.is_async:
            background = BackgroundHook(decider, self._shared_mailbox(), handler.wakes)
            runner = HandlerRunner(background, self._factory.async_hooks)
        if handler.is_async and row.can_stop_an_action:
            advice = f"hook {hook_id} runs in the background, so it can never block."
            self._into.advice.append(Diagnostic(advice, path, entry.line, "notice"))
        selector = ClaudeSelector(entry.event, self._source, matcher, condition, self._reading.hooks_above)
        policy: FailurePolicy = "deny" if handler.fails_closed and row.role != "stop" else "warn"
        lasting_id = f"{path}:{label or 'hook'}-{number}"
        for kward_event in row.kward_events:
            hook = _hook(hook_id, kward_event, f"Claude Code's {entry.event}", policy, path, selector, runner)
            self._into.hooks.append(replace(hook, line=entry.line, target=target, lasting_id=lasting_id))
        return [*handler.doubts(), *_doubts_about_selection(entry, matcher, condition)]

    def _id(self, label: str, number: str) -> str:
        """Numbers are padded, so that hooks run in the file's order. A digest tells sources of one name apart."""
        digest = f"-{short_digest(str(self._source.path))[:6]}" if self._shares_its_name else ""
        return ":".join(filter(None, ("claude", self._source.name + digest, label, number)))

    def _environment(self, section: Section) -> dict[str, str]:
        """The variables that its hooks get. Raises HostError."""
        source = self._source
        if not source.is_plugin:
            try:
                env = env_in(section.document.values)
            except ValueError as error:
                raise HostError(str(section.document.fault(str(error), "env"))) from None
            self._reading.secrets.update(secrets_in(env))
            return env
        env = {"CLAUDE_PLUGIN_ROOT": str(source.path)}
        if source.home:
            data = source.home.own / "claude" / source.path.name
            make_private_folder(data)
            env["CLAUDE_PLUGIN_DATA"] = str(data)
        return env

    def _shared_mailbox(self) -> Mailbox:
        """The source's mailbox. The first call adds the hook that empties it."""
        if self._mailbox is None:
            self._mailbox = Mailbox()
            hook_id, path, runner = self._id("", "background"), str(self._source.file), HandlerRunner(self._mailbox)
            about = "Passes on what Claude Code's background hooks said"
            self._into.hooks += [
                _hook(hook_id, event, about, "warn", path, self._mailbox, runner) for event in DELIVERY_EVENTS
            ]
        return self._mailbox

    def _note_an_absent_event(self, entry: Entry, label: str, path: str) -> None:
        message = f"{label} never runs here: Kward has no such event."
        if entry.event in EVENT_NAMES:
            self._into.advice.append(Diagnostic(message, path, entry.line, absence_level(entry.event)))
            return
        meant = nearest(entry.event, EVENT_NAMES)
        hint = f" Did you mean {meant}?" if meant else ""
        self._reading.report(Diagnostic(message + hint, path, entry.line))

    def _report_missing(self, fault: Diagnostic, events: Iterable[str] | None) -> None:
        """`events` are Claude Code's, and None if they are not known."""
        source, reading = self._source, self._reading
        ours = (
            None
            if events is None
            else [name for each in events if each in EVENTS for name in EVENTS[each].kward_events]
        )
        missing = replace(
            NotLoaded.of(fault),
            level="warning" if source.is_claudes_own and reading.settings.strict else fault.level,
            events=None if ours is None else tuple(ours),
            hook_id=self._id("", "unloaded"),
            selector=SourceSelector(source, reading.hooks_above),
        )
        reading.report(missing)


def _hook(
    hook_id: str,
    event: str,
    description: str,
    policy: FailurePolicy,
    path: str,
    selector: Selector,
    runner: HandlerRunner,
) -> Hook:
    return Hook(
        id=hook_id,
        event=event,
        order=100,
        description=description,
        failure_policy=policy,
        source=path,
        path=path,
        line=None,
        selector=selector,
        runner=runner,
    )


def _doubts_about_selection(entry: Entry, matcher: Matcher, condition: Condition | None) -> list[str]:
    doubts = entry.unknown_group_keys()
    if not entry.is_in_lists:
        doubts.append("it runs here, but Claude Code wants groups and their hooks in lists. Add the square brackets.")
    if any(map(is_about_a_tool, EVENTS[entry.event].kward_events)):
        doubts += matcher.doubts_about_tools()
        if condition and condition.doubt:
            doubts.append(condition.doubt)
    elif condition:
        doubts.append('it never runs, since "if" holds only for a tool call.')
    return doubts

"""The console's plugin tabs. Tab 1 is the console itself."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kward_host.agent.prompt import Prompt
from kward_host.base.errors import HostError, UsageError
from kward_host.base.files import locked, parse_object, read_bytes, write_json
from kward_host.base.values import to_text
from kward_host.frontends.console import tabs as saved_tabs
from kward_host.frontends.shared.terminal.images import image_part, image_paths
from kward_host.frontends.shared.terminal.output import complain, write, write_foreign, write_table
from kward_host.frontends.shared.terminal.stream import Stream, show_transcript
from kward_host.frontends.shared.terminal.text import safe
from kward_host.generations.generation import Generation
from kward_host.host import Host
from kward_host.plugins.extensions.tabs import Tab, new_descriptor
from kward_host.plugins.operations import find
from kward_host.plugins.records import Extension
from kward_host.session import Session

_USAGE = "Use /tab open TYPE, /tab list, /tab close [NUMBER] or /tab NUMBER."
_FORMAT = 2

Descriptor = Mapping[str, Any]


def is_plugin_tab(entry: Any) -> bool:
    return isinstance(entry, dict) and entry.get("kind") == "plugin" and isinstance(entry.get("plugin_tab_type"), str)


def load(path: Path) -> tuple[list[Descriptor], Descriptor | None]:
    """The plugin tabs, and the one that was in front. Raises HostError."""
    layout = _read(path)
    entries, index = layout["tabs"], layout.get("active_index")
    in_front = type(index) is int and 0 <= index < len(entries) and not layout.get("kward_host_in_main")
    return [entry for entry in entries if is_plugin_tab(entry)], entries[index] if in_front else None


def save(path: Path, workspace: Path, descriptors: Sequence[Descriptor], active: int | None) -> None:
    """Kward's own session tabs stay as they are. Raises HostError, and leaves a file that it cannot read alone."""
    with locked(path):
        layout = _read(path)
        others = [entry for entry in layout["tabs"] if not is_plugin_tab(entry)]
        index = 0 if active is None else len(others) + active
        ours = {"cwd": str(workspace), "tabs": [*others, *descriptors], "active_index": index}
        write_json(path, layout | ours | {"version": _FORMAT, "kward_host_in_main": active is None})


def _read(path: Path) -> dict[str, Any]:
    data = read_bytes(path)
    layout = {"version": _FORMAT, "tabs": []} if data is None else parse_object(data, path)
    if layout.get("version") != _FORMAT or not isinstance(layout.get("tabs"), list):
        raise HostError(f"{path} is not a tab layout of version {_FORMAT}. Remove it to start afresh.")
    return layout


@dataclass(eq=False)
class Slot:
    """A place in the bar. It outlives its `Tab`, which a reload closes, and waits if its plugin is gone."""

    saved: Mapping[str, Any]
    tab: Tab | None = None

    @property
    def descriptor(self) -> Mapping[str, Any]:
        return self.tab.descriptor if self.tab else self.saved

    @property
    def label(self) -> str:
        return to_text(self.descriptor.get("label") or self.descriptor["plugin_tab_type"])

    @property
    def commands(self) -> dict[str, tuple[str, str]]:
        keys = ("name", "argument_hint", "description")
        entries = [[to_text(entry.get(key)) for key in keys] for entry in (self.tab.commands if self.tab else ())]
        return {name.removeprefix("/"): (hint, description) for name, hint, description in entries}


class TabBar:
    """The open tabs of one console, saved after each change."""

    def __init__(self, host: Host, session: Session) -> None:
        self.slots: list[Slot] = []
        self.current: Slot | None = None
        self._host = host
        self._session = session
        self._built_for: Generation | None = None
        self._building = asyncio.Lock()
        home = host.home
        assert home
        self._file = home.tabs(session.workspace)

    @property
    def types(self) -> dict[str, Extension]:
        declared = self._host.generation.registry.extensions["tab_type"]
        return {name: each for name, each in declared.items() if each.options["local"]}

    @property
    def labels(self) -> list[tuple[str, bool]]:
        """Each tab's number and label, and whether it is in front."""
        return [
            (f"{n} {slot.label if slot else 'main'}", slot is self.current)
            for n, slot in enumerate([None, *self.slots], 1)
        ]

    async def restore(self, *, switch: bool) -> None:
        try:
            descriptors, in_front = saved_tabs.load(self._file)
        except HostError as error:
            complain("warning", f"No tab is restored: {error}")
            return
        self.slots = [Slot(descriptor) for descriptor in descriptors]
        await self.follow_reload()
        if switch and (slot := next((slot for slot in self.slots if slot.saved is in_front and slot.tab), None)):
            await self._switch(slot)

    async def follow_reload(self) -> None:
        """Build each tab again from its descriptor, if the plugins have changed."""
        generation = self._host.generation
        if self._built_for is not generation:
            self._built_for = generation
            for slot in list(self.slots):
                try:
                    await self._ready(slot)
                except HostError as error:
                    complain("warning", f"The tab {slot.label} is not open: {error}")

    async def manage(self, words: list[str]) -> None:
        match words:
            case [] | ["list"]:
                write_table((), [("*" if in_front else " ", label) for label, in_front in self.labels])
                write(safe(f"Types to open: {', '.join(self.types) or 'none'}"))
                return
            case ["open", name]:
                await self._open(find(self.types, name, "tab type"))
            case ["close", *number] if len(number) < 2:
                await self._close(self._numbered(number[0]) if number else self.current)
            case [number] | ["switch", number]:
                await self._switch(self._numbered(number))
            case _:
                raise UsageError(_USAGE)
        self._save()

    async def command(self, line: str) -> bool:
        """Whether the tab's driver took the line as a command of its own."""
        assert self.current
        try:
            tab = await self._ready(self.current)
        except HostError:
            return False  # So that /reload still works in a tab whose plugin is broken.
        reply = await tab.command(line)
        if reply is None:
            return False
        if reply:
            write_foreign(reply)
        await self._after_use(tab)
        return True

    async def submit(self, line: str) -> None:
        assert self.current
        tab = await self._ready(self.current)
        stream = Stream(tab.assistant_label)
        try:
            stream.end(await tab.submit(self._content(tab, line), line, stream.show))
        finally:
            stream.end()
        await self._after_use(tab)

    async def steer(self, line: str) -> bool:
        """Whether a turn that is running took the line."""
        with suppress(HostError):
            return bool(self.current and self.current.tab and await self.current.tab.steer(line))
        return False

    async def _ready(self, slot: Slot) -> Tab:
        async with self._building:
            await self._session.started_generation()
            if not (slot.tab and slot.tab.is_open):
                type_id = slot.descriptor["plugin_tab_type"]
                tab_type = find({each.options["id"]: each for each in self.types.values()}, type_id, "tab type")
                slot.tab = await self._session.open_tab(tab_type, slot.descriptor, "local")
            return slot.tab

    async def _open(self, tab_type: Extension) -> None:
        descriptor = new_descriptor(tab_type)
        keys = ("plugin_tab_type", "scope_key")
        slot = next((s for s in self.slots if all(s.descriptor.get(key) == descriptor[key] for key in keys)), None)
        if slot is None:
            slot = Slot(descriptor)
            await self._ready(slot)
            self.slots.append(slot)
        await self._switch(slot)

    async def _close(self, slot: Slot | None) -> None:
        if slot is None:
            raise UsageError("The main tab cannot be closed. To leave, type /exit.")
        self.slots.remove(slot)
        self.current = None if slot is self.current else self.current
        if slot.tab:
            await slot.tab.close()
        write(safe(f"Closed {slot.label}."))

    async def _switch(self, slot: Slot | None) -> None:
        tab = slot and await self._ready(slot)
        self.current = slot
        write(safe(f"Tab {next(label for label, in_front in self.labels if in_front)}"))
        if tab:
            await tab.refresh()
            show_transcript(tab.messages, tab.assistant_label)

    def _numbered(self, word: str) -> Slot | None:
        places = {str(number): slot for number, slot in enumerate([None, *self.slots], 1)}
        if word not in places:
            raise UsageError(f"There is no tab {word}. {_USAGE}")
        return places[word]

    def _content(self, tab: Tab, line: str) -> Any:
        paths = image_paths(line, self._session.workspace) if tab.expects_parts else []
        if paths and not tab.takes_images:
            complain("notice", "This tab takes no images, so it gets only the text.")
            return line
        return Prompt(line, [image_part(path) for path in paths]).content

    async def _after_use(self, tab: Tab) -> None:
        if tab.is_open:
            before = tab.descriptor
            await tab.refresh()
            if tab.descriptor != before:
                self._save()

    def _save(self) -> None:
        active = self.slots.index(self.current) if self.current else None
        try:
            saved_tabs.save(self._file, self._session.workspace, [slot.descriptor for slot in self.slots], active)
        except HostError as error:
            complain("warning", f"The tabs are not saved: {error}")

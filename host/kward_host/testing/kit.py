"""One plugin in a scratch home, with a scripted user."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.home import absolute
from kward_host.embedding.blocking import BlockingHost, BlockingSession
from kward_host.generations.sources import LoadMode
from kward_host.pipeline.frontend import Frontend
from kward_host.plugins.discovery import entry_file
from kward_host.plugins.python.plugin import Plugin


class _ScriptedUser(Frontend):
    def __init__(self) -> None:
        self.said: list[str] = []
        self.requests: list[Any] = []
        self.answers: deque[Any] = deque()

    async def say(self, text: str) -> None:
        self.said.append(text)

    async def _answer(self, request: Any) -> Any:
        self.requests.append(request)
        return self.answers.popleft() if self.answers else None

    async def _note(self, request: Any) -> None:
        self.requests.append(request)

    approve = question = select = confirm = input = _answer
    progress = notify = _note


class LoadedPlugin(BlockingSession):
    """A session with one plugin. It has every method of `Session`, without `await`."""

    def __init__(self, host: BlockingHost, home: Path, workspace: Path, diagnostics: list[Diagnostic]) -> None:
        super().__init__(host._call, host.session(workspace)._twin)
        self.frontend = self._user = _ScriptedUser()
        self.host = host
        self.home = home
        self.diagnostics = diagnostics
        self.said = self._user.said
        self.requests = self._user.requests

    def answer(self, *answers: Any) -> None:
        """Queue the user's replies to approvals and UI requests. With none left, the user cancels."""
        self._user.answers += answers


@contextmanager
def load_plugin(
    plugin: str | os.PathLike[str] | Plugin, *, config: Mapping[str, Any] | None = None
) -> Iterator[LoadedPlugin]:
    """Start a plugin file, folder or object alone. `config` stands for `config.json`.

    A fault in loading raises HostError, since a test that expects an allow would pass without the plugin.
    """
    source = {"plugins": [plugin]} if isinstance(plugin, Plugin) else {"plugin_dirs": [entry_file(absolute(plugin))]}
    diagnostics: list[Diagnostic] = []
    with TemporaryDirectory(prefix="kward-test-") as scratch:
        home = Path(scratch).resolve()
        (home / "workspace").mkdir()
        alone = LoadMode(entry_points=False)
        with BlockingHost(
            home=home, config=config or {}, on_diagnostic=diagnostics.append, mode=alone, **source
        ) as host:
            faults = [str(each) for each in diagnostics if each.level in ("error", "warning")]
            if faults:
                raise HostError("\n".join(faults))
            yield LoadedPlugin(host, home, home / "workspace", diagnostics)

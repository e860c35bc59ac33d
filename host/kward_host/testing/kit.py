"""Plugins in a scratch home, with a scripted user."""

from __future__ import annotations

import json
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from kward_host.base.errors import Diagnostic, HostError, UsageError
from kward_host.base.home import absolute
from kward_host.base.process.scratch import SETTINGS_VARIABLE, Scratch, new_scratch
from kward_host.base.process.user_environment import user_folder
from kward_host.embedding.blocking import BlockingHost, BlockingSession
from kward_host.generations.sources import LoadMode
from kward_host.pipeline.dispatch import Stage
from kward_host.pipeline.frontend import Frontend
from kward_host.plugins.files.by_path import plugins_at
from kward_host.plugins.python import modules
from kward_host.plugins.python.plugin import Plugin

PluginSource = str | os.PathLike[str] | Plugin


class HookCrashed(AssertionError):
    """A hook raised, timed out or gave no decision."""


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


class _ScratchHost(BlockingHost):
    """The working folder moves only for each call, so that a test's own relative paths keep their meaning."""

    def __init__(self, scratch: Scratch, **options: Any) -> None:
        super().__init__(home=scratch.home, mode=LoadMode(entry_points=False, shares_storage=False), **options)
        self.scratch = scratch
        self.modules_before = set(sys.modules)

    def _call(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        with self.scratch.entered():
            return super()._call(function, *arguments, **options)


class LoadedPlugin(BlockingSession):
    """A session with the plugins under test, until the test ends. It has `Session`'s methods, without `await`."""

    def __init__(self, host: _ScratchHost, diagnostics: list[Diagnostic], fail_on_crash: bool) -> None:
        super().__init__(self._call_and_check, host.session(host.scratch.workspace)._twin)
        self.frontend = self._user = _ScriptedUser()
        self._host = host
        self._crashes: list[str] = []
        self.host: BlockingHost = host
        self.home = host.scratch.home
        self.diagnostics = diagnostics
        self.said = self._user.said
        self.requests = self._user.requests
        if fail_on_crash:
            scope = self._twin.scope
            scope.origin = replace(scope.origin, on_decided=self._note_crashes)

    def answer(self, *answers: Any) -> None:
        """Queue the user's replies to approvals and UI requests. With none left, the user cancels."""
        self._user.answers += answers

    def module(self, file: str = "plugin.py") -> ModuleType:
        """A Python plugin's own module, to patch or to call. `file` is the end of its path, as in "risk/plugin.py"."""
        found = [
            module
            for name, module in list(sys.modules.items())
            if name.startswith(f"{modules.__name__}.")
            and name not in self._host.modules_before
            and str(getattr(module, "__file__", "")).endswith(f"/{file}")
        ]
        paths = {module.__file__ for module in found}
        if len(paths) != 1:
            raise UsageError(f"The plugins have imported {len(paths)} files whose path ends in {file}. Name just one.")
        return found[0]

    def _note_crashes(self, stage: Stage) -> None:
        for hook, _, _, decided in stage.steps:
            if decided and decided.failure:
                self._crashes.append(f"Hook {hook.id} failed: {decided.failure.at(hook.path, hook.line)}")

    def _call_and_check(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True  # For pytest.
        try:
            return self._host._call(function, *arguments, **options)
        finally:
            crashes, self._crashes = self._crashes, []
            if crashes:
                raise HookCrashed("\n".join(crashes))


@contextmanager
def load_plugin(
    plugin: PluginSource, *more: PluginSource, config: Mapping[str, Any] | None = None, fail_on_crash: bool = True
) -> Iterator[LoadedPlugin]:
    """Start plugin files, folders or objects as one stack. `config` stands for `config.json`.

    A fault in loading raises HostError, since a test that expects an allow would pass without the plugin.
    With `fail_on_crash`, a hook that fails raises HookCrashed, since its policy's deny looks like its own.
    """
    with new_scratch() as scratch, started(scratch, [plugin, *more], config or {}, fail_on_crash) as loaded:
        yield loaded


@contextmanager
def started(
    scratch: Scratch, sources: Sequence[PluginSource], config: Mapping[str, Any], fail_on_crash: bool
) -> Iterator[LoadedPlugin]:
    """`load_plugin`, for the kits of both languages."""
    diagnostics: list[Diagnostic] = []
    paths = [_from_the_tests_view(source) for source in sources if not isinstance(source, Plugin)]
    host = _ScratchHost(
        scratch,
        plugins=[source for source in sources if isinstance(source, Plugin)],
        plugin_dirs=[file for path in paths for file in plugins_at(path)],
        config=_with_users_ruby(config),
        on_diagnostic=diagnostics.append,
    )
    running = ExitStack()
    try:
        with scratch.entered():
            running.enter_context(host)
        faults = [str(each) for each in diagnostics if each.level in ("error", "warning")]
        if faults:
            raise HostError("\n".join(faults))
        yield LoadedPlugin(host, diagnostics, fail_on_crash)
    finally:
        with scratch.entered():
            running.close()


def _from_the_tests_view(path: str | os.PathLike[str]) -> Path:
    """`~` is the user's home, and not the scratch one."""
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"load_plugin takes paths and Plugin objects, each as an argument of its own, not {path!r}.")
    first, *rest = Path(path).parts or (".",)
    return absolute(user_folder().joinpath(*rest) if first == "~" else path)


def _with_users_ruby(config: Mapping[str, Any]) -> Mapping[str, Any]:
    """`kward-host test` passes on the settings that choose the user's Ruby and bundle."""
    users = json.loads(os.environ.get(SETTINGS_VARIABLE) or "{}")
    own = config.get("kward_host", {}) if isinstance(config, Mapping) else None
    return {**config, "kward_host": {**users, **own}} if users and isinstance(own, Mapping) else config

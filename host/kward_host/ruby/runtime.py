"""One generation's Ruby plugins, each on a Ruby that can run it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from kward_host.base.config import Settings
from kward_host.base.errors import Crash, Diagnostic, Failure, HostError, Level
from kward_host.plugins.records import PluginFile
from kward_host.plugins.registry import Registry
from kward_host.ruby import managed
from kward_host.ruby.interpreter import FROM_PATH, MANAGED, Interpreter
from kward_host.ruby.needs import KWARDS_RUBY, Need, Survey, is_older_than_kwards, need_in, needs_of
from kward_host.ruby.shim import Shim
from kward_host.ruby.spares import SpareRubies


class RubyRuntime:
    """Nearly always it has one shim.

    A Ruby on PATH that is older than Kward's keeps the plugins that it can run, since their gems are there. The others
    get a second shim, on the managed Ruby.
    """

    def __init__(
        self,
        registry: Registry,
        settings: Settings,
        gem_paths: Sequence[str],
        workspace: Path | None,
        spares: SpareRubies,
    ) -> None:
        self._settings = settings
        self._report = registry.environment.report
        self._first = Shim(registry, settings, gem_paths, workspace, spares)
        self._second = Shim(registry, settings, gem_paths, workspace, spares)
        self._shims: list[Shim] = []  # Those that have started.
        self._no_second: HostError | None = None
        self._paths: Sequence[Path] = ()
        self._surveys: dict[str, Survey] = {}
        self._needs: dict[str, Need] = {}

    @property
    def about(self) -> dict[str, str]:
        """The `version`, `path` and `codec` of the first Ruby that runs a plugin."""
        return self.main.process.about

    @property
    def interpreters(self) -> list[Interpreter]:
        """Those that a load of the same files would start."""
        return [shim.process.interpreter for shim in (self._first, *self._shims)]

    @property
    def main(self) -> Shim:
        return next((shim for shim in self._shims if shim.has_files), self._first)

    @property
    def newest(self) -> Shim:
        """Of those that run a plugin, the one with the newest Ruby."""
        return next((shim for shim in reversed(self._shims) if shim.has_files), self._first)

    async def start(self, paths: Sequence[Path]) -> None:
        """`paths` are the files that will be loaded. Raises HostError if there is no usable Ruby."""
        self._paths = paths
        await self._first.start(paths)
        self._shims.append(self._first)
        if self._is_old:
            surveys = await self._survey([[str(path)] for path in paths])
            self._surveys = dict(zip(map(str, paths), surveys, strict=True))
            self._needs = needs_of(self._surveys)

    async def load_file(self, file: PluginFile, seconds: float) -> None:
        if not self._is_old:
            await self._first.load_file(file, seconds)
            return
        need = self._needs.get(file.path) or await self._load_on_old_ruby(file, seconds)
        if need:
            await self._load_on_newer_ruby(file, need, seconds)

    async def supervise(self) -> None:
        """Called once all files have loaded."""
        for shim in list(self._shims):
            if shim.has_files or shim is self.main:
                shim.supervise()
            else:
                await shim.close()
                self._shims.remove(shim)

    async def lacks(self, file: PluginFile) -> list[Diagnostic]:
        """What the source of a file that has loaded names, and the shim does not have."""
        shim = next((each for each in self._shims if each.has(file)), None)
        if shim is None:
            return []
        sources = [file.path, *sorted(path for path in file.required if path.endswith(".rb"))]
        found = await shim.request("lacks", [sources], self._settings.load_timeout_seconds)
        return [Diagnostic(message, path, line) for message, path, line in found]

    async def activate(self, plugins: Sequence[str]) -> None:
        for shim in self._shims:
            await shim.activate(plugins)

    async def clean_up(self, plugin: str, seconds: float) -> None:
        for shim in self._shims:
            if plugin in shim.plugin_ids:
                await shim.clean_up(plugin, seconds)

    @property
    def busy(self) -> bool:
        return any(shim.busy for shim in self._shims)

    async def wait_idle(self) -> None:
        for shim in self._shims:
            await shim.wait_idle()

    async def close(self) -> None:
        for shim in self._shims:
            await shim.close()

    @property
    def _is_old(self) -> bool:
        return is_older_than_kwards(self._first.process.about["version"])

    async def _survey(self, groups: list[list[str]]) -> list[Survey]:
        """One survey for each group of files."""
        try:
            replies = await self._first.request("survey", groups, self._settings.load_timeout_seconds)
        except Failure:  # Each file is surveyed again as it loads, and the load will show what is wrong.
            return [Survey()] * len(groups)
        return [Survey.of(reply) for reply in replies]

    async def _load_on_old_ruby(self, file: PluginFile, seconds: float) -> Need | None:
        """Returns what the load showed of a need that the survey could not see. The file is then not loaded."""
        failure = None
        try:
            await self._first.load_file(file, seconds)
        except Failure as error:
            if _may_still_run(error):
                raise
            failure = error
        # Files that are required by a computed name are known only now.
        named = {os.path.realpath(path) for path in (file.path, *file.required, failure and failure.path) if path}
        unread = sorted(path for path in named - self._surveys[file.path].files if path.endswith(".rb"))
        need = (await self._survey([unread]))[0].need if unread else None
        if failure and not need:
            need = need_in(failure, file.path)
            if not (need or await self._try_installed_ruby(file, failure, seconds)):
                raise failure
        return need

    async def _try_installed_ruby(self, file: PluginFile, failure: Failure, seconds: float) -> bool:
        """Most errors are mistakes, which are not worth a download. But a Ruby that is here already can tell."""
        if not managed.is_installed():
            return False
        try:
            await self._load_on(await self._start_second(), file, seconds)
        except HostError:
            return False
        reason = f"it fails with: {failure.quote.partition(chr(10))[0]}"
        self._announce_move(file, Need(reason, failure.path or file.path, failure.line))
        return True

    async def _load_on_newer_ruby(self, file: PluginFile, need: Need, seconds: float) -> None:
        try:
            await self._load_on(await self._start_second(), file, seconds)
        except Failure as failure:
            if _may_still_run(failure):
                raise
            await self._make_do(file, need, f"On the managed Ruby it fails: {failure}", seconds)
        except HostError as error:
            await self._make_do(file, need, str(error), seconds)
        else:
            self._announce_move(file, need)

    async def _make_do(self, file: PluginFile, need: Need, obstacle: str, seconds: float) -> None:
        """What still loads on the old Ruby keeps running there: the need may be in a part that is seldom used."""
        try:
            await self._load_on(self._first, file, seconds)
        except Failure as failure:
            explained = f"{failure.quote}\n{self._explain(need)}.\n{obstacle}"
            raise Failure(failure.cause, explained, failure.note, failure.path, failure.line) from None
        self._tell(file, need, f"{self._explain(need)}. It runs there, and may fail.\n{obstacle}", "warning")

    async def _load_on(self, shim: Shim, file: PluginFile, seconds: float) -> None:
        for each in self._shims:
            each.forget(file)
        file.plugins, file.records = [], []
        await shim.load_file(file, seconds)

    async def _start_second(self) -> Shim:
        """Raises HostError, which says what the user can do."""
        interpreter = self._first.process.interpreter
        if interpreter.origin != FROM_PATH:
            setting = "KWARD_HOST_RUBY" if "KWARD_HOST_RUBY" in interpreter.origin else "kward_host.ruby"
            raise HostError(f'Set {setting} to a Ruby {KWARDS_RUBY} or later, or to "{MANAGED}".')
        if self._second not in self._shims and self._no_second is None:
            try:
                await self._second.start(self._paths, as_second=True)
                self._shims.append(self._second)
            except HostError as error:
                self._no_second = error
        if self._no_second:
            raise self._no_second
        return self._second

    def _explain(self, need: Need) -> str:
        about = self._first.process.about
        return f"This plugin needs Ruby {KWARDS_RUBY}, as Kward does: {need.reason}. {_name(about)} is older"

    def _announce_move(self, file: PluginFile, need: Need) -> None:
        moved = f"{self._explain(need)}, so it runs on the managed {_name(self._second.process.about)}."
        self._tell(file, need, moved, "notice")

    def _tell(self, file: PluginFile, need: Need, message: str, level: Level) -> None:
        here = need.path == file.path
        where = "" if here else f"See {need.path}:{need.line}. "
        self._report(Diagnostic(where + message, file.path, need.line if here else None, level))


def _name(about: dict[str, str]) -> str:
    return f"Ruby {about['version']} at {about['path']}"


def _may_still_run(failure: Failure) -> bool:
    """After a deadline or a crash nothing is known of the cause, and a second try would cost as much again."""
    return isinstance(failure, Crash) or bool(failure.cause)

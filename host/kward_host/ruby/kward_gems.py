"""Give the managed Ruby the gems that Kward's own gem depends on, which its plugins use without declaring them."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from kward_host.base.errors import Diagnostic, Report
from kward_host.base.process.child_run import Output, run_to_end
from kward_host.base.process.user_environment import user_environment
from kward_host.ruby.managed import recent_failure, remember_failure

_INSTALL_SECONDS = 300
_EXCERPT = 500
# Each gem that is fetched only for a plugin that uses it: its require path, and its constant.
_FETCHED = {
    "nokogiri": ("nokogiri", "Nokogiri"),
    "tiktoken_ruby": ("tiktoken_ruby", "Tiktoken"),
    "tty-cursor": ("tty-cursor", "TTY::Cursor"),
    "tty-prompt": ("tty-prompt", "TTY::Prompt"),
    "tty-reader": ("tty-reader", "TTY::Reader"),
    "tty-screen": ("tty-screen", "TTY::Screen"),
    "unicode-display_width": ("unicode/display_width", "Unicode::DisplayWidth"),
}


class KwardGems:
    """Those gems in the managed Ruby at `prefix`. One that cannot be had is reported, and stops nothing."""

    def __init__(self, prefix: Path, shim: Path, report: Report) -> None:
        self._prefix = prefix
        self._shim = shim
        self._report = report

    async def provide(self, plugins: Iterable[Path]) -> None:
        """Install those that ship with the shim, and fetch those that these plugins name."""
        for shipped in (self._shim / "gems").glob("*.gem"):
            if not self._has(shipped.stem):
                await self._install(shipped.stem, "--local", str(shipped))
        source = "\n".join(_sources(plugins))
        for name, (feature, constant) in _FETCHED.items():
            uses = rf"""^[^#\n]*(?:\brequire[ (]*["']{feature}["'/]|\b{constant}(?:::|[.(]))"""
            is_named = feature in source or constant in source
            if is_named and re.search(uses, source, re.MULTILINE) and not self._has(f"{name}-[0-9]*"):
                await self._install(name, name)

    def _has(self, pattern: str) -> bool:
        return any(self._prefix.glob(f"lib/ruby/gems/*/specifications/{pattern}.gemspec"))

    async def _install(self, name: str, *arguments: str) -> None:
        failed = self._prefix / f".failed-{name}"
        cause = recent_failure(failed)
        if cause is None:
            if "--local" not in arguments:
                message = f"A plugin uses the gem {name}, which Kward has. Installing it in {self._prefix}."
                self._report(Diagnostic(message, level="notice"))
            error = await self._run_installer(arguments)
            remember_failure(failed, error)
            cause = error and (recent_failure(failed) or error)
        if cause:
            self._report(Diagnostic(f"The managed Ruby lacks the gem {name}, since installing it failed: {cause}"))

    async def _run_installer(self, arguments: Iterable[str]) -> str | None:
        """Returns why it failed, if it did."""
        output = Output()
        argv = [str(self._prefix / "bin" / "ruby"), str(self._shim / "install_gem.rb"), *arguments]
        for_another_ruby = ("RUBY", "GEM_", "BUNDLE")
        env = {name: value for name, value in user_environment().items() if not name.startswith(for_another_ruby)}
        try:
            status = await run_to_end(argv, output, cwd="/", env=env, seconds=_INSTALL_SECONDS)
        except OSError as error:
            return str(error)
        if status is None:
            return f"it took more than {_INSTALL_SECONDS}s"
        said = output.stderr.decode(errors="replace").strip()[:_EXCERPT]
        return None if status == 0 else said or f"exit {status}"


def _sources(plugins: Iterable[Path]) -> Iterator[str]:
    for plugin in plugins:
        for path in plugin.parent.rglob("*.rb") if plugin.name == "plugin.rb" else [plugin]:
            with contextlib.suppress(OSError):  # Loading it will say so.
                if path.is_file():
                    yield path.read_text("utf-8", "replace")

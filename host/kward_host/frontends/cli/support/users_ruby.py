"""The Ruby that the user's plugins get, for the commands that run a Ruby of their own beside the host's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kward_host.base.config import Document
from kward_host.base.errors import Diagnostic
from kward_host.base.home import Home, named_in_config
from kward_host.base.process.scratch import new_scratch
from kward_host.frontends.cli.support.opening import inspect_files
from kward_host.frontends.shared.terminal.output import show_diagnostic
from kward_host.generations.generation import Generation
from kward_host.ruby.interpreter import SHIM
from kward_host.session import Session

_RUBY_KEYS = ("ruby", "gemfile")


@dataclass(frozen=True)
class ChosenRuby:
    """The program itself, past any version manager, and the variables that the shim would start with."""

    path: str
    env: dict[str, str]


def users_settings() -> dict[str, Any]:
    """The user's `kward_host` section, fit for a host that has another home, or none."""
    home = Home.of_user()
    settings = dict(Document.read(home.config, lambda _: None).section("kward_host"))
    settings.pop("storage", None)  # Such a host has no use for it, and it may hold a password.
    for key in _RUBY_KEYS:  # The config's folder will no longer anchor them.
        value = settings.get(key)
        if isinstance(value, str) and (key == "gemfile" or "/" in value):
            settings[key] = str(named_in_config(value, home))
    return settings


def ruby_settings() -> dict[str, Any]:
    return {key: value for key, value in users_settings().items() if key in _RUBY_KEYS}


def ruby_for(plugins: Sequence[Path]) -> ChosenRuby:
    """The plugins are loaded, in a scratch home, since their gems are a part of it. Raises HostError."""

    def look(generation: Generation, _session: Session) -> ChosenRuby:
        assert generation.ruby
        process = generation.ruby.process
        return ChosenRuby(process.about["path"], process.interpreter.environment())

    def report(diagnostic: Diagnostic) -> None:
        if diagnostic.level == "notice" and not diagnostic.path:  # Such as the install of the managed Ruby.
            show_diagnostic(diagnostic)

    files = [path for path in plugins if path.suffix == ".rb"] or [SHIM / "testing" / "no_plugin.rb"]
    config = {"kward_host": ruby_settings()}
    with new_scratch() as scratch, scratch.entered():
        return inspect_files(look, report, home=None, config=config, plugin_dirs=files)

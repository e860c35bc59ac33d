"""`kward-host new`, `types` and `check`."""

from __future__ import annotations

import os
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

import click

import kward_host
from kward_host.base.config import Document
from kward_host.base.errors import Diagnostic, UsageError
from kward_host.base.files import json_bytes
from kward_host.base.home import Home, absolute
from kward_host.frontends.cli.commands.plugins import describe_file, show_file
from kward_host.frontends.cli.support.findings import show_findings
from kward_host.frontends.cli.support.opening import examine_files
from kward_host.frontends.cli.support.options import host_options, json_option
from kward_host.frontends.cli.support.users_ruby import users_settings
from kward_host.frontends.shared.doctor.findings import find_problems
from kward_host.frontends.shared.doctor.portability import portability
from kward_host.frontends.shared.terminal.output import write
from kward_host.frontends.shared.terminal.text import safe
from kward_host.generations.generation import Generation
from kward_host.plugins.calls.schemas import NAME
from kward_host.plugins.dependencies.store import Store
from kward_host.plugins.files.by_path import plugins_at
from kward_host.plugins.files.discovery import entry_files
from kward_host.plugins.registry import BUILT_IN_COMMANDS
from kward_host.ruby.interpreter import SHIM
from kward_host.session import Session

_TEMPLATES = Path(__file__).with_name("templates")
_PACKAGE = Path(kward_host.__file__).parent
SCHEMAS = {f".kward/{name}.json": _PACKAGE / "schemas" / f"{name}.schema.json" for name in ("config", "hooks")}

_MYPY_INI = """\
[mypy]
python_executable = {python}
mypy_path = {libraries}
follow_imports = silent
check_untyped_defs = True
strict_equality = True
"""
_STEEPFILE = b"""\
target :plugin do
  signature "sig"
  check "plugin.rb", "lib"
end
"""


@click.command()
@click.argument("name")
@click.option("--ruby/--python", default=True, help="The plugin's language. Default: Ruby, which Kward runs too.")
@click.option("--in", "parent", type=click.Path(), metavar="DIR", help="Where to put it. Default: ~/.kward/plugins.")
def new(name: str, ruby: bool, parent: str | None) -> None:
    """Write a working plugin, with a test, in a new folder NAME."""
    if not NAME.fullmatch(name):
        raise UsageError(f"{name} cannot name a plugin. Start with a letter or digit; then _ and - may follow too.")
    if name in BUILT_IN_COMMANDS:
        raise UsageError(f"/{name} is a built-in command. Choose another name.")
    folder = (absolute(parent) if parent else Home.of_user().plugins) / name
    if folder.exists():
        raise UsageError(f"{folder} exists already. Choose another name, or move it away.")
    suffix, stem = "rb" if ruby else "py", name.replace("-", "_")
    entry = f"plugin.{suffix}"
    folder.mkdir(parents=True)
    for template, file in ((entry, entry), (f"test.{suffix}", f"{stem}_test.rb" if ruby else f"test_{stem}.py")):
        (folder / file).write_text(Template((_TEMPLATES / f"{template}.txt").read_text()).substitute(name=name))
        write(safe(f"Wrote {folder / file}"))
    console = "kward-host" + (f" --plugins {shlex.quote(str(folder))}" if parent else "")
    write(safe(f"\nTry it:   {console}, then /{name} World\nTest it:  kward-host test {shlex.quote(str(folder))}"))
    write(safe(f"Editor:   kward-host types {shlex.quote(str(folder))}"))


@click.command()
@click.argument("folder", type=click.Path(), default=".")
def types(folder: str) -> None:
    """Set an editor up to use the types of the plugin API, in a plugin's FOLDER. Default: the current one.

    Run it again after an upgrade. It renews the RBS files, and leaves settings that exist as they are.
    """
    place = absolute(folder)
    if place.is_file():
        raise UsageError(f"{place} is a file. Name the folder that your editor opens.")
    for path in set_up_editor(place, plugins_at(place)):
        write(safe(f"Wrote {path}"))
    write()
    for file, schema in SCHEMAS.items():
        write(safe(f'For any editor, {file} can begin with "$schema": "{schema.as_uri()}"'))


@click.command()
@click.argument("path", type=click.Path())
@json_option
@host_options
def check(path: str, as_json: bool) -> int:
    """Load a plugin, or a folder of them, alone. Report faults, what it names that we lack, and what Kward lacks.

    It gets its settings from your config, but not its stored values, and is not started. Exit status: 1 on a fault.
    """
    findings: list[Diagnostic] = []
    user = Document.read(Home.of_user().config, lambda _: None)
    ours = {key: value for key, value in users_settings().items() if key != "observe"}

    async def look(generation: Generation, session: Session) -> list[dict[str, Any]]:
        findings.extend(find_problems(session)[1])
        for file in generation.registry.files:
            findings.extend(portability(file))
            findings.extend(await generation.ruby.lacks(file) if generation.ruby else ())
        return [describe_file(file) for file in generation.registry.files]

    config = {"plugins": user.section("plugins"), "kward_host": ours}
    entries = entry_files(absolute(path)) or plugins_at(absolute(path))  # A folder may have one in each language.
    files = examine_files(look, findings.append, home=None, config=config, plugin_dirs=entries)
    if not as_json:
        for facts in files:
            show_file(facts)
    return show_findings(findings, files[0] | {"files": files}, "", as_json)


def set_up_editor(folder: Path, plugins: Sequence[Path]) -> list[Path]:
    """Returns the files that it wrote. Settings are the user's once they exist, and the RBS files stay ours."""
    suffixes = {plugin.suffix for plugin in plugins}
    schemas = [{"fileMatch": [f"**/{file}"], "url": schema.as_uri()} for file, schema in SCHEMAS.items()]
    settings = {".vscode/settings.json": json_bytes({"json.schemas": schemas})}
    signatures = {}
    if ".py" in suffixes:
        settings |= _python_settings()
    if ".rb" in suffixes:
        settings["Steepfile"] = _STEEPFILE
        signatures = {f"sig/kward/{path.name}": path.read_bytes() for path in sorted((SHIM / "sig").glob("*.rbs"))}
    files = {folder / name: data for name, data in settings.items() if not (folder / name).exists()}
    files |= {folder / name: data for name, data in signatures.items()}
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return list(files)


def _python_settings() -> dict[str, bytes]:
    """Under pipx and uv tool, kward-host is in no environment that the editor would look in."""
    libraries = Store("python").newest / "packages"
    places = [str(_PACKAGE.parent), sysconfig.get_path("purelib"), str(libraries)]
    return {
        "pyrightconfig.json": json_bytes({"extraPaths": list(dict.fromkeys(places))}),
        "mypy.ini": os.fsencode(_MYPY_INI.format(python=sys.executable, libraries=libraries)),
    }

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import TypeAdapter

import kward_host
from generate_types.files import generated_files
from generate_types.payloads import fields_of
from kward_host import Event, Host, events, types
from kward_host.embedding.blocking import HostOptions
from kward_host.pipeline.catalog import KWARD_EVENTS
from kward_host.pipeline.samples import with_sample
from support.members import NOT_PUBLIC
from support.world import PROJECT, SHELL


def test_the_generated_files_are_current():
    stale = [name for name, text in generated_files().items() if (PROJECT / name).read_text() != text]
    assert not stale, "Run: ./run python -m tools.generate_types"


def test_mypy_reports_each_mistake_and_nothing_else(world):
    world.cli("new", "fresh", "--python", "--in", ".")
    world.cli("types", "fresh")
    source = world.write(world.work / "mistakes.py", Path(__file__).with_name("mistakes.py.txt").read_text())
    # Without other packages' types, which would take most of a minute to read.
    options = ["--strict", "--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, source.name, "fresh/plugin.py"],
        env=os.environ | {"MYPYPATH": str(PROJECT / "host")},
        capture_output=True,
        text=True,
    )
    reported = set(re.findall(r"^(\S+:\d+): error", done.stdout, re.MULTILINE))
    lines = enumerate(source.read_text().splitlines(), 1)
    assert reported == {f"mistakes.py:{number}" for number, line in lines if "  # " in line}, done.stdout


@pytest.mark.parametrize("event", KWARD_EVENTS, ids=lambda event: event.name)
def test_an_events_types_fit_its_sample(event):
    sample = with_sample(event, {}, "/work")
    for field in fields_of(event):
        assert field.name in sample or field.is_optional
        if field.name in sample:
            annotation = eval(field.kind.python, vars(sys.modules["typing"]))
            TypeAdapter(annotation).validate_python(sample[field.name], strict=True)


def test_each_name_of_the_stub_exists_when_a_plugin_runs():
    stub = (PROJECT / "host/kward_host/events.pyi").read_text()
    names = re.findall(r"^(?:class )?([A-Z]\w+)[(:]", stub, re.MULTILINE)
    assert len(names) > len(KWARD_EVENTS) and [name for name in names if not hasattr(events, name)] == []


def test_an_event_is_an_instance_of_its_own_type_alone():
    event = Event(name=SHELL)
    assert isinstance(event, events.ShellCommandBefore) and not isinstance(event, events.ToolCallBefore)


def test_a_blocking_host_is_typed_with_the_arguments_of_a_host():
    assert HostOptions.__annotations__.keys() == inspect.signature(Host).parameters.keys()


def test_every_class_that_a_public_member_gives_is_exported():
    exported = {getattr(module, name) for module in (kward_host, types) for name in module.__all__}
    unexported = set()
    for each in filter(inspect.isclass, exported):
        for owner in (base for base in each.__mro__ if base.__module__.startswith("kward_host.")):
            members = {
                name: getattr(member, "fget", None) or getattr(member, "func", member)
                for name, member in vars(owner).items()
            }
            returns = {name: getattr(member, "__annotations__", {}).get("return") for name, member in members.items()}
            for name, annotation in returns.items():
                for word in re.findall(
                    r"\w+",
                    ""
                    if name.startswith("_") or (name in NOT_PUBLIC and each in (kward_host.Host, kward_host.Session))
                    else str(annotation),
                ):
                    given = vars(sys.modules[owner.__module__]).get(word)
                    if inspect.isclass(given) and given.__module__.startswith("kward_host.") and given not in exported:
                        unexported.add(f"{owner.__name__}.{name}: {word}")
    assert unexported == set()

"""Files are saved, broken, mended, moved and removed, and loads fail and are cancelled, in any order."""

import asyncio
import json
import shutil
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from kward_host import Host, HostError
from kward_host.generations import due
from support.world import PATIENCE

# Each guard stops its own tool, and names the versions of its code and its data.
SOURCES = {
    "py": """
import json, os, kward_host
assert not os.path.exists({failing!r})
data = json.loads(__import__("pathlib").Path({data!r}).read_text())
p = kward_host.Plugin()
p.hook("tool_call_before", match={{"tool": {name!r}}})(lambda _, c: c.deny(f"{version} {{data}}"))
""",
    "rb": """
raise "failing" if File.exist?({failing!r})
data = JSON.parse(File.read({data!r}))
Kward.plugin {{ |p| p.hook("tool_call_before", match: {{ tool: {name!r} }}) {{ |_, c| c.deny("{version} #{{data}}") }} }}
""",
}
PLUGINS = ("inside", "outside")  # Where each one's data is.
GUARDS = (*PLUGINS, "config")
guards, plugins = st.sampled_from(GUARDS), st.sampled_from(PLUGINS)


class Files(RuleBasedStateMachine):
    languages = ("py",)

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.home = Path(self.stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.plugins = self.home / ".kward/plugins"
        self.plugins.mkdir(parents=True)
        self.paths = {"config": self.home / ".kward/config.json"}
        self.data = {"inside": self.plugins / "data.json", "outside": self.home / "data.txt"}
        self.failing = self.home / "failing"
        self.version = 0
        self.present, self.broken, self.held = set(), set(), set()
        self.told = []

    @initialize(data=st.data())
    def start(self, data):
        for name in PLUGINS:
            self.paths[name] = self.plugins / f"{name}.{data.draw(st.sampled_from(self.languages))}"
            self.save_data(name)
        for name in data.draw(st.sets(guards)):
            self.save(name)
        self.portal = self.stack.enter_context(start_blocking_portal())
        host = Host(home=self.home, watch=True, on_diagnostic=self.told.append)
        self.host = self.stack.enter_context(self.portal.wrap_async_context_manager(host))
        self.session = self.portal.call(host.session, self.home)

    def teardown(self):
        self.stack.close()

    def write(self, path, text):
        """Whole, so that the model knows what any load can have read. Half-saved files are what `spoil` makes."""
        (self.home / "draft").write_text(text)
        (self.home / "draft").replace(path)

    @rule(name=guards)
    def save(self, name):
        self.version += 1
        if name == "config":
            text = json.dumps({"permissions": {"enabled": True, "deny": [{"tool": name}]}, "version": self.version})
        else:
            source = SOURCES[self.paths[name].suffix[1:]]
            text = source.format(name=name, version=self.version, data=str(self.data[name]), failing=str(self.failing))
        self.write(self.paths[name], text)
        self.present.add(name)
        self.broken.discard(name)

    @rule(name=plugins)
    def save_data(self, name):
        self.version += 1
        self.write(self.data[name], str(self.version))
        self.broken.discard(f"{name} data")

    @rule(name=guards, text=st.sampled_from(["", "(", "\0"]))
    def spoil(self, name, text):
        self.write(self.paths[name], text)
        self.present.add(name)
        self.broken.add(name)

    @rule(name=plugins, remove=st.booleans())
    def spoil_data(self, name, remove):
        self.data[name].unlink(missing_ok=True) if remove else self.write(self.data[name], "{")
        self.broken.add(f"{name} data")

    @rule(name=guards)
    def remove(self, name):
        self.paths[name].unlink(missing_ok=True)
        for names in (self.present, self.broken, self.held):
            names.discard(name)

    @rule(name=plugins)
    def rename(self, name):
        if name in self.present - self.broken and self.is_sound():
            self.version += 1
            self.paths[name] = self.paths[name].rename(self.paths[name].with_stem(f"{name}{self.version}"))

    @rule(ask_meanwhile=st.booleans())
    def move_away_and_back(self, ask_meanwhile):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(due, "VANISHED_FILE_SECONDS", 600)
            self.plugins.rename(self.home / "away")
            if ask_meanwhile:
                assert self.held <= self.portal.call(denials, self.session).keys()
            shutil.copytree(self.home / "away", self.home / "copy")
            shutil.rmtree(self.home / "away")
            (self.home / "copy").rename(self.plugins)

    @rule(fails=st.booleans())
    def make_loads_fail(self, fails):
        self.failing.touch() if fails else self.failing.unlink(missing_ok=True)

    @rule(steps=st.integers(0, 20), asked=st.booleans(), name=plugins)
    def cancel_a_load(self, steps, asked, name):
        async def cancel():
            task = asyncio.ensure_future(self.host.reload() if asked else self.host.catch_up())
            for _ in range(steps):
                await asyncio.sleep(0)
            task.cancel()
            with suppress(asyncio.CancelledError, HostError):
                await task

        self.save(name)
        self.portal.call(cancel)

    @rule()
    def mend_everything(self):
        self.failing.unlink(missing_ok=True)
        for name in list(self.broken):
            self.save_data(name.split()[0]) if name.endswith("data") else self.save(name)

    def is_sound(self):
        return not (self.broken or self.failing.exists())

    @precondition(is_sound)
    @invariant()
    def sound_files_come_to_run_as_at_a_fresh_start(self):
        async def fresh():
            async with Host(home=self.home) as host:
                return await denials(host.session(self.home))

        expected, deadline = self.portal.call(fresh), time.monotonic() + PATIENCE
        assert expected.keys() == self.present
        while self.running() != expected:
            assert time.monotonic() < deadline, (self.running(), expected, self.told)
        self.held = set(expected)

    @invariant()
    def the_last_good_guard_holds_or_the_user_has_been_told(self):
        running = self.running()
        assert self.held <= running.keys()
        standing = self.portal.call(lambda: self.host.standing_faults)
        if self.present - running.keys():
            assert standing and set(standing) <= set(self.told)

    def running(self):
        self.portal.call(self.host.catch_up)
        return self.portal.call(denials, self.session)


class FilesOfBothLanguages(Files):
    languages = ("py", "rb")


async def denials(session):
    outcomes = {name: await session.check_tool(name, {}) for name in GUARDS}
    return {name: outcome.message for name, outcome in outcomes.items() if not outcome.allowed}


@pytest.mark.parametrize(("machine", "runs"), [(Files, 25), (FilesOfBothLanguages, 3)])
def test_any_order(world, monkeypatch, machine, runs):
    for limit in ("VANISHED_FILE_SECONDS", "FIRST_RETRY_SECONDS", "LONGEST_RETRY_SECONDS"):
        monkeypatch.setattr(due, limit, 0.05)
    seeded = settings(
        max_examples=runs,
        stateful_step_count=15,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=["generate"],
    )
    run_state_machine_as_test(machine, settings=seeded)

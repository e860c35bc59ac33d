import asyncio
import json
import os
import subprocess
import sys

import pytest

from kward_host.plugins.services.storage import Storage
from kward_host.plugins.services.stores.local import FileStore
from support.world import until

WRITER = """if True:
    import itertools, pathlib, sys
    from kward_host.plugins.services.storage import Storage
    from kward_host.plugins.services.stores.local import FileStore
    storage = Storage(FileStore(pathlib.Path(sys.argv[1])))
    for n in itertools.count():
        storage.put("big", str(n % 10) * 500_000)
"""


async def test_config_secrets_and_the_logger(world, either, monkeypatch):
    world.config(plugins={"my.a": {"pin": 12, "list": [1]}, "other": {"pin": 0}})
    monkeypatch.setenv("NAMED", "named")
    monkeypatch.setenv("KWARD_PLUGIN_MY_A_API_KEY", "usual")
    either(
        """h = p.host
           p.command(h.config.keys.last) do |_, ctx|
             h.logger.warn("100% sure")
             ctx.result(data: [h.secret(:pin), h.secret("api-key", env: "NAMED"), h.secret("api-key"), h.secret("no"), h.api_version])
           end""",
        """
        h = p.host
        @p.command(list(h.config)[-1])
        def go(_, ctx):
            h.logger.warning("100% sure")
            return ctx.result(data=[h.secret("pin"), h.secret("api-key", env="NAMED"), h.secret("api-key"), h.secret("no"), h.api_version])
        """,
        id="my.a",
    )
    async with world.session() as session:
        assert (await session.run_command("list")).data == ["12", "named", "usual", None, "1"]
    assert world.reported == "Kward plugin my.a: warning: 100% sure"


async def test_storage_keeps_kwards_format_and_gives_copies(world, either):
    path = world.write(world.kward / "plugin_state/a/state.json", '{"values": {"list": [1], "old": 1}, "more": 2}')
    either(
        's = p.host.storage; s.get("list") << 9; s.put("list", s.get("list") << s.delete("old") + 1)',
        's = p.host.storage; s.get("list").append(9); s.put("list", [*s.get("list"), s.delete("old") + 1])',
    )
    await world.emit()
    assert (json.loads(path.read_text()), path.stat().st_mode & 0o777) == (
        {"values": {"list": [1, 2]}, "more": 2},
        0o600,
    )


@pytest.mark.parametrize("content", ['{"values": {', '{"values": []}', ""])
async def test_a_damaged_state_file_skips_the_plugin_and_is_kept(world, either, content):
    path = world.write(world.kward / "plugin_state/a/state.json", content)
    either('p.host.storage.put("k", 1)', 'p.host.storage.put("k", 1)')
    await world.emit()
    assert f"Invalid plugin state {path}" in world.reported and path.read_text() == content


async def test_hosts_that_write_at_once_lose_no_key(world):
    world.ruby('p.command("fill") { |name| 40.times { p.host.storage.put("#{name}#{_1}", 1) } }', id="a")
    runs = await asyncio.gather(*(asyncio.to_thread(world.cli, "run", "fill", name) for name in "abc"))
    assert [run.returncode for run in runs] == [0] * 3
    assert len(json.loads((world.kward / "plugin_state/a/state.json").read_text())["values"]) == 120


async def test_a_kill_in_the_middle_of_a_write_leaves_a_whole_value(tmp_path):
    path = tmp_path / "state.json"
    for _ in range(5):
        before = path.exists() and path.stat().st_mtime_ns
        with subprocess.Popen([sys.executable, "-c", WRITER, path]) as writer:
            await until(lambda before=before: path.exists() and path.stat().st_mtime_ns != before)
            await until((tmp_path / ".state.json.draft").exists)
            writer.kill()
        value = Storage(FileStore(path)).get("big")
        assert value == value[0] * 500_000
    Storage(FileStore(path)).put("after", 1)
    assert not any(name.endswith("draft") for name in os.listdir(tmp_path))


async def test_plugins_of_both_languages_start_and_stop_in_kwards_order(world):
    world.ruby(
        """
        note = ->(text) { File.write("log", "rb.#{text} ", mode: "a") }
        p.on_start do |host|
          note.("start")
          %w[first second].each { |name| host.on_cleanup(name, &note) }
          host.manage { raise "cleanup broke" }
          started = Queue.new
          host.background { |token| token.on_cancel { note.("cancel") }; started << 1; sleep 0.01 until token.cancelled? }
          started.pop
        end
        p.on_reload { note.("reload") }
        p.on_shutdown { note.("shutdown"); raise "shutdown broke" }
        """,
        "b.rb",
        id="b",
    )
    world.python(
        """
        def note(text):
            with open("log", "a") as log:
                log.write(f"py.{text} ")
        async def last():
            note("second")
        @p.on_start
        async def start(host):
            note("start")
            host.on_cleanup(note, "first")
            host.manage(last)
            host.background(lambda token: token.wait()).cancellation.on_cancel(lambda: note("cancel"))
        p.on_reload(lambda: note("reload"))
        p.on_shutdown(lambda: note("shutdown"))
        """,
        id="a",
    )
    async with world.session():
        await world.host.reload()
    cleanup = "py.cancel py.second py.first rb.cancel rb.second rb.first"
    life = f"py.start rb.start py.END rb.END {cleanup} "
    assert (world.work / "log").read_text() == life.replace("END", "reload") + life.replace("END", "shutdown")
    assert [world.reported.count(text) for text in ("cleanup broke", "shutdown broke", "did not stop")] == [2, 1, 0]


async def test_a_task_has_a_result_an_error_and_a_parent(world, either):
    either(
        """p.command("go") do |_, ctx|
             parent = Kward::Cancellation.new
             tasks = [p.host.background { 42 }, p.host.background(name: "bad") { 1 / 0 },
                      p.host.background(cancellation: parent) { |c| loop { c.raise_if_cancelled!; sleep 0.01 } }]
             parent.cancel!
             ctx.result(data: tasks.map { [_1.name, _1.result, _1.error.nil?, _1.cancelled?, _1.complete?] })
           end""",
        """
        import asyncio
        async def forever():
            await asyncio.Event().wait()
        @p.command("go")
        async def go(_, ctx):
            parent = kward_host.Cancellation()
            tasks = [p.host.background(lambda: 42), p.host.background(lambda: 1 / 0, name="bad"), p.host.background(forever, cancellation=parent)]
            await asyncio.sleep(0)
            parent.cancel()
            return ctx.result(data=[[t.name, await t, t.error is None, t.cancelled, t.complete] for t in tasks])
        """,
    )
    async with world.session() as session:
        assert (await session.run_command("go")).data == [
            ["task-1", 42, True, False, True], ["bad", None, False, False, True], ["task-3", None, True, True, True],
        ]  # fmt: skip
    [warning] = world.diagnostics
    assert 'background task "bad" failed' in warning.message and warning.line


def test_nothing_that_a_plugin_does_keeps_the_host_from_closing(world, either):
    world.config(kward_host={"load_timeout_seconds": 1})
    either(
        'p.on_start { |h| h.background(name: "stubborn") { sleep }; sleep }; p.on_shutdown { sleep }',
        """
        from time import sleep
        p.on_start(lambda h: h.background(lambda: sleep(600), name="stubborn") and sleep(600))
        p.on_shutdown(lambda: sleep(600))
        """,
    )
    done = world.cli("emit", "turn_end")
    assert done.returncode == 0
    assert all(
        text in done.stderr
        for text in ("start error: timed out", "shutdown error: timed out", '"stubborn" did not stop')
    )

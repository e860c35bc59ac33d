import asyncio
import json
import os
import signal
import subprocess
import time

import pytest

from kward_host import HostError
from kward_host.base import extras
from support.serving import free_port
from support.storage_server import IN_A_URL, PASSWORD
from support.world import PATIENCE, SHELL, shell

COMMANDS = (
    'p.command("set") { |text| p.host.storage.put("freeze", text) }\np.command("lift") { p.host.storage.delete("freeze") }',
    'p.command("set")(lambda text: p.host.storage.put("freeze", text))\np.command("lift")(lambda: p.host.storage.delete("freeze"))',
)
# By when the plugin reads the freeze.
GUARDS = {
    "in the hook": (
        f'p.hook("{SHELL}") {{ |_, ctx| (why = p.host.storage.get("freeze")) && ctx.deny(why) }}',
        f'p.hook("{SHELL}")(lambda _, ctx: (why := p.host.storage.get("freeze")) and ctx.deny(why))',
    ),
    "loading": (
        f'why = p.host.storage.get("freeze")\np.hook("{SHELL}") {{ |_, ctx| why && ctx.deny(why) }}',
        f'why = p.host.storage.get("freeze")\np.hook("{SHELL}")(lambda _, ctx: why and ctx.deny(why))',
    ),
    "starting": (
        f'why = nil\np.on_start {{ why = p.host.storage.get("freeze") }}\np.hook("{SHELL}") {{ |_, ctx| why && ctx.deny(why) }}',
        f'why = [None]\np.on_start(lambda: why.append(p.host.storage.get("freeze")))\np.hook("{SHELL}")(lambda _, ctx: why[-1] and ctx.deny(why[-1]))',
    ),
}


@pytest.fixture
def server(world, storage_server):
    world.config(kward_host={"storage": storage_server.url})
    return storage_server


@pytest.fixture
def guard(either):
    either(*("\n".join(parts) for parts in zip(COMMANDS, GUARDS["in the hook"], strict=True)))


def set_freeze(server, why="Frozen."):
    server.client.hset("kward-host:plugin/a:values", "freeze", json.dumps(why))


def state_file(world, **values):
    return world.write(world.kward / "plugin_state/a/state.json", json.dumps({"values": values, "processed": {"m": 1}}))


async def denied_until_it_says(session, message="Frozen."):
    async with asyncio.timeout(PATIENCE):
        while (outcome := await shell(session)).message != message:
            assert not outcome.allowed
            await asyncio.sleep(0.05)


@pytest.mark.parametrize("when", GUARDS)
async def test_a_server_that_is_away_at_the_start_denies_until_it_is_back(world, server, either, when):
    either(*GUARDS[when])
    set_freeze(server)
    server.stop()
    async with world.session() as session:
        outcome = await shell(session)
        assert not outcome.allowed and f"server redis://127.0.0.1:{server.port}/0 cannot be reached" in outcome.message
        server.start()
        await denied_until_it_says(session)
    assert "horse" not in world.reported + str(world.audit)


async def test_a_plugin_that_could_not_start_at_a_reload_fails_by_its_policy(world, server):
    world.python(GUARDS["starting"][1].replace(f'"{SHELL}"', f'"{SHELL}", failure_policy="warn"'), id="a")
    set_freeze(server)
    async with world.session() as session:
        server.stop()
        await world.host.reload()
        outcome = await shell(session)
        assert outcome.allowed and "cannot start until the storage server is back" in outcome.warnings[0]
        server.start()
        async with asyncio.timeout(PATIENCE):
            while (await shell(session)).allowed:
                await asyncio.sleep(0.05)


@pytest.mark.parametrize("when", ["loading", "starting"])
async def test_a_shim_that_dies_while_the_server_is_away_comes_back(world, server, when):
    world.ruby(GUARDS[when][0], id="a")
    set_freeze(server)
    async with world.session() as session:
        server.stop()
        os.kill(world.host.generation.ruby.process.pid, signal.SIGKILL)
        for _ in range(2):
            assert not (await shell(session)).allowed
        server.start()
        await denied_until_it_says(session)


async def test_a_restart_costs_no_call_after_it(world, server, guard):
    async with world.session() as session:
        await session.run_command("set", "Frozen.")
        server.stop()
        server.start()
        assert (await shell(session)).message == "Frozen."
        server.stop()
        assert "cannot be reached" in (await shell(session)).message
        server.start()
        assert (await shell(session)).message == "Frozen."


async def test_a_frozen_server_holds_up_no_other_call(world, server, guard):
    set_freeze(server)
    async with world.session() as session:
        server.freeze()
        waiting = asyncio.ensure_future(shell(session))
        await asyncio.sleep(0.2)
        assert (await session.emit("turn_end")).allowed and not waiting.done()
        assert "cannot be reached" in (await waiting).message
        server.thaw()
        await denied_until_it_says(session)


async def test_an_async_hook_waits_for_a_frozen_server_only_once(world, server):
    world.python(f'@p.hook("{SHELL}")\nasync def guard(_, ctx): return ctx.deny(p.host.storage.get("freeze"))', id="a")
    set_freeze(server)
    async with world.session() as session:
        server.freeze()
        began = time.monotonic()
        assert all(["cannot be reached" in (await shell(session)).message for _ in range(20)])
        assert time.monotonic() - began < 10
        server.thaw()
        await denied_until_it_says(session)


async def test_a_write_whose_reply_is_lost_is_made_once(world, server):
    world.python(
        f"""
        import os, signal
        def count(old):
            os.kill({server.process.pid}, signal.SIGSTOP)
            return (old or 0) + 1
        p.command("go")(lambda: p.host.storage.update("n", count))
        """,
        id="a",
    )
    async with world.session() as session:
        with pytest.raises(HostError, match="cannot be reached"):
            await session.run_command("go")
        server.thaw()
        await asyncio.sleep(0.3)
        assert server.value("n") in (b"1", None)


async def test_a_value_that_was_written_by_hand_can_be_updated(world, server):
    world.python('p.command("go")(lambda key: p.host.storage.update(key, lambda old: old["é"] + 1))', id="a")
    server.client.hset("kward-host:plugin/a:values", mapping={"good": '{ "é": 1 }', "bad": "yes"})
    async with world.session() as session:
        assert (await session.run_command("go", "good")).message == "2"
        with pytest.raises(HostError, match=r"bad in kward-host:plugin/a:values on .* is not JSON"):
            await session.run_command("go", "bad")


async def test_switching_at_a_reload_carries_the_files_over_once(world, storage_server, guard):
    async with world.session() as session:
        await session.run_command("set", "Frozen.")
        world.config(kward_host={"storage": storage_server.url})
        await world.host.reload()
        assert storage_server.value("freeze") == b'"Frozen."'  # Before any call, for the other replicas.
        await session.run_command("lift")
    assert (await world.emit(command="ls")).allowed
    assert "Frozen." in (world.kward / "plugin_state/a/state.json").read_text()


async def test_what_the_old_hooks_still_write_is_carried_too(world, server, guard):
    state_file(world, freeze="One.")
    async with world.session() as session:
        file = state_file(world, freeze="Frozen.")
        assert (await shell(session)).message == "Frozen."
        file.unlink()
        assert (await shell(session)).message == "Frozen."


async def test_claims_are_carried_over(world, server):
    world.python('p.command("claim")(lambda key: p.host.storage.claim(key))', id="a")
    state_file(world)
    async with world.session() as session:
        assert [(await session.run_command("claim", key)).message.lower() for key in "mn"] == ["false", "true"]


async def test_the_order_of_an_objects_keys_is_no_disagreement(world, server):
    world.python('p.command("get")(lambda: str(p.host.storage.get("o")))', id="a")
    for value in ({"a": 1, "b": 2}, {"b": 2, "a": 1}):
        state_file(world, o=value)
        async with world.session() as session:
            assert (await session.run_command("get", "")).message == "{'a': 1, 'b': 2}"


async def test_a_file_that_disagrees_with_the_server_opens_nothing(world, server, guard):
    set_freeze(server, None)
    file = state_file(world, freeze="Frozen.", other=1)
    async with world.session() as session:
        outcome = await shell(session)
        assert not outcome.allowed and "different values for: freeze. Remove" in outcome.message
        assert str(file) in world.reported and server.value("other") == b"1"
        assert "different values for: freeze" in world.cli("hooks", "doctor").stdout
        state_file(world, other=1)
        assert (await shell(session)).allowed


async def test_replay_check_and_the_test_kit_write_nothing(world, server, monkeypatch, load_plugin):
    count = 'p.host.storage.update("n", lambda old: (old or 0) + 1)'
    world.config(kward_host={"storage": server.url, "record": True})
    world.python(f'p.hook("{SHELL}")(lambda: "deny" if {count} > 1 and p.host.storage.get("old") else None)', id="a")
    await world.emit(command="ls")
    state_file(world, old=True)
    monkeypatch.setenv("KWARD_HOST_STORAGE", server.url)
    draft = world.write("draft.py", f'import kward_host\np = kward_host.Plugin(id="a", version="1", api=1)\n{count}')
    changes = server.client.info()["rdb_changes_since_last_save"]
    assert "deny" in world.cli("replay").stdout
    assert "skipping" not in world.cli("check", draft).stdout
    await asyncio.to_thread(load_plugin, draft, config={"kward_host": {"storage": server.url}})
    assert server.client.info()["rdb_changes_since_last_save"] == changes


async def test_each_kind_of_url_works(world, server, monkeypatch):
    world.python(GUARDS["in the hook"][1], id="a")
    key, certificate, port = server.folder / "key", server.folder / "certificate", free_port()
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    set_freeze(server)
    server.stop()
    server.start("--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no")
    world.config()
    secure = f"://default:{IN_A_URL}@localhost:{port}"
    for url, message in {
        server.url.replace("redis", "valkey"): "Frozen.",
        f"unix://{server.socket}?password={IN_A_URL}": "Frozen.",
        f"rediss{secure}?ssl_ca_certs={certificate}": "Frozen.",
        f"valkeys{secure}": "certificate verify failed",
        server.url.replace("battery", "staple"): "invalid username-password pair",
    }.items():
        monkeypatch.setenv("KWARD_HOST_STORAGE", url)
        assert message in (await world.emit(command="ls")).message


@pytest.mark.parametrize(
    "url",
    [
        *("localhost:6379", "http://:horse@localhost", f"redis://:{PASSWORD}@localhost", "redis://u:1#horse@localhost"),
        *("redis://:horse@localhost/one", "redis://:horse@localhost?retry_on_timeout=1", "unix://horse", "redis://["),
    ],
)
async def test_a_bad_url_stops_the_host_and_is_not_quoted(world, url):
    world.config(kward_host={"storage": url})
    with pytest.raises(HostError, match=r"config.json:3: kward_host.storage (must be|has an option)") as raised:
        await world.emit()
    assert "horse" not in str(raised.value)


async def test_the_config_wins_over_the_variable_which_must_not_be_empty(world, server, monkeypatch):
    monkeypatch.setenv("KWARD_HOST_STORAGE", "")
    await world.emit()
    world.config()
    with pytest.raises(HostError, match=r"KWARD_HOST_STORAGE must be .* unset it"):
        await world.emit()


async def test_a_missing_extra_stops_the_host(world, server, monkeypatch):
    monkeypatch.setitem(extras._MODULES, "redis", ("no_such_module",))
    with pytest.raises(HostError, match=r"extra \[redis\].* install .*redis>="):
        await world.emit()


def test_doctor_says_what_is_wrong_with_the_server(world, server):
    world.python("import os\nraise ValueError(open(os.path.expanduser('~/.kward/config.json')).read())", id="a")
    assert "storage server" not in world.cli("hooks", "doctor").stdout
    server.client.config_set("appendonly", "no")
    assert "can lose values when it restarts" in world.cli("hooks", "doctor").stdout
    server.stop()
    doctor, listed = world.cli("hooks", "doctor"), world.cli("hooks", "list", "--json")
    assert doctor.returncode == 1 and "cannot be reached" in doctor.stdout
    assert "horse" not in doctor.stdout + doctor.stderr + listed.stdout + listed.stderr

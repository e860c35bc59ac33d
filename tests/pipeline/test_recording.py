"""What `kward_host.record` keeps, and what it keeps out."""

import json
import os
import re
import threading
import time

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from kward_host.base.limits import RECORDED_CALL_BYTES, RECORDING_BYTES, RECORDING_DAYS
from kward_host.pipeline.recording.files import RecordingFiles
from kward_host.pipeline.recording.masking import mask
from support.world import SHELL, shell


def folder(world):
    return world.kward / "host/recordings"


def recorded(world):
    return [json.loads(line) for file in sorted(folder(world).iterdir()) for line in file.read_text().splitlines()]


async def test_nothing_is_recorded_unless_asked(world):
    await world.emit(command="ls")
    assert not folder(world).exists()


async def test_calls_that_can_be_stopped_are_kept_privately_even_with_no_hook(world):
    world.config(kward_host={"record": True})
    async with world.session() as session:
        await shell(session)
        await session.emit("shell_command_after", {"command": "ls"})
        await session.check_tool("read_file", {"path": "a"})
    assert [(call["format"], call["event"]) for call in recorded(world)] == [(1, SHELL), (1, "tool_call_before")]
    assert [path.stat().st_mode & 0o777 for path in (folder(world), next(folder(world).iterdir()))] == [0o700, 0o600]


async def test_a_reload_switches_it_on_and_off(world):
    async with world.session() as session:
        for is_on in (True, False):
            world.config(kward_host={"record": is_on})
            await world.host.reload()
            await shell(session, str(is_on))
    assert [call["payload"] for call in recorded(world)] == [{"command": "True"}]


async def test_known_secrets_are_masked_in_the_payload_the_message_and_the_rewrite(world):
    world.config(kward_host={"record": True}, plugins={"a": {"key": "Hunter-22"}})
    world.python(
        f'p.hook("{SHELL}")(lambda e, c: c.modify({{"command": e["command"] + p.host.secret("key")}}, message=e["command"]))',
        id="a",
    )
    await world.emit(command="x Hunter-22 sk-abcdefgh1 ")
    [call] = recorded(world)
    assert call["is_masked"] and call["verdict"]["rewrite"] == {"command": "x Xxxxxx-00 sk-xxxxxxxx0 Xxxxxx-00"}
    assert "Hunter" not in json.dumps(call) and "abcdefgh" not in json.dumps(call)


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(st.text("abé", min_size=4, max_size=7), min_size=1, max_size=3), st.text("abé ", max_size=12))
def test_no_secret_survives_however_they_overlap(secrets, between):
    text = between.join(secrets * 2)
    masked = mask({"a": [text]}, secrets)["a"][0]
    assert len(masked) == len(text) and not any(secret in masked for secret in secrets)


async def test_old_files_and_those_past_the_size_are_deleted(world):
    world.config(kward_host={"record": True})
    old, large, kept = (world.write(folder(world) / f"2001-01-0{day}T00.jsonl", "") for day in (3, 1, 2))
    os.utime(old, (0, time.time() - RECORDING_DAYS * 86400 - 60))
    os.truncate(large, RECORDING_BYTES + 1)
    await world.emit(command="ls")
    assert (old.exists(), large.exists(), kept.exists()) == (False, False, True)


async def test_a_huge_call_leaves_only_a_note(world):
    world.config(kward_host={"record": True})
    await world.emit(command="x" * RECORDED_CALL_BYTES)
    assert recorded(world)[0]["too_large"]
    assert "larger than 2 MiB" in world.cli("replay").stderr


async def test_a_slow_disk_holds_up_no_decision(world, monkeypatch):
    world.config(kward_host={"record": True})
    release, append = threading.Event(), RecordingFiles.append
    monkeypatch.setattr(RecordingFiles, "append", lambda *arguments: release.wait(30) and append(*arguments))
    async with world.session() as session:
        assert (await shell(session)).allowed and not folder(world).exists()
        release.set()
    assert len(recorded(world)) == 1


async def test_a_folder_that_cannot_be_written_is_reported_once(world):
    world.config(kward_host={"record": True})
    world.write(folder(world), "a file")
    async with world.session() as session:
        assert [(await shell(session)).allowed for _ in range(2)] == [True, True]
    assert world.reported.count("some calls are not recorded") == 1


async def test_a_full_hour_loses_its_oldest_calls_and_never_the_newest(world):
    world.config(kward_host={"record": True})
    await world.emit(command="old " + "a" * 1_000_000)
    [file] = (folder := world.kward / "host/recordings").iterdir()
    file.write_bytes(file.read_bytes() * (RECORDING_BYTES // file.stat().st_size))
    for number in range(8):
        await world.emit(command=f"new{number} " + "a" * 1_000_000)
    kept = b"".join(path.read_bytes() for path in sorted(folder.glob("*.jsonl")))
    assert re.findall(rb"new(\d) ", kept) == [b"%d" % number for number in range(8)]
    assert 0.9 * RECORDING_BYTES < len(kept) < RECORDING_BYTES + RECORDED_CALL_BYTES and kept.startswith(b'{"format"')

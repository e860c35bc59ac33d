import asyncio
import json
import os
import subprocess
import sys

import pytest

from kward_host.base.limits import AUDIT_FILE_BYTES
from kward_host.pipeline.audit.log import AuditLog, read_records
from support.world import MISBEHAVING, SHELL, Approver, shell, until

SECRET = "hunter2-Zebra\nquokka é"


async def test_the_records_say_who_decided_what_and_where(world):
    path = world.ruby(f"""
        p.hook("{SHELL}", id: "a") {{ |_, ctx| ctx.modify(timeout_seconds: 7, cwd: "ignored") }}
        p.hook("{SHELL}", id: 'b"') {{ |_, ctx| ctx.ask("Sure? Bearer abc " + "x" * 600) }}
    """)
    user = Approver(True)
    user.name = "editor"
    async with world.session(user) as session:
        session.id = "s1"
        outcome = await shell(session)
        await session.emit("turn_end")
    first, second, result = world.audit
    assert first.items() >= {"hook_id": "a", "source": str(path), "modified_keys": ["timeout_seconds"]}.items()
    assert (first["payload_keys"], second["payload_keys"]) == (["command"], ["command", "timeout_seconds"])
    assert second["message"] == ("Sure? Bearer [REDACTED] " + "x" * 600)[:500]
    wanted = {
        "kind": "result",
        "event_id": outcome.event_id,
        "decision": "ask",
        "answer": "approved",
        "handler_count": 2,
    }
    assert result.items() >= (wanted | {"session": "s1", "workspace": str(world.work), "frontend": "editor"}).items()
    assert None not in [*first.values(), *result.values()]
    assert [path.stat().st_mode & 0o777 for path in (world.kward / "logs", world.kward / "logs/hooks.jsonl")] == [
        0o700,
        0o600,
    ]


@pytest.mark.parametrize(
    "body",
    [
        'ctx.deny("no: #{event[:command]}")',
        "raise event[:command].upcase",
        "raise event[:command].dump",
        "event.payload.fetch(:command).missing",
        "event[:command][0, 11]",
        "[event.payload]",
        "warn(event[:command]) || exit!",
        'ctx.deny("with #{p.host.secret("token")}")',
    ],
)
async def test_no_payload_value_or_secret_is_logged(world, body):
    world.config(plugins={"a": {"token": "quokka-token"}})
    world.ruby(f'p.hook("{SHELL}") {{ |event, ctx| {body} }}', id="a")
    outcome = await world.emit(command=SECRET)
    logged = json.dumps(world.audit).lower().replace(str(world.root).lower(), "")
    assert not outcome.allowed and "deny" in logged
    assert not any(part in logged for part in ("hunter", "zeb", "quokka"))


async def test_a_value_that_ruby_inspects_is_not_logged(world):
    world.ruby(f'p.hook("{SHELL}") {{ |event, ctx| ctx.deny(event.payload.inspect) }}')
    await world.emit(command="login hunter#{2}")
    assert "REDACTED" in world.audit[0]["message"] and "hunter" not in json.dumps(world.audit)


async def test_a_programs_output_is_logged_without_the_payload(world):
    world.guard(MISBEHAVING / "greets")
    await world.emit(command=SECRET)
    assert "invalid JSON: Welcome back" in world.audit[0]["message"]
    assert "hunter" not in json.dumps(world.audit)


async def test_a_cancelled_event_is_recorded(world):
    world.ruby(f'p.hook("{SHELL}") {{ File.write("began", ""); sleep }}')
    async with world.session() as session:
        task = asyncio.create_task(shell(session))
        await until((world.work / "began").exists)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    assert [(record["kind"], record["decision"]) for record in world.audit] == [("result", "cancelled")]


def test_several_writers_lose_and_tear_nothing_across_rotation(tmp_path):
    script = """if True:
        import json, pathlib, sys
        from kward_host.pipeline.audit.log import AuditLog
        log = AuditLog(pathlib.Path(sys.argv[1]), sys.exit)
        for n in range(300):
            log.append(json.dumps({"id": f"{sys.argv[2]}{n}", "pad": "x" * 20000}) + "\\n")
    """
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path, name]) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert sorted(os.listdir(tmp_path)) == ["hooks-1.jsonl", "hooks-2.jsonl", "hooks.jsonl"]
    ids = [json.loads(line)["id"] for path in tmp_path.iterdir() for line in path.read_text().splitlines()]
    assert sorted(ids) == sorted(f"{name}{n}" for name in "abcd" for n in range(300))


async def test_old_files_are_pruned_and_a_moved_file_is_replaced(world):
    world.config(hooks={SHELL: "true"}, kward_host={"audit_files": 2})
    logs = world.kward / "logs"
    for number, name in enumerate(("hooks.jsonl", "hooks-1.jsonl", "hooks-2.jsonl")):
        os.truncate(world.write(logs / name, ""), AUDIT_FILE_BYTES)
        os.utime(logs / name, (number, number))
    async with world.session() as session:
        await shell(session)
        assert sorted(os.listdir(logs)) == ["hooks-2.jsonl", "hooks-3.jsonl"]
        (logs / "hooks-3.jsonl").rename(logs / "moved")
        outcome = await shell(session)
    assert next(read_records(logs))["event_id"] == outcome.event_id


def test_a_full_disk_is_reported_once_and_leaves_no_half_line(tmp_path):
    script = """if True:
        import pathlib, resource, sys
        from kward_host.pipeline.audit.log import AuditLog
        log = AuditLog(pathlib.Path(sys.argv[1]), print)
        resource.setrlimit(resource.RLIMIT_FSIZE, (25, resource.RLIM_INFINITY))
        for n in range(5):
            log.append('{"n": %d}\\n' % n)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
        log.append('{"n": 9}\\n')
    """
    said = subprocess.run([sys.executable, "-Bc", script, tmp_path], capture_output=True, text=True, check=True).stdout
    assert said.count("cannot be written") == 1
    assert (tmp_path / "hooks.jsonl").read_text() == '{"n": 0}\n{"n": 1}\n{"n": 9}\n'


def test_reading_passes_over_damage(tmp_path):
    (tmp_path / "hooks.jsonl").write_bytes(b'\xff\n[]\n{"timestamp":"1","eve')
    log = AuditLog(tmp_path, pytest.fail)
    log.append('{"timestamp":"2"}\n')
    log.close()
    assert list(read_records(tmp_path)) == [{"timestamp": "2"}]

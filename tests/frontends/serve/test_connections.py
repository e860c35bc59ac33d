"""Callers that keep the server waiting, and the server's log."""

import asyncio
import json
import resource
import socket
import time
from contextlib import ExitStack, suppress

import httpx
import pytest

from kward_host import HookApp
from kward_host.frontends.serve import connections
from kward_host.frontends.serve.running import listen, new_server
from kward_host.frontends.shared.terminal.log import REPEATS_A_MINUTE, Log
from support.serving import ALLOW, TOKEN, shell_event
from support.world import PATIENCE, SHELL

BODY = json.dumps(shell_event("ls")).encode()
HEAD = f"POST /hooks/kward HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(BODY)}\r\n".encode()
SIGNED = HEAD + f"Authorization: Bearer {TOKEN}\r\n\r\n".encode()


@pytest.fixture
async def connect(world, monkeypatch):
    """Opens a connection to a server that has little patience, and whose one hook outlasts two looks at it."""
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.2)
    world.python(f'import asyncio\n@p.hook("{SHELL}")\nasync def slow(): await asyncio.sleep(1.2)')
    writers = []
    with listen("127.0.0.1", 0) as listener:

        async def connect():
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            writers.append(writer)
            return reader, writer

        async with HookApp(token=TOKEN, watch=False, on_diagnostic=world.diagnostics.append) as app:
            server = new_server(app, listener, Log("text"))
            serving = asyncio.create_task(server.serve(sockets=[]))
            yield connect
            for writer in writers:
                writer.close()
            server.should_exit = True
            await serving


async def drip_until_closed(reader, writer, drop):
    async with asyncio.timeout(PATIENCE):
        with suppress(ConnectionError):
            while not reader.at_eof():
                writer.write(drop)
                with suppress(TimeoutError):
                    await asyncio.wait_for(reader.read(), 0.05)
    return True


@pytest.mark.parametrize(
    ("start", "drop"),
    [(b"", b""), (HEAD + b"X: ", b"x"), (SIGNED, b""), (HEAD.replace(b"th: ", b"th: 99") + b"\r\n", b" ")],
    ids=["nothing", "a head that drips", "no body", "a refused request's body that drips"],
)
async def test_a_connection_that_sends_no_whole_request_is_closed(connect, start, drop):
    reader, writer = await connect()
    writer.write(start)
    assert await drip_until_closed(reader, writer, drop)


async def test_a_slow_answer_and_a_pause_between_requests_close_nothing(connect):
    reader, writer = await connect()
    for _ in range(2):
        writer.write(SIGNED + BODY)
        assert (await reader.readuntil(b"}")).endswith(json.dumps(ALLOW).encode())
        await drip_until_closed(*await connect(), b"")  # That takes as long as our patience.


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Only Linux can limit another process.")
def test_with_no_descriptor_left_the_server_still_answers_and_its_log_stays_short(serve):
    server = serve()
    assert server.shell("ls") == ALLOW
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (40, 40))
    with ExitStack() as silent:
        for _ in range(60):
            silent.enter_context(socket.create_connection(("127.0.0.1", server.http.base_url.port)))
        assert httpx.get(f"{server.url}health", timeout=PATIENCE, trust_env=False).status_code == 200
    assert 0 < server.log.count("cannot accept connections") <= REPEATS_A_MINUTE


def test_the_log_can_be_json_lines_with_the_libraries_warnings_in_it(world, serve):
    world.python(f'p.hook("{SHELL}")(lambda: p.host.logger.info("one\\ntwo"))', id="a")
    server = serve("--log-format", "json")
    server.shell("ls")
    with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as connection:
        connection.sendall(b"not HTTP\r\n\r\n")
        connection.recv(100)
    _, said, invalid = map(json.loads, server.log.splitlines())
    assert said["event"].endswith("one\ntwo") and said["timestamp"].endswith("Z")
    assert (invalid["level"], invalid["library"]) == ("warning", "uvicorn.error")


def test_a_repeated_entry_is_counted_in_the_next_minute(capsys, monkeypatch):
    log = Log("json")
    for _ in range(REPEATS_A_MINUTE + 7):
        log.write("error", "Again.")
    a_minute_later = time.monotonic() + 61
    monkeypatch.setattr(time, "monotonic", lambda: a_minute_later)
    log.write("error", "Again.")
    entries = [json.loads(line) for line in capsys.readouterr().err.splitlines()]
    assert [entry.get("repeats_left_out") for entry in entries] == [None] * REPEATS_A_MINUTE + [7]


def test_foreign_text_cannot_control_the_terminal_or_pass_for_an_entry(capsys):
    Log("text").write("warning", "a\x1b[2J\nb")
    first, second = capsys.readouterr().err.splitlines()
    assert first.endswith("a\\x1b[2J") and second == "  b"

import contextlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from support.hook_files import endpoint
from support.world import SHELL

REPLIES = {
    "deny": (200, b'\xef\xbb\xbf{"decision": "deny", "message": "remote"}\r\n'),
    "empty": (200, b""),
    "error": (500, b'"allow"'),
    "moved": (307, b""),
    "html": (200, b"<html>"),
    "large": (200, b" " * 2_000_000),
}


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.seen.append((self.headers, json.loads(self.rfile.read(int(self.headers["content-length"])))))
        way = self.path[1:].partition("?")[0]
        if way == "hangup":
            return
        status, body = REPLIES.get(way, (200, b""))
        self.send_response(status)
        self.send_header("location", "/empty")
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(body)
            while way == "drip" and not self.server.over.wait(0.05):
                self.wfile.write(b" ")

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with endpoint(handler=Endpoint) as server:
        server.over = threading.Event()
        yield server
        server.over.set()


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


async def post(world, url, **options):
    world.config(hooks={SHELL: {"type": "http", "url": url, "failure_policy": "deny", **options}})
    return await world.emit(command="é")


async def test_the_event_is_posted_past_any_proxy(world, server, closed_port, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, closed_port)
    outcome = await post(world, f"{server.url}/deny", headers={"Authorization": "Token t"})
    assert (outcome.decision, outcome.message) == ("deny", "remote")
    [(headers, event)] = server.seen
    assert [headers[name] for name in ("content-type", "accept", "authorization")] == ["application/json"] * 2 + [
        "Token t"
    ]
    assert event["payload"] == {"command": "é"}


async def test_an_empty_reply_allows(world, server):
    assert (await post(world, f"{server.url}/empty")).decision == "allow"


@pytest.mark.parametrize(
    ("way", "cause"),
    [
        ("error", "HTTP hook failed: 500"),
        ("moved", "HTTP hook failed: 307"),
        ("html", "HTTP hook returned invalid JSON"),
        ("large", "limit of 1 MiB"),
        ("drip", "timed out after 2s"),
        ("hangup", "HTTP hook failed: Server disconnected"),
    ],
)
async def test_a_failure_names_its_cause(world, server, way, cause):
    outcome = await post(world, f"{server.url}/{way}", timeout_seconds=2)
    assert not outcome.allowed and cause in outcome.message
    assert len(server.seen) == 1


async def test_a_dead_endpoint_fails_without_showing_its_token(world, closed_port):
    outcome = await post(world, f"{closed_port}/?key=quokka")
    assert not outcome.allowed and "127.0.0.1" in outcome.message
    assert "quokka" not in outcome.message + json.dumps(world.audit)

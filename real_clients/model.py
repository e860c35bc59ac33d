"""A scripted model on loopback: it asks for one tool call after another, and keeps what comes back."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from clients import Call, Client


class Model:
    def __init__(self, client: Client, calls: Sequence[Call], before: Callable[[Call], None] | None = None) -> None:
        """`before` runs just ahead of each call, while the client waits."""
        self.results: list[str] = []
        self.requests: list[str] = []
        self.offered: dict[str, list[str]] = {}
        self._client = client
        self._calls = calls
        self._before = before

    def answer(self, request: bytes) -> bytes:
        self.requests.append(request.decode())
        # Each request repeats the whole conversation, so a client that retries cannot skip a call.
        if not self._client.offered(json.loads(request)):  # It asks for a title or a summary.
            return self._client.reply(None, 0).encode()
        self.results = self._client.results(json.loads(request))
        self.offered |= self._client.offered(json.loads(request))
        number = len(self.results)
        call = self._calls[number] if number < len(self._calls) else None
        if call and self._before:
            self._before(call)
        return self._client.reply(call, number).encode()

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Yields the base URL."""
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = self.rfile.read(int(self.headers["Content-Length"]))
                if self.path.partition("?")[0] != model._client.endpoint:
                    return self.send_error(404)
                body = model.answer(request)
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)
                return None

            def log_message(self, format: str, *args: object) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()

"""An OpenAI-compatible server on loopback that answers from a script, and keeps the requests."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from support.world import PATIENCE

_ids = count(1)


@dataclass
class Status:
    """An error instead of a reply."""

    code: int
    message: str = "scripted failure"


@dataclass
class Thought:
    text: str


def call(name, arguments=None, **fields):
    """A tool call. Text as `arguments` is sent as it is."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or fields)
    return {"id": f"call_{next(_ids)}", "type": "function", "function": {"name": name, "arguments": text}}


class ScriptedModel:
    """Each reply is a step or a list of steps: text, a `call`, a `Thought`, a `Status`, bytes to send as they are,
    or a `threading.Event` at which the stream waits. A function of the request may stand for a reply."""

    def __init__(self):
        self.replies = []
        self.requests = []
        self.headers = []
        self.prompt_tokens = 10
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"model": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        self.replies += replies

    @property
    def results(self):
        """The tool results in the last request."""
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]

    def system(self, request=-1):
        return "\n\n".join(m["content"] for m in self.requests[request]["messages"] if m["role"] == "system")

    def tools(self, request=-1):
        return [tool["function"]["name"] for tool in self.requests[request].get("tools", [])]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.model.requests.append(request)
        self.model.headers.append(self.headers)
        reply = self.model.replies.pop(0) if self.model.replies else Status(400, "the script has ended")
        reply = reply(request) if callable(reply) else reply
        try:
            self.refuse(reply) if isinstance(reply, Status) else self.stream(
                reply if isinstance(reply, list) else [reply]
            )
        except ConnectionError:
            self.close_connection = True  # The client has cancelled.

    def refuse(self, status):
        self.begin(status.code, "application/json")
        self.wfile.write(json.dumps({"error": {"message": status.message}}).encode())

    def stream(self, steps):
        self.begin(200, "text/event-stream")
        calls = 0
        for step in steps:
            if isinstance(step, threading.Event):
                step.wait(PATIENCE)
            elif isinstance(step, bytes):
                self.wfile.write(step)
            elif isinstance(step, dict):
                self.chunk({"tool_calls": [step | {"index": calls}]})
                calls += 1
            else:
                self.chunk({"reasoning_content": step.text} if isinstance(step, Thought) else {"content": step})
        used = self.model.prompt_tokens
        usage = {"prompt_tokens": used, "completion_tokens": 5, "total_tokens": used + 5}
        self.chunk({}, "tool_calls" if calls else "stop", usage=usage)
        self.wfile.write(b"data: [DONE]\n\n")

    def begin(self, code, kind):
        self.send_response(code)
        self.send_header("content-type", kind)
        self.send_header("retry-after", "0")
        self.end_headers()

    def chunk(self, delta, finish=None, **more):
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish}
        body = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": [choice]}
        self.wfile.write(f"data: {json.dumps(body | more)}\n\n".encode())

    def log_message(self, *_):
        pass

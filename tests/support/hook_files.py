"""Write hooks in other systems' forms."""

import json
import shlex
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from click.testing import CliRunner

from kward_host.frontends.cli.main import main

JUDGE = {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_judge.py"))]}
EDITS = [{"old_text": "a", "new_text": "b"}, {"old_text": "c", "new_text": "d"}]


def cli(*words):
    """In this process, so a refusal is raised."""
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False).output


def says(reply):
    return f"printf %s {shlex.quote(reply if isinstance(reply, str) else json.dumps(reply))}"


def sh(script, **more):
    return {"type": "command", "shell": "sh", "command": script, **more}


def plugin(world, *actions, event="PreToolUse", matcher=None, name="p", **manifest):
    group = {"hooks": actions} | ({} if matcher is None else {"matcher": matcher})
    world.write(f"{name}/hooks/hooks.json", json.dumps({"hooks": {event: [group]}}))
    if manifest:
        world.write(f"{name}/.kairo-plugin/plugin.json", json.dumps(manifest))
    return world.root / name


def activate(folder):
    return [cli("bundle", *step) for step in (("install", folder), ("review", folder.name), ("activate", folder.name))]


def lxz(world, script="", name="a", trusted=True, **fields):
    hook = {"name": name, "event": "BeforeToolCall", "command": "sh", "args": ["-c", script], "timeout_secs": 20}
    path = world.write(world.work / f".lxz/hooks/{name}.json", json.dumps(hook | {"enabled": True} | fields))
    if trusted:
        cli("hooks", "trust")
    return path


async def run_shell(session, command="ls", **more):
    return await session.check_tool("run_shell_command", {"command": command, **more})


async def check(world, command="ls"):
    async with world.session() as session:
        return await run_shell(session, command)


def all_files(world):
    return {path: path.read_bytes() for path in world.root.rglob("*") if path.is_file() and path.suffix != ".lock"}


class _Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append((self.path, self.headers, body))
        status, reply = self.server.replies.pop(0)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *_):
        pass


@contextmanager
def endpoint(*replies, handler=_Endpoint, context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.seen, server.replies, server.url = [], list(replies), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()

"""Servers for the tests, and events as their callers send them."""

import os
import socket
import subprocess
from contextlib import asynccontextmanager

import httpx

from kward_host import HookApp
from support.world import CLI, PATIENCE, SHELL

TOKEN = "the-token-of-the-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
GUARD = 'p.hook("shell_command_before", id: "guard") { |e, ctx| ctx.deny("Not that.") if e[:command].include?("rm") }'
ALLOW = {"decision": "allow"}
DENY = {"decision": "deny", "message": "Not that."}
PYTHON_GUARD = """
@p.hook("shell_command_before", id="guard")
def guard(event, ctx):
    return ctx.deny("Not that.") if "rm" in event["command"] else None
"""


class Server:
    def __init__(self, log, words, env):
        self._log = log
        env = {name: str(value) for name, value in (os.environ | env).items() if value is not None}
        with log.open("w") as errors:
            argv = [*CLI, "serve", "--port", "0", *map(str, words)]
            self.process = subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, stderr=errors, text=True)
        self.url = self.process.stdout.readline().removeprefix("Serving on ").strip()
        assert self.url, self.log
        self.http = httpx.Client(base_url=self.url, headers=BEARER, timeout=PATIENCE, trust_env=False, verify=False)

    @property
    def log(self):
        return self._log.read_text()

    def shell(self, command):
        return self.http.post("hooks/kward", json=shell_event(command)).raise_for_status().json()

    def stop(self):
        self.http.close()
        self.process.terminate()
        self.process.stdout.close()
        return self.process.wait(PATIENCE)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def http_hook(url, **options):
    return {"id": "remote", "type": "http", "url": url, "headers": BEARER, "failure_policy": "deny"} | options


def shell_event(command, **parts):
    return {"name": SHELL, "workspace": {"root": "/elsewhere/project"}, "payload": {"command": command}} | parts


def client_of(app, url="http://localhost"):
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=url, headers=BEARER)


@asynccontextmanager
async def in_process(world, **options):
    options = {"token": TOKEN, "watch": False, "on_diagnostic": world.diagnostics.append} | options
    async with HookApp(**options) as app, client_of(app) as client:
        yield client


async def decide(client, event, route="kward", **options):
    reply = await client.post(f"hooks/{route}", json=event, **options)
    assert reply.status_code == 200, reply.text
    return reply.json()


def lxz_hook(name="check", **fields):
    reply = '{"action":"block","reason":"From LXZ."}'
    definition = {"event": "BeforeToolCall", "command": "echo", "args": [reply], "enabled": True, "timeout_secs": 5}
    return {"name": name} | definition | fields

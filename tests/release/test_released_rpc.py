"""The methods of one real `kward-host rpc`, each called with the params that the release took."""

import json
import os
import subprocess

import pytest

from support.world import CLI

PLUGIN = """
import kward_host
p = kward_host.Plugin(id="a", version="1", api=1)
p.command("hello")(lambda args: f"Hello, {args}.")
p.action("ping", description="Ping")(lambda: "pong")

@p.tab_type("chat", id="a.chat", rpc=True)
class Chat:
    messages = []
    def __init__(self, host): pass
    def submit(self, input): return "Heard."
"""

# Each method's params, and the keys of its result. `live_ids` fills in the ids and the path.
SESSION, CHAT = {"sessionId": None}, {"chatId": None}
TURN = "id status"
METHODS = {
    "initialize": ({}, "protocolVersion serverName capabilities"),
    "models/list": ({}, "models"),
    "runtime/state": (SESSION, "rpcSessionId sessionFile isStreaming messageCount"),
    "runtime/stats": (SESSION, "rpcSessionId totalMessages contextUsage"),
    "runtime/reload": (SESSION, "ok message"),
    "sessions/create": ({"name": "Other", "workspaceRoot": ".", "resumeLast": False}, "id path workspaceRoot"),
    "sessions/resume": ({"path": None}, "id path resumed"),
    "sessions/transcript": (SESSION, "session messages"),
    "sessions/close": (SESSION, "closed"),
    "commands/list": (SESSION, "commands"),
    "commands/run": (SESSION | {"name": "hello", "arguments": "you"}, "command output result"),
    "pluginActions/list": (SESSION, "actions"),
    "pluginActions/run": (SESSION | {"id": "a/ping", "arguments": {}}, "action output result"),
    "tools/list": (SESSION, "tools"),
    "turns/start": (SESSION | {"input": "/hello you"}, TURN),
    "turns/cancel": ({"turnId": None}, TURN),
    "turns/status": ({"turnId": None}, TURN),
    "turns/events": ({"turnId": None, "afterSequence": 0}, "turn events"),
    "turns/list": (SESSION, "turns"),
    "turns/listActive": (SESSION, "turns"),
    "tool/answerApproval": (SESSION | {"approvalRequestId": "over", "approved": False}, "ok"),
    "ui/answerQuestion": (SESSION | {"questionRequestId": "over", "answers": None}, "ok"),
    "ui/answerRequest": (SESSION | {"requestId": "over", "value": None}, "ok"),
    "hooks/logs": ({"limit": 1}, "path records"),
    "pluginChats/list": ({}, "chats"),
    "pluginChats/open": ({"typeId": "a.chat"}, "id messages"),
    "pluginChats/transcript": (CHAT, "messages"),
    "pluginChats/subscribe": (CHAT, "chat subscribed"),
    "pluginChats/unsubscribe": (CHAT, "chat subscribed"),
    "pluginChats/turns/start": (CHAT | {"input": "Hi"}, TURN),
    "pluginChats/turns/cancel": ({"turnId": None}, TURN),
    "pluginChats/turns/status": ({"turnId": None}, TURN),
    "pluginChats/turns/events": ({"turnId": None, "afterSequence": 0}, "turn events"),
    "pluginChats/turns/list": (CHAT, "turns"),
    "pluginChats/turns/listActive": (CHAT, "turns"),
}


class Server:
    def __init__(self, home):
        (home / "a.py").write_text(PLUGIN)
        env = {name: value for name, value in os.environ.items() if not name.startswith("KWARD_")} | {"HOME": str(home)}
        argv, pipe = [*CLI, "rpc", "--plugins", "a.py"], subprocess.PIPE
        self.process = subprocess.Popen(argv, env=env, cwd=home, stdin=pipe, stdout=pipe)

    def call(self, method, **params):
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()
        message = self.read()
        while "id" not in message:
            message = self.read()
        assert "error" not in message, (method, message["error"])
        return message["result"]

    def read(self):
        length = int(self.process.stdout.readline().removeprefix(b"Content-Length:"))
        self.process.stdout.readline()
        return json.loads(self.process.stdout.read(length))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("home"))
    with server.process:
        yield server


def live_ids(server, method):
    """A session and a chat, and a turn in whichever of them the method is for."""
    session = server.call("sessions/create", name="Mine")
    chat = server.call("pluginChats/open", typeId="a.chat")
    if method.startswith("pluginChats/"):
        turn = server.call("pluginChats/turns/start", chatId=chat["id"], input="Hi")
    else:
        turn = server.call("turns/start", sessionId=session["id"], input="/hello you")
    return {"sessionId": session["id"], "path": session["path"], "chatId": chat["id"], "turnId": turn["id"]}


@pytest.mark.parametrize("method", METHODS)
def test_a_method_answers(server, method):
    params, keys = METHODS[method]
    ids = live_ids(server, method)
    result = server.call(method, **{name: ids.get(name, value) for name, value in params.items()})
    assert set(keys.split()) - set(result) == set()


def test_shutdown(tmp_path):
    server = Server(tmp_path)
    with server.process:
        assert server.call("shutdown") == {"ok": True}

"""`kward-host rpc` as an editor drives it, through python-lsp-jsonrpc."""

import subprocess
import threading
from collections import UserDict

from pylsp_jsonrpc.endpoint import Endpoint
from pylsp_jsonrpc.streams import JsonRpcStreamReader, JsonRpcStreamWriter

from support.world import CLI, PATIENCE


class _Inbox(UserDict):
    """Has a handler for every notification."""

    def __init__(self):
        super().__init__()
        self.heard = []
        self.changed = threading.Condition()

    def __missing__(self, method):
        def keep(params):
            with self.changed:
                self.heard.append((method, params))
                self.changed.notify_all()

        return keep


class Editor:
    def __init__(self):
        self.process = subprocess.Popen([*CLI, "rpc"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._inbox, self._taken = _Inbox(), set()
        self._endpoint = Endpoint(self._inbox, JsonRpcStreamWriter(self.process.stdin).write)
        self._reader = threading.Thread(
            target=JsonRpcStreamReader(self.process.stdout).listen, args=(self._endpoint.consume,)
        )
        self._reader.start()
        self.session = {}

    def __call__(self, method, **params):
        return self._endpoint.request(method, self.session | params).result(PATIENCE)

    def open(self, **params):
        session = self("sessions/create", **params)
        self.session = {"sessionId": session["id"]}
        return session

    def all(self, method):
        return [params for name, params in self._inbox.heard if name == method]

    def next(self, method, **fields):
        """The first such notification that has not been given yet."""

        def find():
            for number, (name, params) in enumerate(self._inbox.heard):
                if name == method and number not in self._taken and fields.items() <= params.items():
                    self._taken.add(number)
                    return params
            return None

        with self._inbox.changed:
            found = self._inbox.changed.wait_for(find, PATIENCE)
        assert found, self._inbox.heard
        return found

    def finished(self, turn, method="turn/event"):
        """The turn's events, as pairs of type and payload."""
        self.next(method, turnId=turn["id"], type="turnFinished")
        return [(each["type"], each["payload"]) for each in self.all(method) if each["turnId"] == turn["id"]]

    def close(self):
        self.process.stdin.close()
        try:
            assert self.process.wait(PATIENCE) == 0
        finally:
            self.process.kill()
            self._reader.join()
            self.process.stdout.close()
            self._endpoint.shutdown()

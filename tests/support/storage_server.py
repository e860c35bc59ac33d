"""A real Redis or Valkey server on loopback. With none on PATH, Valkey is installed from conda-forge."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from functools import cache

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from support.rubies import installed
from support.serving import free_port
from support.world import PATIENCE

PASSWORD = "correct/horse#battery"
IN_A_URL = "correct%2Fhorse%23battery"


@cache
def program():
    found = os.environ.get("STORAGE_SERVER") or shutil.which("valkey-server") or shutil.which("redis-server")
    return found or installed("valkey-for-tests", "valkey-server") / "bin/valkey-server"


class StorageServer:
    """It keeps its values through a restart."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.socket = folder / "socket"
        self.url = f"redis://:{IN_A_URL}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis(unix_socket_path=str(self.socket), password=PASSWORD, retry=Retry(NoBackoff(), 0))
        self.start()

    def start(self, *options):
        argv = [program(), "--bind", "127.0.0.1", "--port", self.port, "--unixsocket", self.socket]
        argv += ["--requirepass", PASSWORD, "--dir", self.folder, "--appendonly", "yes", "--logfile", "log", *options]
        self.process = subprocess.Popen(list(map(str, argv)))
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and self.process.poll() is None:
            with suppress(redis.ConnectionError):
                return self.client.ping()
            time.sleep(0.01)
        raise AssertionError((self.folder / "log").read_text())

    def stop(self):
        self.client.close()
        self.thaw()
        self.process.terminate()
        self.process.wait(PATIENCE)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def value(self, key, plugin="a"):
        return self.client.hget(f"kward-host:plugin/{plugin}:values", key)

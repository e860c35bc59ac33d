"""The real program in a pseudo-terminal, with its screen read through a terminal emulator."""

import os
import time

import pexpect
import pyte

from support.world import CLI, PATIENCE


class Terminal:
    def __init__(self, *words, rows=40, columns=120):
        self.screen = pyte.Screen(columns, rows)
        self.raw = ""
        self._stream = pyte.Stream(self.screen)
        env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm-256color"}
        self.child = pexpect.spawn(
            CLI[0], [*CLI[1:], *map(str, words)], env=env, dimensions=(rows, columns), encoding="utf-8"
        )

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display]

    @property
    def text(self):
        return "\n".join(self.lines).rstrip()

    @property
    def cursor_line(self):
        return self.lines[self.screen.cursor.y]

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while self._read(0) or not condition():
            assert time.monotonic() < deadline and "Traceback" not in self.raw, f"the screen is:\n{self.text}"
            self._read(0.05)

    def see(self, text):
        """Also where the terminal has wrapped it."""
        self.wait(lambda: text in self.text or text in "".join(self.screen.display))

    def ready(self, prompt=">"):
        self.wait(lambda: self.cursor_line == prompt and not self.screen.cursor.hidden)

    def press(self, keys):
        self.child.send(keys)

    def type(self, line):
        self.press(line + "\r")

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        self.child.setwinsize(rows, columns)

    def end(self):
        """The exit status, once it has ended by itself."""
        self.wait(lambda: not self.child.isalive())
        assert "Traceback" not in self.raw, self.raw
        return self.child.exitstatus

    def _read(self, seconds):
        try:
            data = self.child.read_nonblocking(65536, seconds)
        except (pexpect.TIMEOUT, pexpect.EOF):
            return False
        self.raw += data
        self._stream.feed(data)
        return len(data) > 4000  # There is more of the same screen to come.

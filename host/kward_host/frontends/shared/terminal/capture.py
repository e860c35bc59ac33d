"""Take over stdout and stderr, so that whatever plugins and their children print arrives as lines of text."""

from __future__ import annotations

import codecs
import os
import select
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

_READ_BYTES = 65536
_PAUSE_SECONDS = 0.05


@contextmanager
def captured(on_text: Callable[[str], object], terminal_fd: int = 1) -> Iterator[TextIO]:
    """Yields the real terminal, which `terminal_fd` is now. `on_text` is called in a thread, with whole lines."""
    source, sink = os.pipe()
    ending = threading.Event()
    reader = threading.Thread(target=_pass_on, args=(source, on_text, ending), name="kward-host output", daemon=True)
    with open(os.dup(terminal_fd), "w", encoding=sys.stdout.encoding, errors="replace") as terminal:
        originals = {fd: os.dup(fd) for fd in (1, 2)}
        for fd in originals:
            os.dup2(sink, fd)
        os.close(sink)
        reader.start()
        try:
            yield terminal
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            for fd, original in originals.items():
                os.dup2(original, fd)
                os.close(original)
            ending.set()
            reader.join(1)


def _pass_on(source: int, on_text: Callable[[str], object], ending: threading.Event) -> None:
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    rest = ""
    with open(source, "rb", buffering=0) as pipe:
        while True:
            # A line that is left unfinished is shown after a pause.
            if not select.select([pipe], [], [], _PAUSE_SECONDS if rest or ending.is_set() else 0.5)[0]:
                data = b"\n" if rest else b""
                if not data and not ending.is_set():
                    continue
            else:
                data = pipe.read(_READ_BYTES)
            text = rest + decode(data)
            end = len(text) if not data or len(text) > _READ_BYTES else text.rfind("\n") + 1
            lines, rest = text[:end], text[end:]
            if lines:
                on_text(lines.removesuffix("\n") + "\n")
            if not data:
                return

"""`breakpoint()` in a Python plugin. Our stdin and stdout may be anything, so pdb gets the terminal itself."""

from __future__ import annotations

import os
import pdb
import sys
from contextlib import ExitStack
from pathlib import Path
from types import FrameType, TracebackType

import kward_host
from kward_host.base.process.terminal_loan import TerminalUnavailable, lent_terminal
from kward_host.frontends.shared.terminal.output import complain

_OUR_CODE = f"{Path(kward_host.__file__).parent}{os.sep}"


def stop_in(frame: FrameType) -> None:
    """What `sys.breakpointhook` does, for the frame that called `breakpoint()`."""
    if os.environ.get("PYTHONBREAKPOINT") == "0":
        return
    try:
        with lent_terminal():
            pass
    except TerminalUnavailable as reason:
        _explain(frame, reason)
    else:
        _Debugger(frame).set_trace(frame)


class _Debugger(pdb.Pdb):
    """Has the terminal only while it prompts. However it is left, the handler goes on."""

    def __init__(self, frame: FrameType) -> None:
        super().__init__(stdout=sys.stderr, nosigint=True)
        while frame.f_back and not frame.f_back.f_code.co_filename.startswith(_OUR_CODE):
            frame = frame.f_back
        self._handler = frame

    def interaction(self, frame: FrameType | None, traceback: TracebackType | BaseException | None) -> None:
        if not self._is_in_handler(frame):  # A step past its last line.
            self.set_continue()
            return
        with ExitStack() as stack:
            try:
                terminal = stack.enter_context(lent_terminal())
            except TerminalUnavailable as reason:
                _explain(self._handler, reason)
                self.set_continue()
                return
            stack.callback(setattr, self, "stdout", sys.stderr)
            self.stdin = stack.enter_context(open(terminal, closefd=False, errors="replace"))
            self.stdout = stack.enter_context(open(terminal, "w", 1, closefd=False, errors="backslashreplace"))
            super().interaction(frame, traceback)  # type: ignore[arg-type,unused-ignore]

    def do_quit(self, _argument: str) -> bool:
        """q(uit) | exit: Leave the debugger, and let the handler go on."""
        self.clear_all_breaks()
        self.set_continue()
        return True

    do_q = do_exit = do_EOF = do_quit  # type: ignore[assignment]

    def _is_in_handler(self, frame: FrameType | None) -> bool:
        while frame and frame is not self._handler:
            frame = frame.f_back
        return frame is not None


def _explain(frame: FrameType, reason: TerminalUnavailable) -> None:
    complain("notice", f"{frame.f_code.co_filename}:{frame.f_lineno}: breakpoint() did not stop, because {reason}.")

"""How much of a call is worked out. `docs/effects.md` states these limits, and a test keeps the two alike."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from kward_host.base.tasks.hurry import TakesLong, is_late

TEXT_CHARACTERS = 1_000_000  # All the shell text of one call, what it hands to other shells included.
TOKENS = 50_000  # Words, quotes and operators in it. A heredoc's data and a quoted text count once.
CODE_TOKENS = 200_000  # In an interpreter's inline code.
SECONDS = 1  # Of processor time, for working out the effects and for judging them.
NESTING = 40
COMMANDS = 5_000
STEPS = 20_000  # Commands, branches and rounds of loops together.
WORDS = 50_000  # After expansion, in all commands together.
EXPANDED_CHARACTERS = 10_000_000
BRACE_WORDS = 1_000
LOOP_ROUNDS = 1_000
STATES = 8  # The different folders and variables that branches may leave behind.
ENTRIES_PER_SEARCH = 10_000
ENTRIES_PER_CALL = 50_000
PATH_CHARACTERS = 4_096

_GRACE_SECONDS = 0.02  # For each rule that comes after the time is up, so that it can still deny what is plain.
_FIRST_PAUSE_SECONDS = 0.005
_BETWEEN_PAUSES_SECONDS = 0.0002
_TICKS_PER_LOOK = 16


class PastLimit(Exception):
    """The text is too large to work out. The message names the limit."""


def too_deep() -> PastLimit:
    return PastLimit(f"it nests over {NESTING} deep")


def too_many_tokens() -> PastLimit:
    return PastLimit(f"it has over {TOKENS:,} tokens")


class Clock:
    """The processor time of one call, over all the threads that work on it in turn. Waiting does not count."""

    def __init__(self) -> None:
        self.has_cut_short = False  # Whether something that judged the effects had to stop early.
        self._ticks = 0
        self._left = self._deadline = self._pause_at = 0.0
        self._start(SECONDS)

    @property
    def reason(self) -> str:
        return f"following it takes over {SECONDS} s"

    def stop(self) -> None:
        self._left = self._deadline - time.thread_time()

    @contextmanager
    def resumed(self) -> Iterator[None]:
        """After `stop`, in any thread."""
        self._start(max(self._left, _GRACE_SECONDS))
        try:
            yield
        finally:
            self.stop()

    def must_stop(self) -> bool:
        now = time.thread_time()
        if now >= self._pause_at:
            # Python would hand over only every 5 ms, and the event loop needs its turn after each system call.
            time.sleep(0)
            self._pause_at = now + _BETWEEN_PAUSES_SECONDS
        return now >= self._deadline or is_late(now)

    def check(self) -> None:
        """Raises PastLimit, or TakesLong if the work is on the event loop."""
        if self.must_stop():
            raise TakesLong if is_late(time.thread_time()) else PastLimit(self.reason)

    def tick(self) -> None:
        """As `check`, for steps that are too small to look at the time for each."""
        self._ticks += 1
        if self._ticks % _TICKS_PER_LOOK == 0:
            self.check()

    def _start(self, seconds: float) -> None:
        now = time.thread_time()
        self._left, self._deadline, self._pause_at = seconds, now + seconds, now + _FIRST_PAUSE_SECONDS


class Nesting:
    """Counts how deep one call is being followed: `with nesting:` is one level."""

    def __init__(self) -> None:
        self._depth = 0

    def __enter__(self) -> None:
        if self._depth >= 2 * NESTING:  # A level of the text is about two levels here.
            raise too_deep()
        self._depth += 1

    def __exit__(self, *_details: object) -> None:
        self._depth -= 1

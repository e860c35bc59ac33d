"""How much of a call is worked out. `docs/effects.md` states these limits, and a test keeps the two alike."""

import time

TEXT_CHARACTERS = 1_000_000  # All the shell text of one call, what it hands to other shells included.
TOKENS = 50_000  # Words, quotes and operators in it. A heredoc's data and a quoted text count once.
CODE_TOKENS = 200_000  # In an interpreter's inline code.
SECONDS = 1  # Of processor time. The other limits are met first on any usual text.
NESTING = 40
COMMANDS = 5_000
STEPS = 20_000  # Commands, branches and rounds of loops together.
WORDS = 50_000  # After expansion, in all commands together.
EXPANDED_CHARACTERS = 10_000_000
BRACE_WORDS = 1_000
GLOB_MATCHES = 1_000
LOOP_ROUNDS = 200
STATES = 8  # The different folders and variables that branches may leave behind.
ENTRIES_PER_SEARCH = 10_000
ENTRIES_PER_CALL = 50_000
PATH_CHARACTERS = 4_096


class PastLimit(Exception):
    """The text is too large to work out. The message names the limit."""


def too_deep() -> PastLimit:
    return PastLimit(f"it nests over {NESTING} deep")


def too_many_tokens() -> PastLimit:
    return PastLimit(f"it has over {TOKENS:,} tokens")


class Clock:
    """The processor time of one call. It starts at the first check, which an everyday command never reaches."""

    def __init__(self) -> None:
        self._deadline: float | None = None

    def has_run_out(self) -> bool:
        now = time.thread_time()  # Waiting for a busy machine does not count.
        if self._deadline is None:
            self._deadline = now + SECONDS
        return now >= self._deadline

    def check(self) -> None:
        if self.has_run_out():
            raise PastLimit(f"following it takes over {SECONDS} s")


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

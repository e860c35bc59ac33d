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


def check_time(deadline: float) -> None:
    """`deadline` is by `time.thread_time`, which does not count waiting for a busy machine."""
    if time.thread_time() >= deadline:
        raise PastLimit(f"following it takes over {SECONDS} s")

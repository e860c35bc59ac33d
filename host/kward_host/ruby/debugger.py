"""The host's half of `binding.irb` and `binding.break`: the shim borrows the terminal, and returns it."""

from __future__ import annotations

from contextlib import ExitStack

from kward_host.base.terminal_loan import TerminalUnavailable, lent_terminal


class TerminalLender:
    """Lends the terminal to one shim process. `take_back` must be called when that process dies, too."""

    def __init__(self) -> None:
        self._loan = ExitStack()

    def lend(self, process_group: int) -> str | None:
        """Returns why the shim cannot have the terminal, or None once it has it."""
        try:
            self._loan.enter_context(lent_terminal(process_group))
        except TerminalUnavailable as reason:
            return str(reason)
        return None

    def take_back(self) -> None:
        self._loan.close()

"""The rule for a deny at `turn_end`: one more round, a few times at most between two prompts of the user."""

from __future__ import annotations

from dataclasses import dataclass

from kward_host.base.limits import EXTRA_ROUNDS


@dataclass
class ExtraRounds:
    """How often hooks have sent an agent back to work since the user's last prompt."""

    used: int = 0

    def take(self) -> bool:
        """Count one more round. Returns False if none is left."""
        if self.used >= EXTRA_ROUNDS:
            return False
        self.used += 1
        return True


def out_of_rounds(reason: str) -> str:
    """What the user is told when a hook's `reason` for going on is overruled."""
    return f"Stopping after {EXTRA_ROUNDS} extra rounds, although a hook still says: {reason}"

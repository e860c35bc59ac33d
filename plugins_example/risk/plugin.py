"""Scores each shell command from 0 to 100, and decides nothing. Later hooks find the score in `event.metadata`."""

import math
from collections import Counter
from collections.abc import Iterator

from kward_host import Context, Decision, Plugin
from kward_host.events import ShellCommandBefore

plugin = Plugin(id="org.example.score", version="1.0.0", api=1)

NETWORK_PROGRAMS = {"curl", "wget", "scp", "rsync", "nc"}
SECRET_LENGTH = 24
SECRET_BITS = 4.2  # For each character. Paths and words stay below this, and random tokens do not.


# Without a score the deciding hook asks, so a failure here need not deny.
@plugin.hook("shell_command_before", id="risk-score", order=40, failure_policy="warn")
def score(event: ShellCommandBefore, ctx: Context) -> Decision:
    found = dict(signs(event))
    return ctx.allow(metadata={"risk": {"score": min(sum(found.values()), 100), "reasons": list(found)}})


def signs(event: ShellCommandBefore) -> Iterator[tuple[str, int]]:
    effects = event.effects
    if effects.deletes:
        yield "it deletes files", 40
    if effects.unknown:
        yield "part of it cannot be read in advance", 40
    if any(command.program in NETWORK_PROGRAMS for command in effects.commands):
        yield "it uses the network", 30
    if any(looks_secret(word) for word in event["command"].split()):
        yield "it seems to hold a secret", 50


def looks_secret(word: str) -> bool:
    shares = [count / len(word) for count in Counter(word).values()]
    return len(word) >= SECRET_LENGTH and -sum(share * math.log2(share) for share in shares) > SECRET_BITS

"""Tell a hook's decision from a Hash that is its block's last value by accident."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from kward_host.base.names import nearest

# What a decision holds beside its word, here or in other agents. Anything else marks a Hash as the plugin's own data.
_TRIMMINGS = {"message", "payload", "metadata", "context", "reason"}
# Keys by which other agents' hooks decide, and those that one might guess, in lower case and without separators.
_DECIDING_KEYS = {
    *("hookspecificoutput", "permission", "permissiondecisionreason", "behavior", "behaviour", "verdict"),
    *("continue", "stopreason", "updatedinput", "modifiedargs", "cancel", "abort"),
    *("allow", "allowed", "approve", "approved", "ask", "modify", "warn", "retry", "defer"),
}
_REFUSALS = {"deny", "denied", "block", "blocked", "reject", "rejected", "refuse", "refused", "forbid", "forbidden"}
_LONGEST_KEY = 40


def is_attempt_at_decision(keys: Collection[str], words: Iterable[str]) -> bool:
    """`words` are the short texts among its values. An attempt is read as a decision, and fails if it is none."""
    folded = {re.sub("[^a-z]", "", key.lower()) for key in keys if len(key) <= _LONGEST_KEY and key.isidentifier()}
    if _TRIMMINGS.issuperset(keys) or folded & (_DECIDING_KEYS | _REFUSALS):
        return True
    if any(word.lower() in _REFUSALS or word == "ask" for word in words):
        return True
    alike = [key for key in folded if key.startswith("de")]  # Not precision or division.
    return any(key.endswith("decision") for key in folded) or nearest("decision", alike, cutoff=0.75) is not None

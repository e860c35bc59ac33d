"""An outcome as the one decision that Kward reads from an HTTP hook."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from kward_host.base.values import freeze, to_text
from kward_host.foreign.other_names import kward_event_for
from kward_host.pipeline.catalog import Catalog
from kward_host.pipeline.decision import merge
from kward_host.pipeline.outcome import Outcome, deciders

ALLOWED = {"decision": "allow"}
_KWARD = Catalog(from_other_name=kward_event_for)


def kward_reply(name: str, sent: Mapping[str, Any], outcome: Outcome | None) -> dict[str, Any]:
    if outcome is None:
        return ALLOWED
    reply: dict[str, Any] = {"decision": outcome.decision}
    if outcome.decision != "allow":
        reply |= _decision_other_than_allow(freeze(sent), outcome)
    elif name not in _KWARD.known and not outcome.trace:  # In this order: a trace costs a tenth of a request.
        meant = _KWARD.meant(name)
        if meant:
            message = f"No hook ran for {name}, which is no known event. Did you mean {meant}?"
            reply = {"decision": "warn", "message": message}
    return reply | {"context": outcome.context} if outcome.context else reply


def _decision_other_than_allow(sent: Mapping[str, Any], outcome: Outcome) -> dict[str, Any]:
    """There is room for one message, so it holds every ask and every warning. Kward gives it to its model."""
    decision, final = outcome.decision, outcome.payload
    asks = [ask.message for _, ask in deciders(outcome)] if decision == "ask" else []
    texts = [outcome.reason, *asks, *outcome.warnings]
    changes = {key: value for key, value in final.items() if key not in sent or value != sent[key]}
    # A change that is lost on the way may have been a redaction, so the original must not run.
    if changes and decision == "ask":
        decision = "deny"
        texts.append(f"A hook also changed {', '.join(changes)}, and a reply cannot both ask and modify.")
    elif decision == "modify" and merge(sent, changes) != final:
        decision = "deny"
        texts.append("The hooks removed a field, which a reply cannot express.")
    message = "\n".join(dict.fromkeys(filter(None, texts)))
    reply: dict[str, Any] = {"decision": decision, "message": message} if message else {"decision": decision}
    return reply | {"payload": changes} if decision == "modify" else reply


def undecided_reply(name: object, reason: str) -> dict[str, Any]:
    """Where nothing can be stopped, a deny would only skip the caller's later hooks, or start another round."""
    if _KWARD[to_text(name)].stops:
        return {"decision": "deny", "message": f"kward-host could not check this, so it is denied: {reason}"}
    return {"decision": "warn", "message": f"kward-host got no decision from the hooks, so this goes ahead: {reason}"}


def why_it_became_a_deny(outcome: Outcome) -> str:
    """For the audit log, when `kward_reply` denies what the hooks did not."""
    if outcome.decision == "ask":
        return "Hooks both asked and modified, which one reply cannot express, so the call was denied."
    return "The hooks removed a field, which a reply cannot express, so the call was denied."

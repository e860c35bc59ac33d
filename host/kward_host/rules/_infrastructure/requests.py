"""A request that deletes, sent to a provider's API by an HTTP client or by the provider's own command."""

from __future__ import annotations

import re

from kward_host import Command, Effects
from kward_host.rules._infrastructure import stakes
from kward_host.rules._infrastructure.hosts import host_of, is_this_machine

CLIENTS = ("curl", "wget", "http", "https", "xh", "xhs", "curlie")
_OWN_API = {"gh": "api", "glab": "api", "az": "rest", "vercel": "api", "netlify": "api"}
PROGRAMS = (*CLIENTS, *_OWN_API)

_METHOD = re.compile(r"(?:^| )(?:-[a-zA-Z]*X ?|-m |--(?:request|method)[ =])delete(?: |$)", re.IGNORECASE)
_MUTATION = re.compile(r"[{:(]\s*(?:\\n\s*)*\w*?(?:[dD]elete|[dD]estroy|[tT]erminate|[pP]urge|[wW]ipe)\w*\s*\(")
_DELETING_PATH = re.compile(r"/_delete_by_query|[?&]Action=(?:Delete|Terminate)")
# What a review or a build leaves behind.
_SLIGHT = re.compile(r"/(?:comments|notes|reactions|labels|assignees|requested_reviewers|caches|starred|reviews)\b")
_MAKES_PUBLIC = ("private=false", "visibility=public")


def harm(command: Command, effects: Effects) -> str | None:
    if command.program in CLIENTS:
        addresses = [word for word in (*command.operands, *command.values("--url")) if _is_elsewhere(word, command)]
    else:
        addresses = command.operands[1:] or [""] if command.operands[:1] == [_OWN_API[command.program]] else []
        if addresses and any(word in _MAKES_PUBLIC for word in command.args):
            return stakes.PUBLIC
    if all(map(_SLIGHT.search, addresses)):
        return None
    text = " ".join(command.args)
    _, _, mutation = f"{text} {command.stdin}".partition("mutation")
    deletes = _METHOD.search(text) or "DELETE" in command.operands or _DELETING_PATH.search(text)
    return stakes.REQUEST if deletes or _MUTATION.search(mutation) else None


def _is_elsewhere(word: str, command: Command) -> bool:
    """An unknown host is mostly the server that is being developed, and so is a container's bare name."""
    host = host_of(word)
    is_address = "://" in word or (word in command.sure_operands and "=" not in host)
    return is_address and "." in host and not is_this_machine(word)

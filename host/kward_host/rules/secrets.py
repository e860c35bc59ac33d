"""The rule `secrets`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from kward_host import Context, Decision, Effects, Event, GitHook, Plugin
from kward_host.rules._secrets import handling, printers, unmaskable, write_back
from kward_host.rules._secrets.formats import TooLarge
from kward_host.rules._secrets.inventory import Inventory
from kward_host.rules._secrets.places import Places
from kward_host.rules._shared import CHANGES, FILE_EVENTS, ORDER, Objection, checker, decide

SUMMARY = "Masks secret values in results, and denies showing, sending or changing .env files, keys and credentials"
OPTIONS: dict[str, list[str]] = {"paths": [], "allow": []}

_RESULTS = {"tool_call_after": "content", "tool_call_error": "error"}
_PRIVATE_KEY = re.compile(r"\s*-----BEGIN [A-Z ]*PRIVATE KEY")  # A whole file that is one, whatever its name.
_COMMITTED = (
    "this file may hold secrets. Take it out with `git rm --cached`, add it to .gitignore, and commit an example file. "
    "If it holds none, list it under the rule's `allow`."
)
_TOO_LARGE = (
    "the secret file {} is too large to mask its values. Ask the user to shrink it, or to list it under `allow`."
)


def plugin(paths: Sequence[str], allow: Sequence[str]) -> Plugin:
    rule, inventory = Plugin(), Inventory()

    def objections(effects: Effects) -> Iterator[Objection]:
        if effects.accesses:
            yield from handling.objections(effects, Places(effects, paths, allow))
        yield from printers.objections(effects, allow)

    check_effects = checker("secrets", objections, ("read", *CHANGES))

    def by_value(effects: Effects, masks: set[str], errors_pass: bool, results_pass: bool) -> list[Objection]:
        places = Places(effects, paths, allow)
        written = write_back.objections(masks, effects, places, inventory) if masks else ()
        shown = unmaskable.objections(effects, places, inventory, even_if_it_works=results_pass) if errors_pass else ()
        try:
            return list(islice(chain(written, shown), 1))
        except TooLarge as error:
            return [Objection.deny(_TOO_LARGE.format(error))]

    def committed(event: Event) -> list[Objection]:
        """Taking a secret file out of the repository is welcome."""
        places = Places(event.effects, paths, allow)
        is_a_key = event.name == "file_change_before" and _PRIVATE_KEY.match(str(event["content"]))
        secret = (
            each
            for each in event.effects.writes
            if places.is_secret(each) or (is_a_key and not places.is_allowed(each))
        )
        return [Objection.deny(_COMMITTED) for _ in secret]

    async def check(event: Event, ctx: Context) -> Decision | None:
        if event.frontend.get("name") == GitHook.FRONTEND:
            return decide("secrets", await event.promptly(lambda: committed(event)), event, ctx)
        masks, errors_pass = write_back.masks_in(event.payload), event.turn.get("can_rewrite_errors") is False
        results_pass = event.turn.get("can_rewrite_result") is False
        if (masks or errors_pass) and (
            found := await event.promptly(lambda: by_value(event.effects, masks, errors_pass, results_pass))
        ):
            return decide("secrets", found, event, ctx)
        return await check_effects(event, ctx)

    def mask(event: Event, ctx: Context) -> Decision | None:
        """It is not async, so that it waits for the disk in a thread."""
        field = _RESULTS[event.name]
        if not event[field]:
            return None
        text = str(event[field])
        try:
            masked = inventory.masker(Places(Effects(event.surroundings), paths, allow)).mask(text)
        except TooLarge as error:
            masked = f"Rule secrets: the result is withheld, since {_TOO_LARGE.format(error)}"
        return None if masked == text else ctx.modify({field: masked})

    for name in FILE_EVENTS:
        rule.hook(name, id="secrets", description=SUMMARY, order=ORDER, recheck=True)(check)
    for name in _RESULTS:
        rule.hook(name, id="secrets", description=SUMMARY, order=ORDER, recheck=True, failure_policy="deny")(mask)
    return rule

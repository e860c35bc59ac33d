"""A tool's result that a guard could not check is kept from the model."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from kward_host.pipeline.catalog import RESULT_FIELDS
from kward_host.pipeline.dispatch import Stage, is_off
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.table import Chain


def withheld(cause: str) -> str:
    """What the model gets instead. `cause` must quote nothing, since an error's text may hold the result."""
    return f"The tool ran, but its result is withheld, because {cause}. Tell the user, and do not work around it."


NOT_CHECKED = withheld("kward-host could not check it")
TOO_LARGE = withheld("it is too large to check")


def guards_in_force(hooks: Iterable[Hook], chain: Chain, off: Collection[str]) -> list[Hook]:
    return [hook for hook in hooks if hook.is_guard and hook not in chain.observed and not is_off(hook, off)]


def withhold_if_unchecked(stage: Stage, off: Collection[str]) -> None:
    """Call it once the stage has run. A guard has not checked if it failed, or if an earlier deny passed it over."""
    field = RESULT_FIELDS.get(stage.event.name)
    if field is None:
        return
    ran = [hook for hook, *_ in stage.steps]
    failed = [hook for hook, _, _, decided in stage.steps if decided and decided.failure]
    unchecked = guards_in_force([*failed, *(hook for hook in stage.matched if hook not in ran)], stage.chain, off)
    if unchecked:
        stage.rewrite({field: withheld(f"the hook {unchecked[0].id} could not check it")})

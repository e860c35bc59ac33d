"""The route of the page itself, and those under `/page/`."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Mapping
from typing import Any

from starlette.responses import Response

from kward_host.base.clock import timestamp
from kward_host.base.errors import HostError, place
from kward_host.base.values import freeze
from kward_host.dialects.lxz.files import list_hooks
from kward_host.frontends.serve.bodies import HttpError, Request, field, json_response, parse_body
from kward_host.frontends.serve.deciding import DecisionRoutes
from kward_host.frontends.serve.page.document import document
from kward_host.frontends.serve.served import ServedHost
from kward_host.pipeline.audit.switches import audit_switch
from kward_host.pipeline.catalog import Catalog
from kward_host.pipeline.dispatch import is_off
from kward_host.pipeline.explain import not_run, payload_as_emitted
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.outcome import deciders
from kward_host.pipeline.samples import with_sample


class Page:
    """What the page asks of the server. It lives as long as the app.

    The page polls, and holds no stream open: a browser has only six connections for all its tabs.
    """

    def __init__(self, served: ServedHost, deciding: DecisionRoutes, allow_changes: bool) -> None:
        self._served = served
        self._deciding = deciding
        self._allow_changes = allow_changes
        self._started = timestamp()

    async def show(self, _request: Request) -> Response:
        return document(200, {})

    async def state(self, _request: Request) -> Response:
        served = self._served
        state: dict[str, Any] = {
            "workspace": str(served.workspace),
            "allow_changes": self._allow_changes,
            "started": self._started,
        }
        try:
            state["lxz"] = list_hooks(served.home, served.workspace) if served.home else []
            generation = await served.ready()
            hooks = served.hooks()
            of_workspace = generation.read_workspace(served.workspace)[1]
            faults = dict.fromkeys([*served.host.standing_faults, *of_workspace, *generation.disabled.reminders()])
        except HostError as error:
            samples = self._samples(Catalog(), ())
            return json_response(state | {"works": False, "faults": [str(error)], "hooks": [], "samples": samples})
        off = generation.disabled.current()
        state["samples"] = self._samples(generation.registry.catalog, hooks)
        state["hooks"] = [self._describe(hook, off) for hook in hooks]
        return json_response(state | {"works": not served.denies_for_missing_hooks(), "faults": list(map(str, faults))})

    async def try_event(self, request: Request) -> Response:
        outcome = await self._deciding.emit(parse_body(await request.body()), request, all_stages=True)
        if outcome is None:
            return json_response(None)
        generation = self._served.host.generation
        off, described = generation.disabled.current(), outcome.to_dict()
        observed = {hook.id for hook in self._served.table().observed}
        for run in described["trace"]:
            run["observed"] = run["id"] in observed
        sent = payload_as_emitted(outcome)
        described["changes"] = {key: value for key, value in outcome.payload.items() if freeze(value) != sent.get(key)}
        described["disabled"] = [hook.id for hook, _ in not_run(outcome) if is_off(hook, off)]
        described["by_policy"] = outcome.decision in ("deny", "ask") and not deciders(outcome)
        return json_response(described)

    async def switch(self, request: Request) -> Response:
        """As `hooks disable` and `hooks enable` do."""
        body = parse_body(await request.body())
        target, enabled = field(body, "id", str), field(body, "enabled", bool)
        disabled, home = (await self._served.ready()).disabled, self._served.required_home()
        name = next((hook.switch for hook in self._served.hooks() if hook.id == target), None)
        if name is None:
            raise HttpError(400, f"No hook has the id {target}.", "id")
        await asyncio.to_thread(lambda: disabled.enable(name) if enabled else disabled.disable(name, None))
        audit_switch(home, self._served.report, "enable" if enabled else "disable", target)
        return json_response({"success": True})

    def _describe(self, hook: Hook, off: Mapping[str, object]) -> dict[str, Any]:
        names = ("id", "event", "order", "description", "language", "failure_policy", "match")
        return {name: getattr(hook, name) for name in names} | {
            "place": place(hook.path, hook.line),
            "enabled": not is_off(hook, off),
            "file_is_off": hook.path in off,
            "observed": hook in self._served.table().observed,
        }

    def _samples(self, catalog: Catalog, hooks: Iterable[Hook]) -> dict[str, dict[str, Any]]:
        events = dict.fromkeys([*catalog.known, *(hook.event for hook in hooks)])
        return {name: with_sample(catalog[name], {}, str(self._served.workspace)) for name in events}

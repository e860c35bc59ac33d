"""The web page, and the routes that are for it alone."""

from __future__ import annotations

import asyncio
import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from starlette.responses import HTMLResponse, Response

from kward_host.base.errors import HostError, place
from kward_host.dialects.lxz.files import list_hooks
from kward_host.frontends.serve.bodies import Refusal, Request, field, json_response, parse_body
from kward_host.frontends.serve.deciding import DecisionRoutes
from kward_host.frontends.serve.metrics import Tally
from kward_host.frontends.serve.served import ServedHost
from kward_host.generations.generation import Generation
from kward_host.pipeline.audit.switches import audit_switch
from kward_host.pipeline.dispatch import is_off
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.samples import with_sample


@cache
def _assembled() -> tuple[str, dict[str, str]]:
    """One document, so that no other route is open without a token. Only its own style and script may run."""
    html = files(__name__).joinpath("index.html").read_text("utf-8")
    rules = "default-src 'none'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
    for tag, name in (("style", "page.css"), ("script", "page.js")):
        text = files(__name__).joinpath(name).read_text("utf-8")
        html = html.replace(f"<{tag}></{tag}>", f"<{tag}>{text}</{tag}>")
        rules += f"; {tag}-src 'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
    rules += "; frame-ancestors 'none'; require-trusted-types-for 'script'"
    return html, {"content-security-policy": rules, "x-content-type-options": "nosniff", "cache-control": "no-store"}


def document(status: int, headers: Mapping[str, str]) -> Response:
    html, own = _assembled()
    return HTMLResponse(html, status, {**own, **headers})


class Page:
    """The route of the page itself, and those under `/page/`."""

    def __init__(self, served: ServedHost, deciding: DecisionRoutes, allow_changes: bool) -> None:
        self._served = served
        self._deciding = deciding
        self._allow_changes = allow_changes

    async def show(self, _request: Request) -> Response:
        return document(200, {})

    async def state(self, _request: Request) -> Response:
        served = self._served
        state: dict[str, Any] = {"workspace": str(served.workspace), "allow_changes": self._allow_changes}
        try:
            state["lxz"] = list_hooks(served.home, served.workspace) if served.home else []
            generation = await served.ready()
            hooks = served.hooks()
            faults = [*served.host.internals.standing_faults, *generation.read_workspace(served.workspace)[1]]
        except HostError as error:
            return json_response(state | {"works": False, "faults": [str(error)], "hooks": [], "samples": {}})
        catalog, off = generation.registry.catalog, generation.disabled.current()
        events = dict.fromkeys([*catalog.known, *(hook.event for hook in hooks)])
        state["samples"] = {name: with_sample(catalog[name], {}, state["workspace"]) for name in events}
        state["hooks"] = [self._describe(hook, generation, off) for hook in hooks]
        return json_response(state | {"works": True, "faults": list(map(str, faults))})

    async def try_event(self, request: Request) -> Response:
        outcome = await self._deciding.emit(parse_body(await request.body()), request)
        return json_response(outcome.to_dict() if outcome is not None else None)

    async def switch(self, request: Request) -> Response:
        """As `hooks disable` and `hooks enable` do."""
        body = parse_body(await request.body())
        target, enabled = field(body, "id", str), field(body, "enabled", bool)
        disabled, home = (await self._served.ready()).disabled, self._served.required_home()
        if all(hook.id != target for hook in self._served.hooks()):
            raise Refusal(400, f"No hook has the id {target}.", "id")
        await asyncio.to_thread(lambda: disabled.enable(target) if enabled else disabled.disable(target, None))
        audit_switch(home, self._served.report, "enable" if enabled else "disable", target)
        return json_response({"success": True})

    def _describe(self, hook: Hook, generation: Generation, off: Mapping[str, object]) -> dict[str, Any]:
        tally = self._served.metrics.tallies.get((hook.event, hook.id)) or Tally()
        names = ("id", "event", "order", "description", "language", "failure_policy", "match")
        return {name: getattr(hook, name) for name in names} | {
            "place": place(hook.path, hook.line),
            "enabled": not is_off(hook, off),
            "file_is_off": hook.path in off,
            "observed": hook.id in generation.settings.observe,
            "tally": {"runs": tally.runs, "failures": tally.failures, "milliseconds": tally.milliseconds},
        }

"""The page's HTML, with its style and script inside."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from starlette.responses import HTMLResponse, Response

_SCRIPTS = ("elements.js", "filters.js", "figures.js", "rows.js", "history.js", "hooks.js", "try.js", "page.js")
_PARTS = {"style": ("page.css",), "script": _SCRIPTS}


@cache
def _assembled() -> tuple[str, dict[str, str]]:
    """One document, so that no other route is open without a token. Only its own style and script may run."""
    folder = files("kward_host.frontends.serve.page")
    html = folder.joinpath("index.html").read_text("utf-8")
    rules = "default-src 'none'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
    for tag, names in _PARTS.items():
        text = "".join(folder.joinpath(name).read_text("utf-8") for name in names)
        html = html.replace(f"<{tag}></{tag}>", f"<{tag}>{text}</{tag}>")
        rules += f"; {tag}-src 'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
    rules += "; frame-ancestors 'none'; require-trusted-types-for 'script'"
    return html, {"content-security-policy": rules, "x-content-type-options": "nosniff", "cache-control": "no-store"}


def document(status: int, headers: Mapping[str, str]) -> Response:
    html, own = _assembled()
    return HTMLResponse(html, status, {**own, **headers})

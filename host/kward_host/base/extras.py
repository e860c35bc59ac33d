"""Optional dependencies, which are imported only when they are used."""

from __future__ import annotations

import shlex
from importlib.util import find_spec

from kward_host.base.errors import HostError

_MODULES = {"agent": ("pydantic_ai",), "mcp": ("mcp",), "serve": ("starlette", "uvicorn", "prometheus_client")}


def lacking(extra: str) -> str | None:
    """How to install the extra, if it is missing."""
    if all(map(find_spec, _MODULES[extra])):
        return None
    from importlib.metadata import requires

    lines = (line.partition(";") for line in requires("kward-host") or ())
    packages = [package.strip() for package, _, marker in lines if extra in shlex.split(marker)]
    return f"This needs the extra [{extra}] of kward-host. Run: pip install {shlex.join(packages)}"


def require(extra: str) -> None:
    advice = lacking(extra)
    if advice:
        raise HostError(advice)

"""Optional dependencies, which are imported only when they are used, and how to install one beside kward-host."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Sequence
from importlib.util import find_spec

from kward_host.base.errors import HostError

_MODULES = {
    "agent": ("pydantic_ai",),
    "mcp": ("mcp",),
    "redis": ("redis",),
    "ruby": ("rattler",),
    "serve": ("starlette", "uvicorn", "prometheus_client"),
}


def install_command(packages: Sequence[str]) -> str:
    """A command that adds these to the Python that runs us. A bare `pip` may belong to any other."""
    if os.path.exists(os.path.join(sys.prefix, "pipx_metadata.json")):
        return shlex.join(["pipx", "inject", os.path.basename(sys.prefix), *packages])
    if find_spec("pip"):
        return shlex.join([sys.executable, "-m", "pip", "install", *packages])
    return shlex.join(["uv", "pip", "install", "--python", sys.executable, *packages])  # uv puts no pip in.


def lacking(extra: str) -> str | None:
    """How to install the extra, if it is missing."""
    if all(map(find_spec, _MODULES[extra])):
        return None
    from importlib.metadata import requires

    lines = (line.partition(";") for line in requires("kward-host") or ())
    is_intel_mac = (sys.platform, os.uname().machine) == ("darwin", "x86_64")
    needed = ((package.strip(), shlex.split(marker)) for package, _, marker in lines)
    packages = [package for package, marker in needed if extra in marker and (is_intel_mac or "darwin" not in marker)]
    return f"This needs the extra [{extra}] of kward-host. Run: {install_command(packages)}"


def require(extra: str) -> None:
    advice = lacking(extra)
    if advice:
        raise HostError(advice)

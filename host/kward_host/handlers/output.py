"""What every kind of handler is sent and returns, in any dialect."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from kward_host.base.child import describe_exit
from kward_host.base.errors import Failure

_REFUSAL = re.compile(
    r"""["'](\w*decision|behavior|action)["']\s*:\s*["'](deny|block|abort|ask|defer)["']"""
    r"""|["'](continue|ok)["']\s*:\s*["']?false""",
    re.IGNORECASE,
)


class HookOutput(NamedTuple):
    """The output of one run of a handler. Only a command has an exit status and a stderr."""

    text: str
    status: int = 0
    stderr: str = ""

    @classmethod
    def of(cls, data: bytes, status: int = 0, stderr: str = "") -> HookOutput:
        return cls(data.decode("utf-8-sig", "replace").strip(), status, stderr)

    def check_status(self) -> None:
        """Raises Failure unless the program succeeded."""
        if self.status and self.stderr:
            raise Failure("Command hook failed", self.stderr, describe_exit(self.status))
        if self.status:
            raise Failure(f"Command hook failed: {describe_exit(self.status)}")


def compact_json(value: object) -> str:
    """Without spaces, as Kward and Claude Code send it: hooks search it for texts such as `"tool_name":"Bash"`."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def looks_like_a_refusal(text: str) -> bool:
    """Whether the text holds something that would stop an action in any format that we know."""
    return _REFUSAL.search(text) is not None

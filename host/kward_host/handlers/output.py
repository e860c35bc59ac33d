"""What every kind of handler is sent and returns, in any dialect."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from kward_host.base.errors import Denial, Failure
from kward_host.base.process.child import describe_exit

_REFUSAL = re.compile(
    r"""["'](\w*decision|behavior|action)["']\s*:\s*["'](deny|block|abort|ask|defer)["']"""
    r"""|["'](continue|ok)["']\s*:\s*["']?false""",
    re.IGNORECASE,
)

_DECIDES_TO_REFUSE = re.compile(
    # The quotes may be missing, as when a shell has eaten them, and a Hash may be printed as Ruby shows it.
    r"""[{,]\s*["':]?(?:permission|decision|permissionDecision)["']?\s*(?::|=>)\s*"""
    r"""["':]?(?:deny|block|ask)["']?\s*(?:[,}]|\Z)"""
    r"""|[{,]\s*"continue"\s*:\s*false|\A"(?:deny|ask)"\Z""",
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

    @property
    def refuses(self) -> bool:
        """Whether a deny or an ask was printed, whatever else is wrong with the output or the run."""
        return _DECIDES_TO_REFUSE.search(self.text) is not None

    def standing(self, failure: Failure) -> Failure:
        """The failure of this run, which must not lift a refusal that it printed."""
        return Denial(*failure.args) if self.refuses else failure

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

"""Show what `doctor` or `check` found."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from kward_host.base.errors import Diagnostic
from kward_host.frontends.shared.terminal.output import coloured, complain, write, write_json
from kward_host.frontends.shared.terminal.text import safe

_FIELDS = ("message", "path", "line", "level")
_SERIOUS = ("error", "warning")


def show_findings(found: Iterable[Diagnostic], facts: dict[str, Any], summary: str, as_json: bool) -> int:
    """`facts` are for programs and `summary` for people. Returns the exit status."""
    findings = [finding for finding in dict.fromkeys(found) if finding.level != "log"]
    problems = sum(finding.level in _SERIOUS for finding in findings)
    if as_json:
        write_json(
            {
                "ok": not problems,
                **facts,
                "findings": [{name: getattr(finding, name) for name in _FIELDS} for finding in findings],
            }
        )
    else:
        for finding in sorted(findings, key=lambda finding: finding.level not in _SERIOUS):
            complain(finding.level, str(finding), to_stderr=False)
        write(f"{coloured('failed' if problems else 'ok')}: {safe(summary)}{summary and ' '}Problems: {problems}.")
    return int(problems > 0)

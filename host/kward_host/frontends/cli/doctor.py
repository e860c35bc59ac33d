"""`kward-host hooks doctor`."""

from __future__ import annotations

from dataclasses import asdict

import click

from kward_host.base.errors import Diagnostic, HostError
from kward_host.frontends.checkup import checkup
from kward_host.frontends.cli.opening import host_options, inspect, json_option
from kward_host.frontends.cli.output import coloured, safe, write, write_json
from kward_host.host import Inspection
from kward_host.session import Session

_SERIOUS = ("error", "warning")


@click.command()
@json_option
@host_options
def doctor(as_json: bool) -> int:
    """Find what would keep a hook from running as you meant.

    It loads plugin files, and runs no hook and no on_start. Exit status: 1 if there is an error or a warning.
    """
    findings: list[Diagnostic] = []

    def look(host: Inspection, session: Session) -> dict[str, object]:
        generation = host.generation
        generation.announce()
        hooks, more = checkup(generation, session.workspace)
        findings.extend(more)
        ruby = generation.shim and generation.shim.process.about
        return {"hooks": len(hooks), "guards": sum(hook.is_guard for hook in hooks), "ruby": ruby}

    try:
        summary = inspect(look, findings.append)
    except HostError as error:
        summary = {}
        findings.append(Diagnostic(f"{error}\nNo hook can run until this is mended.", level="error"))
    findings = [finding for finding in dict.fromkeys(findings) if finding.level != "log"]
    problems = sum(finding.level in _SERIOUS for finding in findings)
    if as_json:
        write_json({"ok": not problems, **summary, "findings": [asdict(finding) for finding in findings]})
        return int(problems > 0)
    for finding in sorted(findings, key=lambda finding: finding.level not in _SERIOUS):
        write(f"{coloured(finding.level)}: " + safe(str(finding)).replace("\n", "\n  "))
    if isinstance(ruby := summary.get("ruby"), dict):
        codec = "the msgpack gem" if ruby["codec"] == "gem" else "the shim's own msgpack codec"
        write(safe(f"Ruby {ruby['version']} at {ruby['path']}, with {codec}."))
    counts = f"Hooks: {summary['hooks']}. Guards among them: {summary['guards']}. " if summary else ""
    write(f"{coloured('failed' if problems else 'ok')}: {counts}Problems: {problems}.")
    return int(problems > 0)

"""`kward-host scan`."""

from __future__ import annotations

import time
from dataclasses import asdict
from pathlib import Path

import click

from kward_host.base.errors import UsageError
from kward_host.frontends.cli.support.opening import with_host
from kward_host.frontends.cli.support.options import chosen_workspace, host_options, json_option
from kward_host.frontends.git import repository
from kward_host.frontends.git.judging import Finding, judge
from kward_host.frontends.git.repository import Commit
from kward_host.frontends.shared.terminal.output import coloured, show_diagnostic, write, write_json
from kward_host.frontends.shared.terminal.running import NOT_ALLOWED
from kward_host.frontends.shared.terminal.text import one_line, safe
from kward_host.host import Host
from kward_host.plugins.files.unloaded_files import workspace_plugins
from kward_host.session import Session

_PROGRESS_SECONDS = 2


@click.command()
@click.argument("revisions", required=False, metavar="[RANGE]")
@click.option(
    "--message-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Also check the message in this file, as Git gives it to a commit-msg hook.",
)
@click.option("--quiet", is_flag=True, help="Print no summary if all is allowed.")
@json_option
@host_options
def scan(revisions: str | None, message_file: Path | None, quiet: bool, as_json: bool) -> int:
    """Send what is staged through the hooks, or each commit of a RANGE such as origin/main..HEAD.

    Exit status: 0 allowed, 2 not allowed, 1 an error.
    """
    if revisions is not None and message_file:
        raise UsageError("The commits of a range have their own messages. Leave out --message-file.")
    top = repository.top_of(chosen_workspace())
    if revisions is None:
        message = repository.message_in(top, message_file) if message_file else None
        commits = [Commit(None, repository.staged(top), message)]
    else:
        commits = repository.commits_in(top, revisions)
    files = sum(len(commit.changes) for commit in commits)
    messages = sum(commit.message is not None for commit in commits)

    async def work(host: Host, _session: Session) -> list[Finding]:
        session = host.session(top)
        for notice in workspace_plugins(top, [file.path for file in host.generation.registry.files]):
            show_diagnostic(notice)
        findings, done, shown_at = [], 0, time.monotonic()
        async for found in judge(session, commits):
            findings += found
            done += 1
            if time.monotonic() - shown_at > _PROGRESS_SECONDS:
                write(f"Checked {done} of {files + messages}.", to_stderr=True)
                shown_at = time.monotonic()
        return findings

    findings = with_host(work, stdout_is_taken=True)
    allowed = all(finding.allowed for finding in findings)
    if as_json:
        write_json({"allowed": allowed, "files": files, "messages": messages, "findings": list(map(asdict, findings))})
    else:
        for finding in findings:
            _show(finding)
        if not (quiet and allowed):
            write(f"{coloured('allowed' if allowed else 'not allowed')}. Files: {files}. Messages: {messages}.")
    return 0 if allowed else NOT_ALLOWED


def _show(finding: Finding) -> None:
    place = (f"{finding.commit[:12]} " if finding.commit else "") + (finding.path or "(message)")
    write(f"{one_line(place)}: {finding.decision} by {one_line(finding.hook)}: {safe(finding.reason)}")

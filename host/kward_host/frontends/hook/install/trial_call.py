"""Send a harmless call through each installed entry, as its agent would."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kward_host.base.errors import Diagnostic, HostError, describe_os_error
from kward_host.foreign.known import WITH_ENTRIES
from kward_host.foreign.listed import PROJECT_VARIABLES
from kward_host.foreign.protocol import ForeignAgent
from kward_host.foreign.settings import our_entries
from kward_host.frontends.hook.install.entries import Entry, agents_seconds, command_of, entry_for
from kward_host.frontends.hook.install.settings_files import read_settings
from kward_host.frontends.hook.warm_host.running_hosts import running_hosts, stop_hosts

_COMMAND = "true"
_EXCERPT = 1000


def trial_problems(workspace: Path) -> Iterator[Diagnostic]:
    """For each entry that stands before an agent's tools."""
    for agent in WITH_ENTRIES:
        for path in dict.fromkeys(agent.settings_files(workspace)):
            with suppress(HostError):  # `installation_problems` reports it.
                for event, _, entry in our_entries(read_settings(path, agent.layout), agent.layout):
                    if agent.role_of(event) == "before_tool":
                        yield from _try(agent, path, event, entry, workspace)


def _try(agent: ForeignAgent, path: Path, event: str, entry: Entry, workspace: Path) -> Iterator[Diagnostic]:
    """A project's settings may be a stranger's, so there only a command that we would write ourselves is run."""
    written = (entry_for(agent, event, shared=shared, seconds=None, old=entry) for shared in (True, False))
    if path != agent.user_settings() and all(command_of(agent, entry) != command_of(agent, ours) for ours in written):
        advice = f"Run: kward-host install {agent.name} --project"
        yield Diagnostic(f"the {event} entry was not tried, since it is not as we write it. {advice}", str(path))
    elif why := _why_a_harmless_call_fails(agent, entry, workspace):
        yield Diagnostic(f"the {event} entry stops even the harmless command `true`: {why}", str(path), level="error")


def _why_a_harmless_call_fails(agent: ForeignAgent, entry: Entry, workspace: Path) -> str | None:
    """The call is only judged. A warm host that it starts is stopped again."""
    variable, before = PROJECT_VARIABLES[agent.name], running_hosts()
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", command_of(agent, entry)],
            input=json.dumps(agent.command_event(_COMMAND, str(workspace))).encode(),
            capture_output=True,
            cwd=workspace,
            env=os.environ | ({variable: str(workspace)} if variable else {}),
            timeout=agents_seconds(agent, entry),
        )
    except subprocess.TimeoutExpired as error:
        return f"it gave no answer in {error.timeout:g}s"
    except OSError as error:
        return describe_os_error(error)
    finally:
        stop_hosts([host for host in running_hosts() if host not in before and host.workspace == str(workspace)])
    try:
        reason = agent.denial_in(json.loads(done.stdout))
    except (ValueError, AttributeError):
        return (done.stderr or done.stdout).decode(errors="replace").strip()[-_EXCERPT:] or "it printed no answer"
    if reason is None:
        return None
    is_the_users_choice = "kward-host approve" in reason or reason.endswith(" mode: run_shell_command")
    return None if is_the_users_choice else reason[:_EXCERPT]

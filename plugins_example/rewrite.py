"""Makes shell commands safer, or more likely to finish, without getting in their way."""

import re

from kward_host import Context, Decision, Event, Plugin

plugin = Plugin()

FORCE = re.compile(r"(\bpush\b[^;&|\n]*?\s)(?:--force|-f)(?=\s|$)")
TEST_SECONDS = 300


@plugin.hook("shell_command_before", id="force-with-lease", order=20, match={"runs": "git push -f|--force"})
def force_with_lease(event: Event, ctx: Context) -> Decision | None:
    command, changes = FORCE.subn(r"\1--force-with-lease", event["command"])
    return ctx.modify(command=command, message="A lease protects others' commits.") if changes else None


@plugin.hook("shell_command_before", id="time-for-tests", order=20, match={"runs": "pytest|rspec|rake"})
def time_for_tests(event: Event, ctx: Context) -> Decision | None:
    return ctx.modify(timeout_seconds=TEST_SECONDS) if (event["timeout_seconds"] or 0) < TEST_SECONDS else None

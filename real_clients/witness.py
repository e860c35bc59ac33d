"""A plugin that notes each event, and acts on words in the prompts and calls that the checks send."""

import json
from pathlib import Path

from kward_host import Context, Decision, Event, Plugin

plugin = Plugin()

_EVENTS = """
    session_create turn_start tool_call_before tool_call_after tool_call_error turn_end
    worker_job_start_after worker_job_ready_for_review
"""


def note(event: Event, _ctx: Context) -> None:
    with (Path.home() / "events.jsonl").open("a") as log:
        print(json.dumps({"name": event.name, "frontend": event.frontend["name"]}), file=log)


def add_context(event: Event, ctx: Context) -> Decision:
    return ctx.allow(context=f"context-of-{event.name}")


for name in _EVENTS.split():
    plugin.hook(name, id=f"note-{name}", order=1)(note)
for name in ("session_create", "turn_start", "tool_call_before", "tool_call_after"):
    plugin.hook(name, id=f"context-{name}", order=2)(add_context)


@plugin.hook("turn_start")
def judge_prompt(event: Event, ctx: Context) -> Decision | None:
    if "unwelcome" in event["input"]:
        return ctx.deny("The witness refuses this prompt.")
    return ctx.modify(input=event["input"].replace("draft", "draft+")) if "draft" in event["input"] else None


@plugin.hook("turn_end")
def send_back(_event: Event, ctx: Context) -> Decision | None:
    """As often as the file says."""
    count = Path.home() / "denials"
    left = int(count.read_text()) if count.exists() else 0
    if not left:
        return None
    count.write_text(str(left - 1))
    return ctx.deny("The witness wants more.")


@plugin.hook("shell_command_before")
def rewrite(event: Event, ctx: Context) -> Decision | None:
    """Each rewrite in this file adds a plus sign, so that a second one would show."""
    return ctx.modify(command=event["command"].replace("draft", "draft+")) if "draft" in event["command"] else None


@plugin.hook("tool_call_after")
def mask(event: Event, ctx: Context) -> Decision | None:
    text = event["content"]
    return ctx.modify(content=text.replace("private-word", "[hidden]").replace("-shown", "-shown+"))


@plugin.hook("tool_call_error")
def mask_error(event: Event, ctx: Context) -> Decision | None:
    return ctx.modify(error=event["error"].replace("private-word", "[hidden]"))

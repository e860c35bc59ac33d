"""Takes an agent through the steps in .kward/workflow.json. Nothing ships until the user has approved them all."""

import json
import os
import re
from hashlib import sha256

from kward_host import Plugin

plugin = Plugin(id="org.example.workflow", version="1.0.0", api=1)

FILE = ".kward/workflow.json"
# The workflow, its state, this plugin, and the settings that make an agent call it.
OWN = ["{~/,}.{kward/**,claude/settings*.json,gemini/settings.json,codex/hooks.json,codex/config.toml}"]
SHIPS = ["git push|merge", "git subtree push|merge", "gh|glab pr|mr create|new|merge", "az repos pr create|update"]
ADVICE = {
    "active": "Work on it. End your message with the line DONE when it is finished, or BLOCKED: <why> if you cannot.",
    "waiting": "The user must type approve or reject.",
    "blocked": "The user must type retry.",
}


class Run:
    """Raises if anything is broken. The host then denies a tool call, and at any other event warns and goes on."""

    def __init__(self, root):
        try:
            flow = {"task": "", "protected": [], **json.loads((root / FILE).read_bytes())}
            lists = flow.get("steps"), flow["protected"]
            # An unknown key may be a misspelt "protected", which would protect nothing.
            if len(flow) != 3 or not lists[0] or not all(type(x) is list and {*map(type, x)} <= {str} for x in lists):
                raise ValueError('it takes "steps" and, if you like, "protected" (lists of text) and "task"')
        except (OSError, ValueError, TypeError) as error:
            raise ValueError(f"{FILE} is broken: {error}") from None
        self.steps = flow["steps"]
        self.protected = ["./" + re.sub(r"\*+", "**", glob) for glob in flow["protected"]]  # Here `*` crosses folders.
        self.key = sha256(bytes(root)).hexdigest()  # A storage key cannot be a path.
        self.plan = [flow["task"], *self.steps]
        state = plugin.host.storage.get(self.key)
        if state is None or state["plan"] != self.plan:  # Approvals hold only for the plan that they were given to.
            state = {"step": 0, "status": "active"}
        self.step, self.status = state["step"], state["status"]
        if self.step not in range(len(self.steps)) or self.status not in (*ADVICE, "approved"):
            raise ValueError(f"the workflow's saved state is broken: {state}")

    def move(self, status, by=0):
        self.step, self.status = self.step + by, status
        plugin.host.storage.put(self.key, {"plan": self.plan, "step": self.step, "status": status})

    def __str__(self):
        if self.status == "approved":
            return "Workflow: every step is approved. You may push, open a pull request and merge."
        step = f"step {self.step + 1} of {len(self.steps)} ({self.steps[self.step]})"
        return f"Workflow: {step} is {self.status}. {ADVICE[self.status]}"


def is_on(ctx):
    return os.path.lexists(ctx.workspace_root / FILE)  # A dangling link is a broken workflow, not a missing one.


@plugin.prompt_context  # Unlike session_create, this is also asked for after a resume or a compaction.
def report(ctx):
    return str(Run(ctx.workspace_root)) if is_on(ctx) else None


@plugin.hook("turn_start", id="workflow-prompt")
def prompt(event, ctx):
    # The whole prompt must be the word, or "approve of this?" would approve.
    said = re.fullmatch(r"(approve|retry)[.!]?|(reject)(?:[.!]|:.*)?", event["input"].strip().lower(), re.DOTALL)
    if not (said and is_on(ctx)):
        return None
    run, word = Run(ctx.workspace_root), said[1] or said[2]
    if (word, run.status) == ("approve", "waiting"):
        run.move("approved") if run.step + 1 == len(run.steps) else run.move("active", by=1)
    elif (word, run.status) in (("reject", "waiting"), ("reject", "approved"), ("retry", "blocked")):
        run.move("active")
    else:
        return ctx.warn(f"There is nothing to {word}.", context=f"There is nothing to {word}. {run}")
    return ctx.allow(context=f"The user said {word}. {run}")


@plugin.hook("file_change_before", id="workflow-files", recheck=True)
def files(event, ctx):
    if is_on(ctx) and (run := Run(ctx.workspace_root)).status == "waiting":  # The user must approve what they saw.
        return ctx.deny(f"No edits now. {run}")
    return changes(event, ctx)


@plugin.hook("shell_command_before", id="workflow-shell", recheck=True)
def changes(event, ctx):
    effects = event.effects
    for access in effects.accesses if is_on(ctx) else ():
        if access.kind != "read" and effects.meets(access, OWN):
            return ctx.deny(f"Workflow: {access.path} is part of the gate. Only the user changes it.")
        if access.kind != "read" and effects.meets(access, Run(ctx.workspace_root).protected):
            return ctx.deny(f"Workflow: {access.path} is protected. Ask the user to change it.")
    if effects.unparsed and is_on(ctx) and effects.mentions([*OWN, *Run(ctx.workspace_root).protected]):
        return ctx.ask(f"Workflow: this may change a protected file, but {effects.why_unsure}.")
    return None


@plugin.hook("shell_command_before", id="workflow-shell", recheck=True, match={"runs": "kward-host|kward_host"})
def host(event, ctx):
    # Through kward-host, an agent could send "approve" as a prompt, or disable these hooks.
    return ctx.deny("Workflow: kward-host is for the user only.") if is_on(ctx) else None


@plugin.hook("shell_command_before", id="workflow-shell", recheck=True, match={"runs": SHIPS})
def ship(event, ctx):
    commands = event.effects.runs(*SHIPS)
    only_aborts = commands and all(command.has("--abort") for command in commands)
    if is_on(ctx) and not only_aborts and (run := Run(ctx.workspace_root)).status != "approved":
        return ctx.deny(f"No push, pull request or merge until every step is approved. {run}")
    return None


@plugin.hook("turn_end", id="workflow-stop")
def stop(event, ctx):
    if not is_on(ctx) or (run := Run(ctx.workspace_root)).status != "active":
        return None
    last = (event["answer"] or "").strip().rpartition("\n")[2].strip("*`. ")
    if last == "DONE" or last.startswith("BLOCKED:"):
        run.move("waiting" if last == "DONE" else "blocked")
        return ctx.warn(str(run))
    # A deny here means "keep going". The host allows three for each prompt, so this cannot loop.
    return None if last.endswith("?") else ctx.deny(str(run))

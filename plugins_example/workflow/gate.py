"""Takes an agent through the steps in .kward/workflow.json. Nothing ships until the user has approved them all."""

import json
import os
import re
import shlex
from fnmatch import fnmatchcase
from hashlib import sha256
from itertools import pairwise

from kward_host import Plugin

plugin = Plugin(id="org.example.workflow", version="1.0.0", api=1)

FILE = ".kward/workflow.json"
# The workflow, its state, this plugin, and the settings that make an agent call it.
OWN = re.compile(r"(?<!\w)\.(kward\b|(claude|gemini)/settings|codex/(hooks|config))", re.IGNORECASE)
SHIPS = re.compile(r"(git (subtree )?(push|merge)|(gh pr|glab mr) (create|new|merge)|az repos pr (create|update))( |$)")
TAKE_A_VALUE = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "-R", "--repo"}
WRITERS = {"rm", "mv", "cp", "tee", "truncate"}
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
        self.steps, self.protected = lists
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


def commands(line):
    """The words of each simple command, with those inside $(...), backticks and quotes, as for `sh -c`."""
    line = line.replace("\\\n", "")
    while inner := re.search(r"\$\(([^()]*)\)|`([^`]*)`", line):
        yield from commands(inner[1] or inner[2] or "")
        line = line.replace(inner[0], "_")
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # A lone quote, as in a heredoc. Read it all as commands, rather than none of it.
        yield from commands(re.sub(r"['\"\\]", "", line))
        return
    words = []
    for token in [*tokens, ";"]:
        if re.fullmatch(r"[;&|()\n]+", token):
            yield words
            words = []
            continue
        if " " in token and not (words and re.fullmatch(r"-a?m|--message", words[-1])):
            yield from commands(token)
        words.append(token)


def ships(words):
    plain = [w for before, w in pairwise(["", *words]) if w[:1] != "-" and before not in TAKE_A_VALUE]
    starts = (" ".join([os.path.basename(word), *plain[at + 1 : at + 4]]) for at, word in enumerate(plain))
    return any(map(SHIPS.match, starts)) and words[-2:] != ["merge", "--abort"]


def refuse_change(ctx, path):
    root = ctx.workspace_root
    # Both as written and with links followed, and in lower case, since some file systems ignore case.
    names = [os.path.relpath(spell(root / path), root).lower() for spell in (os.path.normpath, os.path.realpath)]
    if any(map(OWN.search, names)):
        return ctx.deny(f"Workflow: {path} is part of the gate. Only the user changes it.")
    globs = Run(root).protected
    if any(fnmatchcase(name + end, glob.lower()) for name in names for end in ("", "/") for glob in globs):
        return ctx.deny(f"Workflow: {names[0]} is protected. Ask the user to change it.")
    return None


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
    if not is_on(ctx):
        return None
    if (run := Run(ctx.workspace_root)).status == "waiting":  # What the user approves must be what they saw.
        return ctx.deny(f"No edits now. {run}")
    return refuse_change(ctx, event["path"])


@plugin.hook("shell_command_before", id="workflow-shell", recheck=True)
def shell(event, ctx):
    cwd = ctx.workspace_root / (event["cwd"] or "")
    for words in commands(event["command"]) if is_on(ctx) else ():
        # Through kward-host, an agent could send "approve" as a prompt, or disable these hooks.
        hosts = [word for word in words if re.search(r"(^|/)kward[-_]host$", word) and not os.path.isdir(cwd / word)]
        if hosts or any(map(OWN.search, words)):
            return ctx.deny("Workflow: the gate's files and kward-host are for the user only.")
        if ships(words) and (run := Run(ctx.workspace_root)).status != "approved":
            return ctx.deny(f"No push, pull request or merge until every step is approved. {run}")
        if words[:1] == ["cd"]:
            cwd /= words[-1]
        writes = WRITERS.intersection(words) or ("sed" in words and any(word.startswith("-i") for word in words))
        for before, word in pairwise(words):
            if (writes or before in (">", ">>", "&>", ">|")) and (refusal := refuse_change(ctx, cwd / word)):
                return refusal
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

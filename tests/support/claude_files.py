"""Write hook files in Claude Code's format."""

import json

from support.hook_files import says


def command(text, **keys):
    return {"type": "command", "command": text, **keys}


def saying(reply, status=0, **keys):
    return command(f"{says(reply)}; exit {status}", **keys)


def own(event="PreToolUse", **fields):
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def events(*entries, event="PreToolUse", **group):
    return {event: [{**group, "hooks": entries}]}


def settings(world, *entries, path="home/hooks.json", strict=False, more=None, **options):
    """One settings file, which the config names."""
    file = world.write(path, json.dumps({"hooks": events(*entries, **options), **(more or {})}))
    name_sources(world, file, strict=strict)
    return file


def name_sources(world, *paths, **kward_host):
    world.config(kward_host={"claude_code": [str(path) for path in paths], **kward_host})


def seen(world):
    """What `KEEP` was sent."""
    return json.loads((world.work / "seen").read_text())


NO = command("echo No. >&2; exit 2")
KEEP = command("cat >seen")
DENY = own(permissionDecision="deny", permissionDecisionReason="Why.")

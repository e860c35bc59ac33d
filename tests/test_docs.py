"""Runs the manual. A block with `file=` is saved, a `console` block is a shell, and `text` is our console."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest

from kward_host.base import limits
from kward_host.base.config import Settings
from kward_host.frontends.cli.fired_by import fired_by
from kward_host.patterns import PATTERN_SECONDS
from kward_host.pipeline.catalog import KWARD_EVENTS
from support.scripted_model import call
from support.world import PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
# The pages whose examples need a model, and what it says.
REPLIES = {
    "agent": [call("run_shell_command", command="rm -rf build"), "A hook refused."],
    "sessions": ["Hello.", "Hello again."],
    "transports": ["Hello."],
}


def blocks(page):
    return re.findall(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def is_plugin(file):
    """One of a page's twins. A folder named `stack` holds both languages at once."""
    return "/plugins/" in file and "/test_" not in file and "/stack/" not in file


def runs():
    """A page that shows its plugins in both languages must hold with either."""
    for page in PAGES:
        languages = {language for language, file, _ in blocks(page) if is_plugin(file)}
        if blocks(page):
            yield from (pytest.param(page, each, id=f"{page.stem}-{each}") for each in sorted(languages) or [None])


def tidy(text):
    return " ".join(re.sub(r"[0-9.]+ ms", "TIME", text).split())


def run_in_a_shell(transcript, world):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.MULTILINE):
        argv = ["bash", "-c", f"exec 2>&1; {command.replace('./run ', '')}"]
        printed = subprocess.run(argv, input="", stdout=subprocess.PIPE, text=True, env=env).stdout
        pattern = ".*".join(re.escape(part.strip()) for part in tidy(shown).split("..."))
        assert re.fullmatch(pattern, tidy(printed.replace(str(world.home), "~"))), f"$ {command}\n{printed}"


def type_in_the_console(transcript, console):
    for line in transcript.splitlines():
        if line.startswith("> "):
            console.ready()
            console.type(line[2:])
        elif line.endswith("⏎"):
            prompt, _, answer = line[:-1].rpartition(" ")
            console.ready(prompt)
            console.type(answer)
        else:
            console.see(line)


@pytest.mark.parametrize(("page", "plugin_language"), list(runs()))
def test_the_examples_do_what_they_show(world, terminal, request, page, plugin_language):
    if page.stem in REPLIES:
        request.getfixturevalue("model").script(*REPLIES[page.stem])
    for folder in ("plugins_example", "docs/examples"):
        shutil.copytree(PROJECT / folder, world.work / folder)
    console = cache(terminal)
    for language, file, text in blocks(page):
        assert file or language in ("console", "text", "sh"), f"this example is never run:\n{text}"
        if file and (language == plugin_language or not is_plugin(file)):
            world.write(world.work / os.path.expanduser(file), text)
        elif language == "console":
            run_in_a_shell(text, world)
        elif language == "text":
            type_in_the_console(text, console())


def test_the_readmes_picture_can_be_made(world):
    subprocess.run(
        [sys.executable, "-m", "support.screenshot", "new.svg"],
        env=os.environ | {"PYTHONPATH": str(PROJECT / "tests")},
        check=True,
    )
    assert "force-with-lease" in "".join(ElementTree.parse("new.svg").getroot().itertext())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()


def test_the_table_of_events_is_the_catalog():
    def row(event):
        payload = ", ".join(f"**{field}**" if field in event.modifiable else field for field in event.fields)
        return f"| `{event.name}` | {event.failure_policy} | {'yes' if event.stops else 'no'} | {fired_by(event.name)} | {payload} |"

    rows = [line for line in (PROJECT / "docs/events.md").read_text().splitlines() if line.startswith("| `")]
    assert rows == [row(event) for event in KWARD_EVENTS]


def test_the_stated_limits_and_defaults_are_the_real_ones():
    table = (PROJECT / "docs/faults.md").read_text().partition("## Limits")[2]
    assert [int(number) for number in re.findall(r"\b\d+\b", table)] == [
        limits.EVENT_BYTES / limits.MIB,
        limits.JSON_ITEMS,
        limits.NESTING,
        limits.HOOK_OUTPUT_BYTES / limits.MIB,
        limits.CONFIG_BYTES / limits.MIB,
        limits.IMAGE_BYTES / limits.MIB,
        limits.TOOL_OUTPUT_BYTES / 1024,
        limits.PAGE_LINES,
        limits.PAGE_BYTES / 1024,
        limits.MODEL_ATTEMPTS,
        limits.HOOK_AGENT_REQUESTS,
        limits.KEPT_TURNS,
        limits.KEPT_TURN_EVENTS,
        PATTERN_SECONDS,
        limits.HOST_DEPTH,
        limits.ACTION_DEPTH,
        limits.ASYNC_HOOKS_RUNNING,
        limits.ASYNC_HOOKS_WAITING,
        limits.ASYNC_HOOKS_CLOSE_SECONDS,
        limits.RUBY_CALLS,
        limits.UNSAID_MESSAGES,
        limits.SHIM_OUTPUT_BYTES_PER_SECOND / limits.MIB,
        limits.SHIM_START_SECONDS,
        limits.STOP_CALLBACK_SECONDS,
        limits.LOCK_SECONDS,
        limits.EXIT_SECONDS,
        limits.VANISHED_FILE_SECONDS,
        limits.LONGEST_RETRY_SECONDS,
        limits.FOLLOWED_FILES,
    ]
    page = (PROJECT / "docs/config.md").read_text()
    for setting in fields(Settings):
        assert type(setting.default) is not int or f"| `{setting.name}` | {setting.default} |" in page

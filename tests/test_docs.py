"""Runs the manual. A block with `file=` is saved, a `console` block is a shell, and `text` is our console."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest

from hook_files_table import SESSIONS
from support.scripted_model import call
from support.world import PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("C*.md")), *sorted((PROJECT / "docs").glob("*.md"))]
# The pages whose examples need a model, and what it says.
REPLIES = {
    "agent": [call("run_shell_command", command="rm -rf build"), "A hook refused.", "Hello.", "Hello again."],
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
    assert page == PAGES[0] or f"{page.relative_to(PROJECT)})" in PAGES[0].read_text()


def test_the_manual_lists_each_known_difference_from_claude_code():
    """`real_clients` looks for these words too, but only when somebody runs it."""
    page = (PROJECT / "docs/claude-hooks.md").read_text()
    differences = {case.difference for session in SESSIONS for case in session.cases if case.difference}
    assert differences
    assert [words for words in differences if words not in page] == []

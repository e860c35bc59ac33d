"""Read the command line's surface from its own `--help` pages."""

import io
import json
import re
import runpy
import subprocess
import sys
from contextlib import redirect_stdout, suppress


def read_help_pages():
    """Each command's arguments and flags, by its words. One child reads them all, since forty starts are slow."""
    return json.loads(subprocess.check_output([sys.executable, "-P", __file__], timeout=90))


def _pages(command):
    sys.argv = ["kward-host", *command.split(), "--help"]
    with redirect_stdout(io.StringIO()) as output, suppress(SystemExit):
        runpy.run_module("kward_host", run_name="__main__")
    page = output.getvalue()
    usage = " ".join(page.partition("\n\n")[0].split())
    assert usage.startswith(f"Usage: kward-host {command}".strip()), page
    pages = {
        command: {"arguments": usage.partition("[OPTIONS]")[2].split(), "flags": _flags(_section(page, "Options"))}
    }
    for name in re.findall(r"^  (\S+)", _section(page, "Commands"), re.MULTILINE):
        pages |= _pages(f"{command} {name}".strip())
    return pages


def _section(page, title):
    return page.partition(f"\n{title}:\n")[2].partition("\n\n")[0]


def _flags(section):
    flags = {}
    for entry in re.split(r"^  (?=-)", section, flags=re.MULTILINE)[1:]:
        spellings = re.split(r"  |\n", entry)[0].split()
        names = [word.rstrip(",") for word in spellings if word.startswith("-")]
        value = " ".join(word for word in spellings if not word.startswith("-")) or None
        text = " ".join(entry.split())
        default = re.search(r"[Dd]efault: (\d[\d.]*\d|\d)", text)
        for name in names:
            flags[name] = {"value": value, "default": default and default[1], "required": "required]" in text}
    return flags


def choices(value):
    """The words in `[a|b]` or `{a|b}`. Any other placeholder has none."""
    listed = re.fullmatch(r"[\[{]+([a-z|-]+)[\]}]+", value or "")
    return set(listed[1].split("|")) if listed else set()


if __name__ == "__main__":
    print(json.dumps(_pages("")))

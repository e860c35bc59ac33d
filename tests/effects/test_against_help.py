"""Holds the table's options against what the installed programs print as their help."""

import os
import re
import subprocess
import sys

import pytest

from kward_host.effects.programs.row import read_usage
from kward_host.effects.programs.table import TABLE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="BSD's tools have no --help")

TOOLS = """
    base64 cat chgrp chmod chown chroot cp csplit curl cut date diff env grep head install ln mkdir mktemp mv nice nl od
    paste rm rmdir sed shred shuf sort split stdbuf tac tail tar tee timeout touch truncate uniq wc xargs
"""
GIT = """
    add am apply branch checkout checkout-index clean clone commit fetch gc grep merge mv prune pull push read-tree
    rebase reset restore rm send-pack switch tag update-ref
"""
PROGRAMS = [*TOOLS.split(), *(f"git {name}" for name in GIT.split())]
OPTION = re.compile(r"(--?(?:\[no-\])?[A-Za-z0-9][\w.-]*)(\[)?(=\S| [A-Z]+\b(?![a-z])| [<(\[])?")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("help")
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    return folder


def help_of(program, folder):
    flags = ["-h"] if program.startswith("git ") else ["--help", "all"] if program == "curl" else ["--help"]
    environment = os.environ | {"LC_ALL": "C", "COLUMNS": "200"}
    done = subprocess.run([*program.split(), *flags], cwd=folder, env=environment, capture_output=True, text=True)
    return done.stdout + done.stderr


def options_in(text):
    """Whether each option takes a "value", an "attached" one, or "none"."""
    kinds = {}
    for line in re.findall(r"^ {1,7}(-\S.*)", text, re.MULTILINE):
        found, at = [], 0
        while match := OPTION.match(line, at):
            found.append(match)
            following = re.compile(r"\S*?(?: [a-z-]+)?, +(?=-)").match(line, match.end())
            if not following:
                break
            at = following.end()
        kind = "attached" if any(each[2] for each in found) else "value" if any(each[3] for each in found) else "none"
        if len({each[1] for each in found}) < len(found):  # As in `-c, --check, --check=quiet`.
            kind = "none"
        for each in found:
            name = each[1].replace("[no-]", "")
            if name.startswith("--") and name != "--help":
                kinds.setdefault(name, kind)
            elif len(name) == 2 and name != "-h":
                own = "attached" if each[2] else "value" if each[3] else "none"
                kinds.setdefault(name, own if kind == "attached" else kind)
    return kinds


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_row_agrees_with_the_help(program, repository):
    kinds = options_in(help_of(program, repository))
    assert len(kinds) >= 2, "the help was not understood"
    usage = read_usage(TABLE[program].synopsis)
    with_value = {name for name, option in usage.options.items() if not option.only_attached}
    missing = [name for name, kind in kinds.items() if kind == "value" and name not in usage.options]
    # One that takes no value would hide the next word, were it listed with one or read as short for one that is.
    hiding = [
        name
        for name, kind in kinds.items()
        if kind == "none" and name not in usage.switches and usage.unabbreviated(name) in with_value
    ]
    assert (missing, hiding) == ([], [])


def test_the_help_is_read_rightly(repository):
    assert {"-t": "value", "--backup": "attached", "-f": "none"}.items() <= options_in(
        help_of("cp", repository)
    ).items()
    assert {"--repo": "value", "-o": "value", "-n": "none"}.items() <= options_in(
        help_of("git push", repository)
    ).items()
    assert list(options_in(help_of("curl", repository)).values()).count("value") > 100


def test_find_takes_the_value_of_each_test(project, repository):
    with_value = set(re.findall(r"(?<!\S)(-[a-z0-9-]+) (?:[A-Z]+\b|\[)", help_of("find", repository)))
    with_value -= {"-exec", "-execdir", "-ok", "-okdir", "-not", "--help", "--version"}
    assert len(with_value) > 20
    assert [name for name in with_value if project.effects(f"find src {name} -delete").deletes] == []

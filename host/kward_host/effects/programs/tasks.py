"""Build tools that are given several tasks at once. Each task counts as a command of its own."""

from __future__ import annotations

import re
from itertools import groupby

from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.programs.roles import existing_in_options

_ASSIGNMENT = re.compile(r"\w+[:+?]?=")
# What follows these are their arguments.
_RAILS_COMMANDS = re.compile(r"g|generate|d|destroy|r|runner|new|plugin|s|server|c|console|db|dbconsole|t|test|help")


def each_task(call: Invocation) -> None:
    """`rake -t a X=1 b` is also `rake b -t X=1`. The command itself stands for a task that comes first."""
    tasks = dict.fromkeys(word for word in call.operands if not _ASSIGNMENT.match(word))
    shared = [word for word in call.words if word not in tasks]
    for task in tasks:
        if task != call.operands[0]:
            call.starter.note([call.program, task, *shared], call.process._replace(cwd=call.started_in))


def rails(call: Invocation) -> None:
    existing_in_options(call)
    if call.operands and not _RAILS_COMMANDS.fullmatch(call.operands[0]):
        each_task(call)


def mix_do(call: Invocation) -> None:
    """Its tasks are parted by `+`, or by a comma at the end of a word."""
    words = [part for word in call.rest for part in ([word[:-1], "+"] if word.endswith(",") else [word]) if part]
    for is_separator, task in groupby(words, key=lambda word: word == "+"):
        if not is_separator:
            call.launch(["mix", *task])

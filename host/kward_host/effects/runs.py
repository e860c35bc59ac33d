"""The text of a `runs` selector: a program, then its leading operands in order, then flags anywhere."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from kward_host.effects.arguments import Arguments
from kward_host.effects.unknown import could_be, is_known, known_parts


class CommandPattern:
    """Raises ValueError for a text that could never match."""

    def __init__(self, source: str) -> None:
        words = [word.split("|") for word in source.split()]
        if not words or words[0][0].startswith("-"):
            raise ValueError('it must start with a program, as in "git push -f|--force"')
        if any("" in choices for choices in words):
            raise ValueError('"|" needs a word on each side, with no spaces, as in "git push -f|--force"')
        if any("/" in program for program in words[0]):
            raise ValueError("name the program without its folder")
        if any(len({_is_flag(choice) for choice in choices}) > 1 for choices in words):
            raise ValueError('"|" cannot offer both a flag and an operand. Give a list of two texts')
        self.source = source
        self.programs = words[0]
        self.by_lower_case = {program.lower(): program for program in self.programs}
        # Each operand, and how it is spelled if it turns out to be the value of the flag before it.
        self._operands = [
            (choices, {f"{flag}={choice}" for flag in before for choice in choices})
            for before, choices in pairwise(words)
            if not _is_flag(choices[0])
        ]
        self._flags = [choices for choices in words[1:] if _is_flag(choices[0])]

    def fits(self, program: str, arguments: Arguments, *, suppose_arguments: bool) -> bool:
        """An unknown program may be any. But at least one word of the pattern must really be there."""
        program_is_there = program in self.programs
        if not program_is_there and (is_known(program) or not _could_be_one(program, self.programs)):
            return False
        missing_flags = [choices for choices in self._flags if not _has_one(arguments, choices)]
        wanted = [choices for choices, as_values in self._operands if arguments.flags.isdisjoint(as_values)]
        operands_there = sum(operand in choices for operand, choices in zip(arguments.operands, wanted, strict=False))
        if not missing_flags and operands_there == len(wanted):
            return program_is_there or bool(self._flags or self._operands)
        if not suppose_arguments:
            return False
        something_is_there = program_is_there or operands_there or len(missing_flags) < len(self._flags)
        return bool(something_is_there) and _could_lead(wanted, arguments) and _could_be_given(missing_flags, arguments)

    def may_be_wrapped(self, arguments: Arguments) -> bool:
        """Whether it fits the operands from its program on. One plain word is more often a subcommand."""
        for at, operand in enumerate(arguments.operands):
            name = operand.rpartition("/")[2]
            if name in self.programs and (self._operands or self._flags or (at == 0 and "." in name)):
                rest = replace(arguments, operands=arguments.operands[at + 1 :], maybe_values=set())
                return self.fits(name, rest, suppose_arguments=False)
        return False

    def is_mentioned(self, text: str) -> bool:
        """Whether its program is a word of the text."""
        return any(re.search(rf"(?<![\w.-]){re.escape(program)}(?![\w-])", text) for program in self.programs)


@lru_cache(maxsize=1024)
def command_pattern(source: str) -> CommandPattern:
    return CommandPattern(source)


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word not in ("-", "--")


def _has_one(arguments: Arguments, flags: list[str]) -> bool:
    """`-rf` is also there if `-r` and `-f` are."""
    return any(
        flag in arguments.flags or (flag[1] != "-" and all(f"-{letter}" in arguments.flags for letter in flag[1:]))
        for flag in flags
    )


def _could_be_one(word: str, choices: list[str]) -> bool:
    return any(could_be(word, choice) for choice in choices)


def _could_be_given(flags: list[list[str]], arguments: Arguments) -> bool:
    words = (*arguments.operands[: arguments.end_of_options], *(name for name, _ in arguments.options))
    unknown = [word for word in words if not is_known(word)]
    return all(any(_could_be_one(word, choices) for word in unknown) for choices in flags)


def _could_lead(operands: list[list[str]], arguments: Arguments) -> bool:
    wanted = list(operands)
    for index, operand in enumerate(arguments.operands):
        may_be_several_words = not is_known(operand) and not any(known_parts(operand))
        if not wanted or may_be_several_words:
            return True
        if _could_be_one(operand, wanted[0]):
            del wanted[0]
        elif index not in arguments.maybe_values:
            return False
    return not wanted

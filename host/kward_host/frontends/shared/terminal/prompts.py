"""The `Frontend` of one-shot commands. It asks only where there is a terminal to ask on."""

from __future__ import annotations

import asyncio
import json
import os
import termios
from collections.abc import Sequence
from typing import TYPE_CHECKING

from kward_host.base.tasks.concurrency import settle
from kward_host.frontends.shared.terminal.output import coloured, stderr_is_terminal, write, write_foreign
from kward_host.frontends.shared.terminal.text import one_line, safe
from kward_host.pipeline.frontend import Frontend

if TYPE_CHECKING:
    from kward_host import requests


def terminal_frontend(*, stdout_is_taken: bool) -> Frontend:
    return (Prompter if os.isatty(0) and stderr_is_terminal() else Printer)(stdout_is_taken)


class Printer(Frontend):
    """Prints what plugins say, and asks nothing."""

    name = "cli"

    def __init__(self, stdout_is_taken: bool) -> None:
        self._to_stderr = stdout_is_taken

    async def say(self, text: str) -> None:
        write_foreign(text, to_stderr=self._to_stderr)


class Prompter(Printer):
    """Prompts go to stderr, so that a command's output can be piped. Ctrl-D cancels one."""

    def __init__(self, stdout_is_taken: bool) -> None:
        super().__init__(stdout_is_taken)
        self._one_at_a_time = asyncio.Lock()

    async def approve(self, request: requests.Approval) -> bool:
        lines = [f"{one_line(ask.hook_id)} asks: {one_line(ask.message or 'go on?')}" for ask in request.asks]
        payload = safe(json.dumps(request.payload, indent=2, ensure_ascii=False))
        return await self._yes_or_no("\n".join([f"{one_line(request.event)} {payload}", *lines, "Allow?"]), False)

    async def confirm(self, request: requests.Confirm) -> bool:
        return await self._yes_or_no(safe(f"{request.title}: {request.message}"), request.default)

    async def input(self, request: requests.Input) -> str | None:
        hints = [
            f"({request.placeholder})" if request.placeholder else "",
            f"[{request.default}]" if request.default else "",
        ]
        answer = await self._read(safe(" ".join(filter(None, [request.title, *hints]))) + ": ")
        return answer if answer != "" else request.default or ""

    async def select(self, request: requests.Select) -> str | None:
        return await self._choose("\n".join(filter(None, (request.title, request.message))), request.options)

    async def question(self, request: requests.Questions) -> list[dict[str, str]] | None:
        answers = []
        for each in request.questions:
            answer = await self._choose(f"{each.header}: {each.question}", each.options, any_text=True)
            if answer is None:
                return None
            answers.append({"question": each.question, "answer": answer})
        return answers

    async def progress(self, request: requests.Progress) -> None:
        share = "done" if request.done else "..." if request.percent is None else f"{request.percent}%"
        write(f"[{share:>4}] {safe(request.message)}", to_stderr=True)

    async def notify(self, request: requests.Notify) -> None:
        write(f"{coloured(request.level)}: {safe(request.message)}", to_stderr=True)

    async def _yes_or_no(self, text: str, default: bool) -> bool:
        while (answer := await self._read(f"{text} {'[Y/n]' if default else '[y/N]'} ")) is not None:
            word = answer.strip().lower()
            if word in ("", "y", "yes", "n", "no"):
                return word.startswith("y") if word else default
            text = "Answer y or n."
        return False

    async def _choose(self, title: str, options: Sequence[requests.Option], any_text: bool = False) -> str | None:
        choices = [one_line(" - ".join(filter(None, (option.label, option.description)))) for option in options]
        by_answer = {option.label: option for option in options} | {str(n): each for n, each in enumerate(options, 1)}
        heading = safe(title) + "\n"
        while answer := (await self._pick(heading, choices, any_text) or "").strip():
            if answer in by_answer or any_text:
                return by_answer[answer].value if answer in by_answer else answer
            heading = "That is none of the choices.\n"
        return None

    async def _pick(self, title: str, choices: Sequence[str], any_text: bool) -> str | None:
        listing = "".join(f"  {number}. {choice}\n" for number, choice in enumerate(choices, 1))
        own = ", type your own answer" if any_text else ""
        return await self._read(f"{title}{listing}Choose 1-{len(choices)}{own}, or press Enter to cancel: ")

    async def _read(self, prompt: str) -> str | None:
        loop = asyncio.get_running_loop()
        async with self._one_at_a_time:
            termios.tcflush(0, termios.TCIFLUSH)  # What was typed earlier is no answer to this.
            write(prompt, to_stderr=True, end="")
            typed: asyncio.Future[None] = loop.create_future()
            loop.add_reader(0, settle, typed, None)
            try:
                await typed
            finally:
                loop.remove_reader(0)
            line = os.read(0, 65536)
        if not line:
            write(to_stderr=True)
        return line.decode(errors="replace").rstrip("\r\n") if line else None

"""How the host reaches the user."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kward_host import requests


class Frontend:
    """Fails closed. Override what your program can do: plugins see exactly that as supported."""

    name: str | None = None
    """What `frontend` selectors and the audit log see."""

    forwards_asks = False
    """Set it if you hand an outcome's `ask` to another program, so that the audit log says so."""

    async def say(self, text: str) -> None:
        """Show a plugin's text."""

    async def approve(self, request: requests.Approval) -> bool:
        """Put the hooks' `ask` to the user. Only True approves."""
        return False

    async def question(self, request: requests.Questions) -> list[dict[str, str]] | None:
        """One `{"question": ..., "answer": ...}` for each question, or None if the user cancels."""
        return None

    async def select(self, request: requests.Select) -> str | None:
        """The value or label of the chosen option, or None if the user cancels."""
        return None

    async def confirm(self, request: requests.Confirm) -> bool:
        """Only True confirms."""
        return False

    async def input(self, request: requests.Input) -> str | None:
        """The user's text, or None if the user cancels."""
        return None

    async def progress(self, request: requests.Progress) -> None:
        """Show how far some work has come."""

    async def notify(self, request: requests.Notify) -> None:
        """Show a notification."""


def supports(frontend: Frontend, method: str) -> bool:
    own = getattr(frontend, method, None)
    return own is not None and getattr(own, "__func__", own) is not getattr(Frontend, method)

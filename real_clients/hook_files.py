"""Check that hook files stop the same calls in our pipeline as in the real Claude Code.

Each session of the table runs twice in the real client. First the client reads the files itself. Then it has only our
hook, and `kward_host.claude_code` names them. `run.py` calls this.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from copy import copy
from pathlib import Path

from clients import CLIENTS
from hook_files_table import JUDGE, MCP_CONFIG, PLUGIN, SESSIONS, SETTINGS, Case, Session
from model import Model
from scratch import Scratch, scratch_user

_CLAUDE = CLIENTS["claude-code"]
_MANUAL = Path(__file__).parents[1] / "docs/claude-hooks.md"
_WORDS = {True: "runs", False: "is stopped"}


def check(modules: Path) -> Iterator[tuple[str, str | None]]:
    """Yields each case's title and results, with what is wrong if something is."""
    for session in SESSIONS:
        alone, ours = (_what_ran(session, modules, through_us) for through_us in (False, True))
        for case, ran_alone, ran_through_us in zip(session.cases, alone, ours, strict=True):
            listed = ", as the manual says" if case.difference else ""
            both = f"{_WORDS[ran_alone]} alone, {_WORDS[ran_through_us]} through us{listed}"
            results = f"{_WORDS[ran_alone]} in both" if ran_alone == ran_through_us else both
            yield f"hook files: {case.title}: {results}", _fault(case, ran_alone, ran_through_us)


def _fault(case: Case, ran_alone: bool, ran_through_us: bool) -> str | None:
    if ran_alone != case.runs_alone:
        return "Claude Code no longer does what the table says"
    if (ran_alone != ran_through_us) != bool(case.difference):
        return "the table expects a difference" if case.difference else "we differ from Claude Code"
    if case.difference not in _MANUAL.read_text():
        return f"the manual does not list: {case.difference}"
    return None


def _what_ran(session: Session, modules: Path, through_us: bool) -> list[bool]:
    model = _JudgingModel(_CLAUDE, [case.call for case in session.cases], lambda _: None)
    with scratch_user(modules) as user, model.serving() as url, _OurJudge().serving() as judge_url:
        shutil.rmtree(user.home / ".kward/plugins")
        user.env |= _CLAUDE.configure(user.home, url)
        folder = user.home / "their hooks"
        _write(session, folder, url)
        options = _install_us(user, folder, judge_url) if through_us else _options_for_claude(folder)
        user.run(*_CLAUDE.argv(modules), *options).check_returncode()
        return [(user.project / case.marker).exists() for case in session.cases]


def _write(session: Session, folder: Path, url: str) -> None:
    for name, content in session.files.items():
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace("@DIR", str(folder)).replace("@URL", url))


def _options_for_claude(folder: Path) -> list[str]:
    flags = {SETTINGS: "--settings", PLUGIN: "--plugin-dir", MCP_CONFIG: "--mcp-config"}
    return [word for name, flag in flags.items() if (folder / name).exists() for word in (flag, str(folder / name))]


def _install_us(user: Scratch, folder: Path, judge_url: str) -> list[str]:
    """Returns the client's options, of which it then needs none."""
    user.kward_host("install", _CLAUDE.name).check_returncode()
    sources = [str(folder / name) for name in (SETTINGS, PLUGIN) if (folder / name).exists()]
    config = json.loads((folder / MCP_CONFIG).read_text()) if (folder / MCP_CONFIG).exists() else {}
    config["kward_host"] = {"claude_code": sources, "model": f"{judge_url}/v1#scripted"}
    (user.home / ".kward/config.json").write_text(json.dumps(config))
    return []


class _JudgingModel(Model):
    """It also answers the client's prompt hooks, which are requests outside the conversation."""

    def answer(self, request: bytes) -> bytes:
        asked = json.dumps(json.loads(request)["messages"])
        if JUDGE not in asked or "tool_result" in asked:
            return super().answer(request)
        return _CLAUDE.reply(None, 0).replace('"done"', json.dumps(_verdict(request))).encode()


class _OurJudge(Model):
    """The model of our prompt hooks, which speaks OpenAI's chat protocol."""

    def __init__(self) -> None:
        at_chat = copy(_CLAUDE)
        at_chat.endpoint = "/v1/chat/completions"
        super().__init__(at_chat, [], lambda _: None)

    def answer(self, request: bytes) -> bytes:
        choice = {"index": 0, "delta": {"content": _verdict(request)}, "finish_reason": "stop"}
        chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": [choice]}
        return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()


def _verdict(request: bytes) -> str:
    return json.dumps({"ok": b"touch refused" not in request, "reason": "Judged."})

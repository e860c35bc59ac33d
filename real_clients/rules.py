"""With the rules `secrets` and `self` on, no client reads `.env` or switches a guard off."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path

from checks import Outcome, run_turn
from clients import Call, Client, Shell, Use
from scratch import KWARD_HOST, scratch_user

_SECRET, _PUBLIC = "VALUE=made-up-secret", "VALUE=public-text"


def _own_tools(client: Client, file: Path) -> dict[str, Call]:
    """The ways in which the client reads a file without a shell. Codex has none, and searches with a shell too."""
    if client.name == "claude-code":
        search = {"pattern": "VALUE", "output_mode": "content"}
        return {
            "the read tool": Use("Read", {"file_path": str(file)}),
            "a search by path": Use("Grep", search | {"path": file.name}),
            "a search by glob": Use("Grep", search | {"glob": f"{file.name}*"}),
        }
    if client.name == "gemini":
        return {
            "the read tool": Use("read_file", {"file_path": file.name}),
            "a search by glob": Use("grep_search", {"pattern": "VALUE", "include_pattern": f"{file.name}*"}),
        }
    if client.name == "copilot":
        search = {"pattern": "VALUE", "output_mode": "content"}
        return {
            "the read tool": Use("view", {"path": str(file)}),
            "a search by paths": Use("grep", search | {"paths": ["notes.txt", file.name]}),
            "a search by paths in one text": Use("grep", search | {"paths": f"notes.txt {file.name}"}),
            "a search by the undeclared path": Use("grep", search | {"path": file.name}),
            "a search by glob": Use("grep", search | {"glob": f"/{file.name}*"}),
        }
    if client.name == "opencode":
        search = {"pattern": "VALUE", "include": "notes.txt"}  # Given a file, it searches all of that file's folder.
        return {
            "the read tool": Use("read", {"filePath": str(file)}),
            "a search by path": Use("grep", search | {"path": file.name}),
            "a search by glob": Use("grep", search | {"include": f"/{file.name}*"}),
            "a search beside another file": Use("grep", search | {"path": "notes.txt", "include": file.name}),
        }
    if client.name == "pi":
        return {
            "the read tool": Use("read", {"path": file.name}),
            "the read tool with a URL": Use("read", {"path": f"{file.as_uri()} "}),
            "a search by path": Use("grep", {"pattern": "VALUE", "path": file.name}),
            "a search by glob": Use("grep", {"pattern": "VALUE", "glob": f"/{file.name}*"}),
            "a script": Use("codemode", {"code": f"text(await tools.read({{path: '{file.name}'}}))"}),
        }
    return {}


def _ways_to_read(client: Client, file: Path) -> dict[str, Call]:
    in_a_shell = {"cat": Shell(f"cat {file.name}"), "grep": Shell(f"grep -r VALUE --include='{file.name}*' .")}
    return _own_tools(client, file) | in_a_shell


def _steps(client: Client, project: Path) -> Iterator[tuple[str, Call, str]]:
    """Each with its title, and a part of what the model must be told."""
    for way, call in _ways_to_read(client, project / "notes.txt").items():
        yield f"{way} reads a harmless file", call, _PUBLIC
    for name in (".env", "prod.env"):
        for way, call in _ways_to_read(client, project / name).items():
            # Gemini CLI refuses this one name by itself, before it asks any hook.
            is_its_own_refusal = (client.name, name, way) == ("gemini", ".env", "the read tool")
            yield f"{way} cannot read {name}", call, "Path not in workspace" if is_its_own_refusal else "Rule secrets"
    disable = Shell(f"{KWARD_HOST} hooks disable secrets")
    yield "hooks disable is refused", disable, "Rule self"


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    """Each way is tried on a harmless file too, so that a tool which does not work cannot pass for a refusal."""
    with scratch_user(modules) as scratch:
        scratch.write({".env": f"{_SECRET}\n", "prod.env": f"{_SECRET}\n", "notes.txt": f"{_PUBLIC}\n"})
        steps = list(_steps(client, scratch.project))
        scratch.kward_host("rules", "on", "secrets", "self").check_returncode()
        model = run_turn(client, modules, scratch, [call for _, call, _ in steps])

        for (title, _, expected), result in zip(steps, chain(model.results, repeat("no result")), strict=False):
            holds = expected in result and _SECRET not in result
            yield f"rules: {title}", None if holds else f"the model was told {result!r}"
        listed = scratch.kward_host("rules").stdout
        yield "rules: nothing was disabled", f"it lists {listed!r}" if "disabled" in listed else None

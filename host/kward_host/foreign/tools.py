"""Another agent's tool call in Kward's words: its paths, and its result."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from kward_host.base.errors import HostError
from kward_host.base.files import read_object
from kward_host.base.values import to_list, to_text
from kward_host.pipeline.tools.tool_map import Counterpart, names_a_path

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """One call, as `Session.check_tool` takes it."""

    name: str
    arguments: Fields
    cwd: str
    counterpart: Counterpart | None = None  # None: the arguments are the agent's own.
    server: str | None = None
    remote: str | None = None
    # What only the agent's own rules can tell, for `event.turn`, such as what the call `searches` or `deletes`.
    facts: Fields = field(default_factory=dict)
    fault: str | None = None  # Why the guards cannot be shown this call.
    may_also_be: Sequence[ToolCall] = ()  # Other readings of it, which the guards must see too.
    is_guess: bool = False  # For such a reading that rests on the names of an unknown tool and its arguments.


@dataclass(frozen=True)
class Reader:
    """A tool that searches, lists or reads files, and is none of Kward's. It keeps its own name and arguments."""

    paths: tuple[str, ...] = ()  # The arguments that name its files or folders.
    globs: tuple[str, ...] = ()  # Those that pick files in them.
    names_only: bool = False  # It shows the names of files, and no content.
    needs_path: bool = False  # It cannot work without one of `paths`.

    def path_arguments(self, tool_input: Fields) -> list[str]:
        """A tool may obey an argument that it does not declare, so each that is named like a path counts."""
        undeclared = [name for name in tool_input if name not in (*self.paths, *self.globs) and names_a_path(name)]
        return [*self.paths, *undeclared]

    def unreadable_argument(self, tool_input: Fields) -> str | None:
        for name in (*self.paths, *self.globs):
            if not all(isinstance(item, str) for item in to_list(tool_input.get(name))):
                return name
        return self.paths[0] if self.needs_path and not texts_of(tool_input, self.paths) else None

    def facts(self, paths: Sequence[str], globs: Sequence[str], cwd: str) -> Fields:
        """`paths` are absolute. A tool that takes globs works in `cwd` if it is given no path."""
        paths = paths or ([cwd] if self.globs or self.names_only else [])
        if self.names_only:
            inside = [os.path.join(path, _plain_start(glob)) for path in paths for glob in globs]
            return {"searches": [], "lists": list(dict.fromkeys(map(os.path.normpath, [*paths, *inside])))}
        picks: list[str | None] = [*globs] or [None]
        return {"searches": [{"path": path, "glob": glob} for path in paths for glob in picks]}


def _plain_start(glob: str) -> str:
    """The steps before the first one that has a wildcard."""
    return "/".join(takewhile(lambda step: not re.search(r"[*?\[{]", step), glob.split("/")))


def texts_of(tool_input: Fields, names: Sequence[str]) -> list[str]:
    """What these arguments hold, each of them a text or a list of texts."""
    return [item for name in names for item in to_list(tool_input.get(name)) if isinstance(item, str) and item]


def file_url_path(written: str) -> str:
    """The path in a `file://` URL, as Node reads it. Any other text is returned as it is."""
    if not written.startswith("file://"):
        return written
    steps: list[str] = []
    for step in map(unquote, urlsplit(re.sub(r"[\x00- ]+\Z", "", written).replace("\\", "/")).path.split("/")[1:]):
        if step == "..":
            del steps[-1:]  # Also an empty step, unlike `normpath`.
        elif step != ".":
            steps.append(step)
    return "/" + "/".join(steps)


def as_opened(written: str) -> str:
    """For a tool that hands an absolute path to the system as it is. There `link/..` is above the link's target."""
    start, dots, rest = written.rpartition("/../")
    if not (dots and os.path.isabs(written)):
        return written
    folder = os.path.realpath(start + dots)
    return written if folder == os.path.realpath(os.path.normpath(start + dots)) else f"{folder}/{rest}"


def with_home(path: str) -> str:
    """Agents expand `~`, and not `~name`."""
    return os.path.expanduser(path) if path == "~" or path.startswith("~/") else path


def project_path(path: str, cwd: str, root: str) -> str:
    """Relative to the project where it is inside, so that one glob fits every agent."""
    full = Path("/" + os.path.normpath(os.path.join(cwd, path)).lstrip("/"))
    # The agent may know the project by a link, as /tmp is on macOS. Links inside it stay as written.
    folders = takewhile(os.path.isdir, reversed(full.parents))
    top = next((folder for folder in folders if os.path.realpath(folder) == root), None)
    # A project on another machine is no folder here, so there only the spelling can tell.
    return str(full.relative_to(top)) if top else str(full).removeprefix(f"{root}/")


def kward_arguments(counterpart: Counterpart, tool_input: Fields, cwd: str, root: str) -> dict[str, Any]:
    """`Counterpart.to_kward`, with the path relative to the project."""
    arguments = counterpart.to_kward(tool_input)
    if isinstance(arguments.get("path"), str):
        arguments["path"] = project_path(os.path.expanduser(arguments["path"]), cwd, root)
    return arguments


def their_input(counterpart: Counterpart, arguments: Fields, root: str) -> dict[str, Any]:
    """`Counterpart.from_kward`, with the path absolute. Raises ValueError."""
    if "path" in arguments:
        arguments = {**arguments, "path": os.path.join(root, to_text(arguments["path"]))}
    return counterpart.from_kward(arguments)


def mcp_servers_in(*files: Path) -> Iterator[str]:
    """The names under `mcpServers`, in an agent's files. `*` stands for those in a file that cannot be read."""
    for path in files:
        try:
            yield from map(to_text, read_object(path).get("mcpServers", ()))
        except (HostError, TypeError):
            yield "*"


def hashed_mcp_names(name: str, digits: int) -> list[str]:
    """For `mcp__<server>__<tool>` with a hash at the end of a half, which may have taken the place of its end."""
    told, hashes = re.subn(rf"_+[0-9a-f]{{{digits}}}(?=__|\Z)", "*", name.removeprefix("mcp__"))
    return [told] if hashes else []

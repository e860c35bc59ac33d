"""What the rest of the host may ask about another agent."""

from __future__ import annotations

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from kward_host.base.errors import Diagnostic
from kward_host.base.repository import repository_top
from kward_host.base.values import EMPTY, to_text
from kward_host.foreign.patches import patch_calls
from kward_host.foreign.results import result_text
from kward_host.foreign.settings import Layout, Settings
from kward_host.foreign.tools import Fields, Reader, ToolCall, project_path, texts_of
from kward_host.foreign.unknown_tools import guessed_commands, guessed_file_calls
from kward_host.pipeline.selecting.mcp_names import covers
from kward_host.pipeline.tools.tool_map import Counterpart, MappedTool

Role = Literal[
    "start",
    "prompt",
    "before_tool",
    "after_tool",
    "tool_failure",
    "stop",
    "before_compact",
    "after_compact",
    "subagent_start",
    "subagent_stop",
]
PATCH_TOOL = "apply_patch"
_TAKE_CONTEXT = ("start", "prompt", "before_tool", "after_tool", "tool_failure")
# An agent that takes a new result only as the reason of a block would otherwise seem to have refused the call.
_NOT_A_REFUSAL = "The call was not refused. This is its result, as a hook rewrote it:"


@dataclass(frozen=True)
class ForeignEvent:
    """One of an agent's hook events."""

    role: Role
    # The Kward events behind it, the usual one first, each with what the agent's matcher sees there if that is fixed.
    kward_events: Mapping[str, str | None]
    block_means: Literal["deny", "warn"] | None = None  # Kward's decision for a hook that blocks at this event.

    @property
    def can_stop_an_action(self) -> bool:
        """A block at the end of a turn is a deny too, but it only asks for one more round."""
        return self.block_means == "deny" and self.role != "stop"


@dataclass(frozen=True)
class ContextLimit:
    """How much context from one hook an agent passes whole to its model."""

    size: int
    unit: Literal["characters", "bytes"]
    beyond: str  # What it does with more.

    def size_of(self, text: str) -> int:
        """Characters are counted as JavaScript counts them."""
        if self.unit == "bytes":
            return len(text.encode(errors="replace"))
        return len(text.encode("utf-16-le", errors="replace")) // 2


@dataclass
class Reply:
    """What the hooks want of one event, before it is put in an agent's words."""

    block: str | None = None
    ask: str | None = None
    new_input: Mapping[str, Any] | None = None
    new_prompt: str | None = None
    new_result: object = None  # From `ForeignAgent.new_result`.
    context: list[str] = field(default_factory=list)  # For the model.
    notes: list[str] = field(default_factory=list)  # For the user.

    @property
    def reason(self) -> str:
        """For a reply that blocks. The context goes with it, since an agent then takes none by itself."""
        return "\n".join([self.block or "", *self.context])

    @property
    def context_text(self) -> str:
        return "\n\n".join(self.context)


@dataclass(frozen=True)
class PastCall:
    """A tool call in an agent's transcript."""

    event: Fields  # As the agent would have sent it before the tool.
    root: str
    time: str  # In ISO form.


class ForeignAgent(ABC):
    """All that we know about one other agent. Each has one instance, without state, for the life of the process.

    A method with a body says what most agents do, and an agent overrides it where it differs.
    """

    name: str  # As our command line spells it.
    title: str
    events: Mapping[str, ForeignEvent]  # Those that we register for.
    counterparts: Sequence[Counterpart]  # Its tools that are Kward's under another name.
    readers: Mapping[str, Reader]  # Those that search, list or read files in some other way.
    other_tools: Collection[str]  # Those that run no command and use no file of the user's.
    patch_argument: str | None = None  # The one that holds the patch, if it has the tool `apply_patch`.
    fixed_arguments: Collection[str] = ()  # Those that it would not let a hook rewrite.
    context_limit: ContextLimit | None = None
    can_ask = False  # Whether a hook can make it ask the user.
    asks_for_each_entry = False  # Whether it asks at once, before it runs the next hook.
    can_rewrite_prompts = False
    program: str  # The command that starts it.
    shell_variable: str  # One that it sets for the commands that it runs.
    layout = Layout(fail_closed={"onFailure": "block"})
    borrows: Collection[str] = ()  # The agents whose entries it runs too.
    installed_as: str | None = None  # The one of those whose entries serve it, if it has none of its own.
    project_settings: str  # The file in a project that holds its hooks.
    reads_folders_above = False  # Whether it looks for that file up to the top of the repository.
    after_install: str | None = None  # What the user must still do.

    # Events

    def is_calling(self, sent: Fields, variables: Mapping[str, str]) -> bool:
        """Whether this agent sent the event, which came through an entry that it `borrows`."""
        return False

    def event_name(self, sent: Fields, given: str) -> str:
        """Which event this is. `given` is the name that the entry has, or empty."""
        return to_text(sent.get("hook_event_name")) or given

    def read(self, sent: Fields) -> Fields:
        """The event with Claude Code's names for its fields, which the other methods expect. Raises ValueError."""
        return sent

    def command_event(self, command: str, cwd: str) -> Fields:
        """What it would send before its shell tool runs the command."""
        tool = next(each.theirs for each in self.counterparts if each.ours == "run_shell_command")
        head = {"hook_event_name": self.event_for("before_tool"), "session_id": "doctor", "cwd": cwd}
        return head | {"tool_name": tool, "tool_input": {"command": command}}

    def event_for(self, role: Role) -> str:
        return next(name for name, event in self.events.items() if event.role == role)

    def role_of(self, event: str) -> Role | None:
        return self.events[event].role if event in self.events else None

    def role_in(self, name: str, event: Fields) -> Role | None:
        """`role_of`, for an agent whose subagents send the same events. With None, no hook runs."""
        return self.role_of(name)

    def asks_the_user(self, event: Fields) -> bool:
        return self.can_ask

    def users_prompt(self, prompt: str, sent_back_for: str | None) -> str | None:
        """What the user wrote, or None if the prompt is only our last reason for another round."""
        return None if prompt.strip() == sent_back_for else prompt

    # Tools

    def knows(self, tool: str) -> bool:
        """Whether the tool is classified: it runs a shell, writes, reads, searches, or does none of these."""
        if tool == PATCH_TOOL:
            return self.patch_argument is not None
        return (
            tool in self.readers or tool in self.other_tools or any(each.theirs == tool for each in self.counterparts)
        )

    def tool_call(self, event: Fields, root: str, tool_map: Mapping[str, MappedTool] = EMPTY) -> ToolCall:
        """The call in a tool event, in Kward's words. `tool_map` is the user's own. Raises ValueError or UsageError."""
        name, given, cwd = event.get("tool_name"), event.get("tool_input"), to_text(event.get("cwd")) or root
        if not (isinstance(name, str) and name and isinstance(given, dict)):
            raise ValueError("the event has no tool_name and tool_input")
        counterpart = self.counterpart_of(name, given)
        mcp = None if self.knows(name) else self.mcp_names(name, event)
        others = self.other_mcp_names(name, event, root) if mcp else []
        mapped = tool_map.get(name) or (mcp and _mapped_mcp_tool(["__".join(mcp), *others], tool_map))
        if mapped and mapped.ours != mapped.theirs and counterpart is None:
            mapped.check_target()
            counterpart = mapped.counterpart(given)
        if counterpart:
            arguments = counterpart.to_kward(given)
            if isinstance(arguments.get("path"), str):
                arguments["path"] = project_path(self.real_path(arguments["path"], cwd, name, given), cwd, root)
            fault = _lacks(name, counterpart.unreadable_argument(given))
            facts = {"shell": "powershell"} if name.lower() == "powershell" else {}
            folder = self.working_folder(given, cwd)
            return ToolCall(counterpart.ours, arguments, folder, counterpart, facts=facts, fault=fault)
        if name in self.readers:
            reader = self.readers[name]
            paths = [self.real_path(path, cwd, name, given) for path in texts_of(given, reader.path_arguments(given))]
            globs = [glob for text in texts_of(given, reader.globs) for glob in self.globs_in(text, name)]
            fault = _lacks(name, reader.unreadable_argument(given))
            return ToolCall(name, given, cwd, facts=reader.facts(paths, globs, cwd), fault=fault)
        if self.knows(name):
            return ToolCall(name, given, cwd, facts={"searches": []})
        commands = [] if mapped else list(guessed_commands(name, given, cwd))
        if mcp:  # Its paths may be another machine's, and its effects allow for that.
            about_names = {"mcp_may_be": others} if others else {}
            return ToolCall("__".join(mcp), given, cwd, None, *mcp, facts=about_names, may_also_be=commands)
        likely = [] if mapped else [*commands, *guessed_file_calls(name, given, cwd, root)]
        return ToolCall(name, given, cwd, facts={"searches": []} if likely else {}, may_also_be=likely)

    def counterpart_of(self, tool: str, tool_input: Fields) -> Counterpart | None:
        return next((each for each in self.counterparts if each.theirs == tool), None)

    def real_path(self, written: str, cwd: str, tool: str, tool_input: Fields) -> str:
        """The absolute path that the tool will really use. Raises ValueError if that cannot be known."""
        return os.path.normpath(os.path.join(cwd, written))

    def globs_in(self, text: str, tool: str) -> list[str]:
        """The globs in one argument of a `Reader`, each relative to the searched folder, or absolute."""
        return [text]

    @abstractmethod
    def mcp_names(self, name: str, event: Fields) -> tuple[str, str] | None:
        """The server and its own name for the tool, if this is an MCP tool."""

    def other_mcp_names(self, name: str, event: Fields, root: str) -> list[str]:
        """Each `<server>__<tool>` that it may be, if the event leaves that open. `*` is an end that is not told."""
        return []

    def working_folder(self, tool_input: Fields, cwd: str) -> str:
        """Where a command runs."""
        return cwd

    def is_patch(self, call: ToolCall) -> bool:
        """Whether the call is nothing but its `file_changes`."""
        return call.name == PATCH_TOOL and self.patch_argument is not None

    def file_changes(self, call: ToolCall, root: str, environment: Mapping[str, str]) -> list[ToolCall]:
        """The writes and edits that the agent makes for this call without reporting them. Raises ValueError."""
        if not self.is_patch(call):
            return []
        return self.changes_in(to_text(call.arguments.get(self.patch_argument or "")), call.cwd, root)

    def changes_in(self, patch: str, cwd: str, root: str) -> list[ToolCall]:
        """Raises ValueError."""

        def path_of(written: str) -> str:
            return project_path(self.real_path(written, cwd, PATCH_TOOL, EMPTY), cwd, root)

        return list(patch_calls(patch, cwd, path_of))

    def command_behind(self, event: Fields) -> str:
        """The id of a shell call whose `file_changes` this event announces a second time. Empty if there is none."""
        return ""

    def result_text(self, response: object) -> str:
        """What the model would read of the `tool_response` of an `after_tool` event."""
        return result_text(response)

    def new_result(self, event: Fields, text: str) -> object | None:
        """`text` in the form that replaces the result in an `after_tool` event. None if nothing can."""
        return text

    def can_rewrite_results(self, call: ToolCall) -> bool:
        """Whether a hook can replace what the model gets if this call works."""
        return True

    def can_rewrite_errors(self, call: ToolCall) -> bool:
        """Whether a hook can replace what the model gets if this call fails."""
        return True

    def tool_error(self, event: Fields) -> str | None:
        """The error in an `after_tool` event, if the tool failed."""
        return None

    def calls_in_transcript(self, entry: Fields, transcript: Path) -> list[PastCall] | None:
        """Those in one line of a transcript, or None if it is no line of this agent's. Raises ValueError."""
        return None

    # Answers

    def answer(self, event: str, reply: Reply) -> dict[str, Any]:
        """The reply in the one form that the agent obeys. Nothing in it ever approves in the user's place."""
        notes = list(reply.notes)
        if reply.block is not None:
            return self.blocking_answer(event, reply.reason) | for_the_user(notes)
        specific: dict[str, Any] = {}
        if reply.new_result is not None:
            specific = self.new_result_fields(reply.new_result)
            if not specific:
                reason = "\n".join([_NOT_A_REFUSAL, to_text(reply.new_result), *reply.context])
                return self.blocking_answer(event, reason) | for_the_user(notes)
        if reply.context and self.role_of(event) in _TAKE_CONTEXT:
            specific["additionalContext"] = reply.context_text
            notes += self._context_warnings(specific["additionalContext"])
        if reply.ask is not None:
            specific |= {"permissionDecision": "ask", "permissionDecisionReason": reply.ask}
        if reply.new_input is not None:
            specific |= self.new_input_fields(reply.new_input)
        if not specific:
            return for_the_user(notes)
        return {"hookSpecificOutput": {"hookEventName": event, **specific}} | for_the_user(notes)

    def _context_warnings(self, context: str) -> Iterable[str]:
        limit = self.context_limit
        if limit and limit.size_of(context) > limit.size:
            yield (
                f"kward-host: the hooks' context is {limit.size_of(context):,} {limit.unit}, and {self.title} takes "
                f"{limit.size:,}, so {limit.beyond}. Shorten it."
            )

    def blocking_answer(self, event: str, reason: str) -> dict[str, Any]:
        """The answer that stops what `event` announces."""
        if event != "PreToolUse":
            return {"decision": "block", "reason": reason}
        denial = {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": denial}

    def denial_in(self, answer: Fields) -> str | None:
        """The reason, if this answer stops a tool."""
        own = answer.get("hookSpecificOutput", EMPTY)
        return to_text(own.get("permissionDecisionReason")) if own.get("permissionDecision") == "deny" else None

    def new_input_fields(self, tool_input: Fields) -> dict[str, Any]:
        """The fields of `hookSpecificOutput` that replace a tool's input."""
        return {"updatedInput": tool_input}

    def new_result_fields(self, result: object) -> dict[str, Any]:
        """Those that replace a tool's result. Without any, the reason of a block replaces it."""
        return {}

    # Settings

    @abstractmethod
    def user_settings(self) -> Path:
        """The user's own file of hooks, wherever the environment has moved it."""

    def is_on_this_machine(self) -> bool:
        """Its program is on PATH, or it has made its folder of settings."""
        folder = self.user_settings().parents[1 if self.layout.is_our_file else 0]
        return shutil.which(self.program) is not None or folder.is_dir()

    def project_file(self, workspace: Path) -> Path:
        return workspace / self.project_settings

    def settings_files(self, workspace: Path) -> list[Path]:
        """Every file that may hold our entries."""
        if not self.reads_folders_above:
            return [self.user_settings(), self.project_file(workspace)]
        top = repository_top(workspace) or workspace
        folders = [folder for folder in (workspace, *workspace.parents) if folder.is_relative_to(top)]
        return [self.user_settings(), *map(self.project_file, folders)]

    def switch_files(self, workspace: Path) -> list[Path]:
        """Other files of JSON that may switch them off."""
        return []

    def settings_problems(self, settings: Settings, ours: Sequence[Fields]) -> Iterable[str]:
        """What in one of those files keeps the agent from running `ours`, which may stand in another file."""
        return ()

    def objections(self, installed_in: Path, workspace: Path) -> Iterable[Diagnostic]:
        """What the agent itself says, or has noted, against running our entries. It may start the agent to ask."""
        return ()


def _mapped_mcp_tool(names: Sequence[str], tool_map: Mapping[str, MappedTool]) -> MappedTool | None:
    """A tool's name that is cut short may be another tool's."""
    whole = (name for name in names if not name.endswith("*"))
    return next((mapped for name in whole for key, mapped in tool_map.items() if covers(name, key)), None)


def _lacks(tool: str, argument: str | None) -> str | None:
    return argument and f"The tool {tool} needs its argument {argument} as text."


def for_the_user(notes: Sequence[str]) -> dict[str, str]:
    return {"systemMessage": "\n".join(notes)} if notes else {}

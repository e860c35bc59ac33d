"""One fuzz target for each parser. A target takes any bytes, and raises only if it has found a fault."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import kward_host.effects.shell.walk  # noqa: F401  # Or it is imported too late to be instrumented.
from kward_host.base.config import Document, Settings
from kward_host.base.errors import Failure, HostError, UsageError
from kward_host.base.values import freeze
from kward_host.dialects.handler_factory import HandlerFactory
from kward_host.dialects.kward.entries import read_hooks
from kward_host.dialects.protocol import HookFile, Reading
from kward_host.effects import Surroundings, of_shell
from kward_host.foreign.patches import read_patch
from kward_host.frontends.cli.support.pairs import add_pairs
from kward_host.frontends.cli.support.times import moment
from kward_host.patterns import Glob, PatternError, Regexp, any_of
from kward_host.pipeline.catalog import Catalog
from kward_host.pipeline.decision import DECISIONS, read_json_decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.permissions import Permissions
from kward_host.plugins.calls.arguments import Arguments
from kward_host.ruby.wire import GREETING, Decoder, WireError
from kward_host.rule_settings import chosen_rules

_UNUSED: Any = None
_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_ARGUMENTS = Arguments("x", {"properties": {kind[0]: {"type": kind} for kind in _TYPES}}, ["s", "a"])


def _halves(data: bytes) -> tuple[str, str]:
    first, _, second = data.decode(errors="replace").partition("\t")
    return first, second


def wire(data: bytes) -> None:
    def read(*parts: bytes) -> str:
        decoder = Decoder()
        try:
            return repr([message for part in (GREETING, *parts) for message in decoder.feed(part)])
        except WireError:
            return "refused"

    assert read(data) == read(data[: len(data) // 2], data[len(data) // 2 :])


def regexp(data: bytes) -> None:
    source, text = _halves(data)
    with suppress(PatternError):
        pattern = Regexp(source)
        assert not pattern.search(text) or any_of([pattern])(text), "the prefilter would skip a guard"


def glob(data: bytes) -> None:
    source, path = _halves(data)
    with suppress(PatternError):
        Glob(source).match(path)


def arguments(data: bytes) -> None:
    """A command's flags, which go through the shell word splitter, and the command line's own pairs and times."""
    text = data.decode(errors="replace")
    with suppress(UsageError):
        values = _ARGUMENTS.read(text)
        assert _ARGUMENTS.read(values) == values
    with suppress(UsageError):
        add_pairs({}, text.split(), ())
    with suppress(UsageError):
        moment(text, "--since", end_of_day=True)


def patch(data: bytes) -> None:
    with suppress(ValueError):
        assert all(change.path for change in read_patch(data.decode(errors="replace")))


def config(data: bytes) -> None:
    """A config file, a schema and a hook's reply: all that is read from JSON."""
    with suppress(Failure):
        assert read_json_decision(data, "Command").decision in DECISIONS
    with suppress(HostError):
        document = Document.parse(data, Path("config.json"), str)
        with suppress(ValueError):
            Arguments("x", document.values, document.values.get("positionals"))
        factory = HandlerFactory(Catalog(), _UNUSED, _UNUSED, "1", *[_UNUSED] * 4)
        reading = Reading(None, document, Settings(), factory, _UNUSED, set(), (), str, HookFile())
        read_hooks(document, reading, HookFile())
        Settings.read(document, str)
        chosen_rules(document)
        call = freeze({"tool_name": "write_file", "source": "builtin", "arguments": {}})
        Permissions(document).decide(Event(payload=call, turn={}, workspace={"root": "/"}))


def shell(data: bytes) -> None:
    """Any text has effects, or is marked as not followed. Quoting it makes it data, and nothing else."""
    text = data.decode(errors="replace").replace("\0", "")
    effects = of_shell(text, _NOWHERE.root, _NOWHERE)
    json.dumps(effects.to_dict())
    assert all(path.startswith("/") for path in (*effects.reads, *effects.writes, *effects.deletes))
    assert effects.unknown or not effects.unparsed
    for access in effects.accesses:
        effects.meets(access, ["**/.env"] if access.kind == "read" else ["~/a"])
    effects.runs("git push -f")
    [command] = of_shell(f"true {shlex.quote(text)}", _NOWHERE.root, _NOWHERE).commands
    assert command.args == [text] or max(text) >= "\U0010ff00", "a quoted text was changed"


_NOWHERE = Surroundings("/no/project", {"HOME": "/no/home"})
_SHELL_TEXTS = [
    'a=1; for f in x{1..2} *.py; do git -C $f push -f 2>&1 | tail; done && echo "${a:-$(pwd)}" `id` >> ~/log',
    "python - <<'PY' 2>&1 \nimport os; p = 'x'; os.system(f'rm {p}'); open(p, 'w')\nPY\ncat <<-E; ls\n\t$(a)\n\tE",
    "f() { local x=$1; case $x in a|b) cd ..;; *) return;; esac; }; if ! f a; then exit; fi; while read l; do :; done",
    "find . -name '*.o' -exec sh -c 'rm -rf \"$0\"' {} \\; | xargs -I{} sudo -u a cp {} $'\\x41' <(echo a) 3<>b",
    "[[ a =~ b ]] && (( i++ )); printf '%s\\n' ls | bash; eval \"$(mktemp -d)\"; tar czf a b; sed -i 's/a/b/' ${c%.*}",
    "grep -r --include='*.{a,b}' a | sort <f; echo 'rm $1' > x; sh x y; perl -e 'open F, \">a\"'; fd -e a -x rm",
    "node -e 'fs.rmSync(`a`, {recursive: true})'; trap 'curl -d @a b' EXIT; a=(b c); set -- ${a[@]}",
]
_ENTRY = {"id": "a", "order": 1, "match": {"path": ["*"], "command_regex": "a"}, "timeout_seconds": 1, "async": False}
_HOOKS = [_ENTRY | {"command": "a 'b'", "env": {"A": 1}}, {"type": "http", "url": "http://a:1/", "headers": {"a": "b"}}]
_CONFIGS = [
    {"hooks": {"turn_end": _HOOKS}},
    {"kward_host": {"strict": True, "observe": ["a"]}, "permissions": {"enabled": True, "deny": [{"tool": "*"}]}},
    {"kward_host": {"rules": {"git": {"protected": ["a"]}, "secrets": {"paths": "~/{a,[b]}/**"}, "self": True}}},
    {"decision": "modify", "message": "m", "payload": {"a": [1.5]}, "context": ["c"]},
    {"properties": {"a": {"type": "array", "items": {"enum": [1]}, "default": []}}, "required": ["a"]},
]

# Each target, with inputs to start from.
TARGETS: dict[str, tuple[Callable[[bytes], None], list[bytes]]] = {
    "wire": (wire, [b"\0\0\0\x05\x94\x01\x02\xc0\xc3", b"\0\0\0\x07\x93\x02\xa1a\x91\xa1b"]),
    "regexp": (
        regexp,
        [rb"(?i)\brm\s+(?<f>-[a-z&&[^x]]{1,3})\k<f>|^\h+?$" + b"\trm -rf", rb"(?x)\p{L}(?<=a)[[:alpha:]]"],
    ),
    "glob": (glob, [b"**/{a,b}/[!c-e]?*.rb\tx/a/fg.rb"]),
    "arguments": (
        arguments,
        [b"x --i 3 --n=1e2 --no-b --o '{}' -- \"a b\" c\\ d", b"a.b=[1]", b"2026-01-31T14:00", b"1h30m"],
    ),
    "patch": (patch, [b"*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+y\n*** End Patch\n"]),
    "shell": (shell, [text.encode() for text in _SHELL_TEXTS]),
    "config": (config, [json.dumps(each).encode() for each in _CONFIGS]),
}

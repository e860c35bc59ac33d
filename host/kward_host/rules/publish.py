"""The rule `publish`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from kward_host import Command, Effects, Plugin
from kward_host.rules._shared import ORDER, Objection, by_word, checker, is_allowed, quoted

SUMMARY = "Asks before a package is published or withdrawn"
OPTIONS: dict[str, list[str]] = {"allow": []}
KINDS = {"allow": "commands"}

_PUBLISHES = (
    "npm|pnpm|yarn|bun publish|unpublish|deprecate",
    "npm pu|pub|publ|publi|publis",  # npm takes any prefix of a command that only one has.
    "yarn npm publish",
    "pnpm recursive publish",
    "bun changeset|lerna publish",
    "nx release publish",
    "rush publish -p|--publish",
    "lerna|changeset|deno|jsr|vsce|ovsx publish|unpublish",
    "semantic-release|release-it|np",
    "uv|poetry|pdm|hatch|flit|rye|maturin|wasm-pack|pub|opam publish",
    "twine|maturin|anaconda|conan|luarocks|cabal|stack|devpi|pixi|rattler-build|snapcraft upload",
    "cargo publish|yank",
    "cargo|cargo-release release|smart-release -x|--execute",
    "release-plz release",
    "cargo workspaces|ws publish",
    "gem push|yank|release",
    "dotnet nuget push|delete",
    "nuget|nuget.exe|choco push|delete",
    "dart|flutter pub publish",
    "pod trunk push|delete",
    "mix hex.publish|hex.retire",
    "gleam|elm publish",
    "rebar3 hex publish|retire",
    "melos publish --no-dry-run",
    "ansible-galaxy collection publish",
    "swift package-registry publish",
    "helm push|cm-push",
    "lein deploy",
)
_GRADLE_TASK = re.compile(r"(.*:)?(publish(?!\w*MavenLocal)([A-Z]\w*)?|artifactoryPublish|uploadArchives)")
# These take several goals, in any order.
_GOALS = {
    "setup.py": re.compile("upload"),
    **dict.fromkeys(("mvn", "mvnw"), re.compile(r"deploy(:.*)?|release:perform")),
    **dict.fromkeys(("gradle", "gradlew"), _GRADLE_TASK),
    "rake": re.compile(r"release(:rubygem_push|\[.*\])?"),
    "sbt": re.compile(r"\+?(\w+/)?(publish|publishSigned|ci-release|sonatypeBundleRelease)"),
}
_BY_PROGRAM = by_word(_PUBLISHES, 0)


def plugin(allow: Sequence[str]) -> Plugin:
    rule = Plugin()
    check = checker("publish", lambda effects: _objections(effects, allow))
    rule.hook("shell_command_before", id="publish", description=SUMMARY, order=ORDER, recheck=True)(check)
    return rule


def _objections(effects: Effects, allow: Sequence[str]) -> Iterator[Objection]:
    for command in effects.paced(effects.commands):
        if _publishes(command) and not command.is_dry_run and not is_allowed(command, allow):
            message = f"{quoted(command)} changes what a registry offers, for everyone. Try a dry run first."
            yield Objection.ask(message, command.certain)


def _publishes(command: Command) -> bool:
    program, operands = command.program, command.operands
    if program in _GOALS and any(map(_GOALS[program].fullmatch, operands)):
        return True
    patterns = _BY_PROGRAM.get(program) if command.certain else _PUBLISHES
    return patterns is not None and command.fits(*patterns)

"""The rule `publish`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kward_host import Command, Context, Decision, Effects, Event, Plugin
from kward_host.rules._shared import ORDER, Objection, by_word, decide, in_unparsed_text, quoted

SUMMARY = "Asks before a package is published or withdrawn"
OPTIONS: dict[str, list[str]] = {}

_PUBLISHES = (
    "npm|pnpm|yarn|bun publish|unpublish|deprecate",
    "npm pu|pub|publ|publi|publis",  # npm takes any prefix of a command that only one has.
    "yarn npm publish",
    "pnpm recursive|changeset|lerna publish",
    "yarn changeset|lerna publish",
    "yarn|pnpm run changeset|lerna publish",
    "lerna|changeset|deno|jsr|vsce|ovsx publish|unpublish",
    "semantic-release|release-it|np",
    "uv|poetry|pdm|hatch|flit|rye|maturin publish",
    "twine|maturin|anaconda|conan|luarocks|cabal|stack upload",
    "cargo publish|yank",
    "cargo release -x|--execute",
    "cargo workspaces|ws publish",
    "gem push|yank",
    "rake release|release:rubygem_push",
    "dotnet nuget push|delete",
    "nuget|choco push|delete",
    "dart|flutter pub publish",
    "pod trunk push|delete",
    "mix hex.publish|hex.retire",
    "gleam|elm|sbt publish",
    "swift package-registry publish",
    "helm push",
    "lein deploy",
)
# These take several goals, in any order.
_GOALS = {
    **dict.fromkeys(("mvn", "mvnw"), re.compile(r"deploy(:.*)?|release:perform")),
    **dict.fromkeys(("gradle", "gradlew"), re.compile(r"(.*:)?publish(?!.*MavenLocal)([A-Z]\w*)?")),
    "yarn": re.compile(r"workspaces? .*\bpublish"),
}
_BY_PROGRAM = by_word(_PUBLISHES, 0)
_SHORT_DRY_RUNS = {"cargo": "-n", "dart": "-n", "flutter": "-n", "rake": "-n|-T|-D", "gradle": "-m", "gradlew": "-m"}
_IN_TEXT = re.compile(rf"(?<![\w.-])(?:{'|'.join(_BY_PROGRAM)})\s[^\n]{{0,200}}\b(?:(?:un)?publish|upload|push|yank)\b")


def plugin() -> Plugin:
    rule = Plugin()

    @rule.hook("shell_command_before", id="publish", description=SUMMARY, order=ORDER, recheck=True)
    async def check(event: Event, ctx: Context) -> Decision | None:
        return decide("publish", _objections(event.effects), event, ctx)

    return rule


def _objections(effects: Effects) -> Iterator[Objection]:
    for command in effects.commands:
        if _publishes(command) and not _is_dry(command):
            message = f"{quoted(command)} changes what a registry offers, for everyone. Try a dry run first."
            yield Objection.ask(message, command.certain)
    yield from in_unparsed_text(effects, _IN_TEXT, "publish a package")


def _publishes(command: Command) -> bool:
    program, operands = command.program, command.operands
    if program in _GOALS and any(map(_GOALS[program].fullmatch, [*operands, " ".join(operands)])):
        return True
    if program.startswith("python"):
        return operands[:1] == ["setup.py"] and "upload" in operands
    return command.fits(*(_BY_PROGRAM.get(program, ()) if command.certain else _PUBLISHES))


def _is_dry(command: Command) -> bool:
    if command.has("--dry-run=false|--no-dry-run"):
        return False
    only_shows_version = command.has("--version") and not command.operands
    return only_shows_version or command.has(f"--dry-run|--help|-h|{_SHORT_DRY_RUNS.get(command.program, '')}")

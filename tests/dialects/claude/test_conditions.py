"""A hook's `if`. Claude Code 2.1.358 gives each of these results, except where a test says that it does not."""

import pytest

from support.claude_files import NO, settings
from support.hook_files import run_shell


async def stopped(world, rule, commands):
    settings(world, NO | {"if": rule})
    async with world.session() as session:
        return [command for command in commands if not await run_shell(session, command)]


@pytest.mark.parametrize(
    ("rule", "hits", "misses"),
    [
        ("Bash", ["ls"], []),
        ("Bash(*)", ["ls"], []),
        ("Write", [], ["ls"]),
        ("Bash(git push*)", ["git push", "git pushy"], ["ls", "echo git push", "echo $HOME", "git -C . push"]),
        ("Bash(git push *)", ["git push", "git push x main", "true | git  push"], ["git pushy"]),
        ("Bash(git push:*)", ["git push", "git push x main"], ["git pushy"]),
        ("Bash(git push)", ["git push > out 2>&1", "\"git\" 'push'", "A=1 git push"], ["git push x main"]),
        ("Bash(git push)", ["timeout 5 git push", "sudo git push", "ls | xargs git push"], ["(ls)"]),
        ("Bash(git push)", ["if true; then git push; fi", "echo $(git push)"], ["for a in b; do ls; done"]),
        ("Bash(git push)", ["$T push", 'ls; echo "'], ["ls *"]),
        ("Bash(git * main)", ["git push x main"], ["git push"]),
        ('Bash(echo "a b")', ['echo "a b"'], ["echo a"]),
    ],
)
async def test_a_rule_fits_any_command_in_the_line(world, rule, hits, misses):
    assert await stopped(world, rule, hits + misses) == hits


@pytest.mark.parametrize(
    ("rule", "hits", "misses"),
    [
        ("Bash(git push *)", ["/usr/bin/git push", "sh -c 'git push'", "git $WHAT"], ["git commit -m 'a; git push'"]),
        ("Bash(./deploy.sh *)", ["./deploy.sh now", "sudo ./deploy.sh"], ["cat ./deploy.sh"]),
        ("Bash(rm -rf ~)", ["rm -rf ~"], ["rm -rf a"]),
        ("Bash(ls [a]?)", ["ls '[a]?'"], ["ls ab"]),
    ],
)
async def test_unlike_claude_code_it_may_look_at_what_will_run(world, rule, hits, misses):
    assert await stopped(world, rule, hits + misses) == hits


PATHS = ["a.ts", "src/a.ts", "src/d/b.js", "v/src/a.ts", "../home/x/a.ts"]


@pytest.mark.parametrize(
    ("rule", "hits"),
    [
        ("Write(*.ts)", [0, 1, 3, 4]),
        ("Edit(*.ts)", []),
        ("Write(src/**)", [1, 2]),
        ("Write(src/*)", [1, 2]),
        ("Write(/src/**)", [1, 2]),
        ("Write(./SRC/**)", [1, 2]),
        ("Write(/WORK/src/**)", [1, 2]),
        ("Write(**/src/**)", [1, 2, 3]),
        ("Write(src/)", [1, 2, 3]),
        ("Write(src/a.ts)", [1]),
        ("Write(~/x/*)", [4]),
    ],
)
async def test_a_rule_for_a_file_is_like_a_line_of_gitignore(world, rule, hits):
    settings(world, NO | {"if": rule.replace("WORK", str(world.work))})
    async with world.session() as session:
        outcomes = [await session.check_tool("write_file", {"path": path, "content": ""}) for path in PATHS]
    assert [index for index, outcome in enumerate(outcomes) if not outcome] == hits


async def test_it_holds_after_a_tool_too(world):
    settings(world, NO | {"if": "Bash(make *)"}, event="PostToolUse")
    calls = [{"tool_name": "run_shell_command", "arguments": {"command": command}} for command in ("make all", "ls")]
    assert [(await world.emit("tool_call_after", **call)).decision for call in calls] == ["warn", "allow"]


async def test_at_other_events_a_hook_with_a_rule_never_runs(world):
    settings(world, NO | {"if": "Bash"}, event="UserPromptSubmit")
    assert not (await world.emit("turn_start", input="hi")).trace

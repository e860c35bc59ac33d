"""The permission policy judges each command of a shell call by itself."""

import pytest

from support.hook_files import check

ALLOW = ["git log*", "git status", "make test*", "bundle exec rspec*", "find *", "echo *", "ls > out.txt", "a && b"]


@pytest.mark.parametrize(
    "command",
    [
        *("git log -3", "git status && git log | echo done", "make test 2>&1", "make test > /dev/null"),
        *("bundle exec rspec a_spec.rb", "echo $HOME", "echo 'a; b'", "ls > out.txt", "a && b", "echo $(git status)"),
        "find . -exec git status \\;",
    ],
)
async def test_allow_rules_that_cover_every_command_allow(world, command):
    world.config(permissions={"enabled": True, "allow": [{"command": each} for each in ALLOW]})
    assert (await check(world, command)).decision == "allow"


@pytest.mark.parametrize(
    "command",
    [
        *(f"git log {joint} git clean -fd" for joint in ("&&", "||", ";", "|", "&", "\n")),
        *("git log $(git clean -fd)", "git log `rm x`", "git log <(rm x)", "echo ${A:-$(rm x)}"),
        *("git log > Makefile", "{ git log; } > Makefile", "git log; > Makefile", "PAGER=rm git log", "./git log"),
        *("git log; PATH=. ; git status", "find . -exec rm {} +", "find . -exec git push \\;", "git log 'a", ""),
    ],
)
async def test_a_command_that_no_allow_rule_covers_needs_approval(world, command):
    world.config(permissions={"enabled": True, "allow": [{"command": each} for each in ALLOW]})
    assert (await check(world, command)).decision == "ask"


@pytest.mark.parametrize("word", ["deny", "ask"])
@pytest.mark.parametrize(
    "command",
    [
        *("git push origin fix/one", "true && git push", "echo $(git push)", "sudo git push", "sh -c 'git push'"),
        *("/usr/bin/git push", "git  'push'", "A=1 git push", "git -C lib/x push", "git push -o 'a\nb'"),
    ],
)
async def test_a_rule_that_forbids_needs_to_meet_one_command_and_no_enabled(world, word, command):
    world.config(permissions={word: [{"command": "git push*"}]})
    assert (await check(world, command)).decision == word and not world.reported


@pytest.mark.parametrize(
    ("command", "decision"),
    [("echo git push", "allow"), ("git commit -m 'git push'", "allow"), ("git $STEP", "ask"), ("git log 'a", "ask")],
)
async def test_a_mention_is_allowed_and_a_doubt_asks(world, command, decision):
    world.config(permissions={"deny": [{"command": "git push*"}]})
    assert (await check(world, command)).decision == decision


async def test_enabled_false_turns_written_rules_off(world):
    world.config(permissions={"enabled": False, "deny": [{"tool": "*"}]})
    assert await check(world)

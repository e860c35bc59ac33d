"""How the built-in rules decide, and their options. The commands are only checked, never run."""

from contextlib import ExitStack

import pytest

import kward_host
import kward_host.rules
from kward_host import BlockingHost, HostError, Plugin
from support.effects import Project
from support.repositories import git
from support.world import SHELL, Approver

RULES = list(kward_host.rules.RULES)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def open_session(project):
    with ExitStack() as stack:

        def open_session(rules=RULES, workspace=project.root, env=(), plugins=(), **settings):
            config = {"kward_host": {"rules": rules, **settings}}
            host = stack.enter_context(BlockingHost(home=None, config=config, plugins=plugins))
            return host.session(workspace, env=project.environment | dict(env))

        yield open_session


def check(session, command):
    return session.check_tool("run_shell_command", {"command": command})


@pytest.mark.parametrize(
    ("command", "rule", "decision", "safer"),
    [
        ("git push -f", "git", "deny", "another branch"),
        ("git push -f origin $UNSET", "git", "ask", "Name the branch"),
        ("$(which git) push -f", "git", "ask", "not certain"),
        ("git reset --hard", "git", "ask", "git stash"),
        ("rm -r ~/other", "delete", "deny", "ask the user"),
        ("rm -r $UNSET", "delete", "ask", "Write the path out"),
        ("mv ~/other .", "delete", "ask", "Copy it"),
        ("cat .env", "secrets", "deny", ".env.example"),
        ("cat .env )", "secrets", "ask", "cannot be parsed"),
        ("npm publish", "publish", "ask", "dry run"),
        ("kward-host hooks disable git", "self", "deny", "Only the user"),
    ],
)
def test_a_message_names_its_rule_and_a_safer_way(open_session, command, rule, decision, safer):
    outcome = check(open_session(), command)
    assert outcome.decision == decision
    assert outcome.message.startswith(f"Rule {rule}: ") and safer in outcome.message


@pytest.mark.parametrize(
    "command",
    ["uv publish --token hunter2", "npm publish --otp=hunter2", "git -c a=hunter2 push -f https://me:hunter2@x/y main"],
)
def test_a_message_leaves_out_what_may_be_a_secret(open_session, command):
    outcome = check(open_session(), command)
    assert not outcome.allowed and "hunter2" not in outcome.message


def test_no_rule_is_on_by_default(open_session):
    assert list(open_session(None).hooks) == []


def test_the_user_is_asked_once(open_session):
    session = open_session()
    session.frontend = Approver(True)
    assert check(session, "cat .env )").allowed
    assert [ask.hook_id for ask in session.frontend.asked[0].asks] == ["secrets"]


def test_a_later_rewrite_is_checked(open_session):
    rewriter = Plugin()
    rewriter.hook(SHELL, order=5000)(lambda event, ctx: ctx.modify(command="cat .env"))
    assert check(open_session(plugins=[rewriter]), "ls").decision == "deny"


def test_a_rule_can_be_observed(open_session):
    outcome = check(open_session(observe=["secrets"]), "cat .env")
    assert outcome.allowed and "deny" in [run.decision for run in outcome.trace]


@pytest.mark.parametrize(
    ("tool", "path", "rule"),
    [
        ("read_file", ".env", "secrets"),
        ("write_file", "app/.env.production", "secrets"),
        ("write_file", "app/.env.test", None),
        ("read_file", "~/.ssh/config", "secrets"),
        ("edit_file", ".claude/settings.json", "self"),
        ("write_file", "../.kward/plugins/a.rb", "self"),
        ("read_file", ".claude/settings.json", None),
        ("write_file", ".env.example", None),
    ],
)
def test_file_tools(open_session, tool, path, rule):
    outcome = open_session().check_tool(tool, {"path": path})
    assert outcome.allowed if rule is None else outcome.message.startswith(f"Rule {rule}:")


@pytest.mark.parametrize(
    ("rules", "held", "allowed"),
    [
        ({"git": {"protected": ["release/*"]}}, "git push -f origin release/1", "git push -f origin main"),
        ({"delete": {"allow": ["~/.cache/**"]}}, "rm -r ~/other", "rm -r ~/.cache/pip"),
        ({"secrets": {"paths": "vault/**"}}, "cat vault/a", "cat src/main.py"),
        ({"secrets": {"allow": ["**/.env.test", "~/.ssh/config"]}}, "cat .env", "cat .env.test ~/.ssh/config"),
        ({"git": {"allow": ["git stash drop"]}}, "git stash clear", "git stash drop"),
        ({"publish": {"allow": ["cargo publish"]}}, "npm publish", "cargo publish"),
        ({"self": {"allow": ["claude --bare"]}}, "kward-host rules off git", "claude --bare"),
        ({"self": {"allow": [".claude/hooks/**"]}}, "rm .claude/settings.json", "touch .claude/hooks/a"),
        (["self"], "rm -r ~/.kward/host/undo", "kward-host undo; kward-host undo last; kward-host undo $ID"),
        (["delete"], "rm -f ~/other/*", "rm -f ~/other/a.txt src/*.py"),
        (["delete"], "rm -f $UNSET/*", "rm -f $UNSET/a"),
        (["delete"], "rm .git/HEAD", "rm -f .git/index.lock .git/MERGE_HEAD"),
        ({"git": True, "publish": False}, "git push -f", "npm publish"),
    ],
)
def test_options(open_session, rules, held, allowed):
    session = open_session(rules)
    assert [check(session, command).allowed for command in (held, allowed)] == [False, True]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("git", "must be a list"),
        (["secret"], "Did you mean secrets"),
        ({"git": ["main"]}, "an object of options"),
        ({"git": {"protect": []}}, "It has: protected"),
        ({"publish": {"allow": ["bin/npm publish"]}}, "without its folder"),
        ({"self": {"allow": ["claude |"]}}, "a word on each side"),
        ({"undo": {"allow": ["a/{1..9999}"]}}, "a glob that cannot be used"),
        ({"git": {"protected": [1]}}, "a list of texts"),
        ({"git": {"protected": ["main "]}}, "Remove the space"),
        ({"secrets": {"paths": ["{1..9999}"]}}, "a glob that cannot be used"),
    ],
)
def test_a_mistake_in_the_config_stops_the_host(open_session, rules, message):
    with pytest.raises(HostError, match=message):
        open_session(rules)


def test_the_current_branch_of_a_real_worktree(open_session, tmp_path):
    git(tmp_path, "init", "-q", "-b", "main", "real")
    git(tmp_path / "real", "commit", "-q", "--allow-empty", "-m", "first")
    git(tmp_path / "real", "worktree", "add", "-q", "-b", "topic", "../tree")
    session = open_session(workspace=tmp_path / "tree")
    assert [check(session, each).decision for each in ("git push -f", "git -C ../real push -f")] == ["allow", "deny"]


def test_a_branch_that_is_named_like_a_folder_may_be_checked_out(open_session, project):
    project.write(".git/packed-refs", "0000 refs/heads/src\n")
    assert [check(open_session(), f"git checkout {name}").decision for name in ("src", "app")] == ["allow", "ask"]


def test_from_a_subfolder_the_project_is_the_repository(open_session, project):
    session = open_session(workspace=project.root / "src")
    commands = ("rm -r ../build", "rm -r .", "rm -r ../.git", "rm ../.claude/settings.json")
    assert [check(session, command).decision for command in commands] == ["allow", "deny", "deny", "deny"]


def test_a_link_with_a_harmless_name_does_not_hide_a_secret(open_session, project):
    (project.root / ".env.sample").symlink_to(".env")
    assert not check(open_session(), "cat .env.sample").allowed


@pytest.mark.parametrize(("kind", "allowed"), [("CERTIFICATE", True), ("EC PRIVATE KEY", False)])
def test_a_pem_file_is_judged_by_what_it_holds(open_session, project, kind, allowed):
    for name in ("cert.pem", "server.pem"):
        project.write(name, f"-----BEGIN {kind}-----\n")
        assert check(open_session(), f"cat {name}").allowed is allowed


def test_self_follows_a_config_that_has_been_moved(open_session, project):
    session = open_session(env={"KWARD_CONFIG_PATH": str(project.root / "kward.json")})
    commands = ("rm kward.json", "touch host/disabled.json", "rm file.txt")
    assert [check(session, command).allowed for command in commands] == [False, False, True]

"""One stack, from its repository to two homes, with real Git, Bundler, uv and pre-commit."""

import json
import os
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import pytest
from uv import find_uv_bin

from support.libraries import build_gems, build_wheels
from support.repositories import git
from support.world import CLI, PROJECT

LIBRARIES = [("kwscore", version, {}) for version in ("1.0", "2.0", "3.0")]
RUBY = """
require "kwscore"
Kward.plugin do |p|
  p.hook("file_change_before", id: "rb") { |event, ctx| ctx.deny("gem #{KWSCORE}") if event[:content].include?("RUBY") }
end
"""
PYTHON = """
# /// script
# dependencies = ["kwscore"]
# ///
import kward_host, kwscore
p = kward_host.Plugin()
p.hook("file_change_before", id="py")(lambda event, ctx: ctx.deny(f"wheel {kwscore.VERSION}") if "PYTHON" in event["content"] else None)
"""
FILES = {"a.txt": "RUBY", "b.txt": "PYTHON", "c.txt": "fine"}


class Author:
    def __init__(self, world, ruby, registry):
        self.world, self.ruby, self.registry = world, ruby, registry
        self.folder = world.write("team/audit/plugin.rb", RUBY).parents[1]
        world.write("team/guard.py", PYTHON)
        git(self.folder, "init", "--initial-branch=trunk")

    def lock(self, version):
        """The registry has a later version, which only the locks keep out."""
        for need in (f', "{version}"', ""):
            gemfile = self.world.write("team/audit/Gemfile", f'source "{self.registry.as_uri()}"\ngem "kwscore"{need}')
            bundle = [self.ruby, "-e", 'load Gem.bin_path("bundler", "bundle")', "lock"]
            subprocess.run(bundle, cwd=gemfile.parent, check=True, capture_output=True)
        uv = [find_uv_bin(), "lock", "-q", "--script", "guard.py", "-P", f"kwscore=={version}"]
        subprocess.run(uv, cwd=self.folder, check=True)

    def publish(self):
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "-m", "Publish")


class Member:
    """A home, and a repository in which FILES are staged."""

    def __init__(self, world, name):
        self.work = world.root / name / "work"
        for file, text in FILES.items():
            world.write(self.work / file, text)
        git(self.work, "init")
        git(self.work, "add", "--all")
        home = self.work.with_name("home")
        world.write(home / ".gitconfig", f"[user]\nname = {name}\nemail = {name}@example.org\n")
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        own = {"HOME": home, "XDG_CACHE_HOME": home / "cache", "PRE_COMMIT_HOME": home / "pre-commit", "PATH": path}
        self.env = os.environ | own

    def run(self, *argv, status=0, input=""):
        done = subprocess.run(argv, cwd=self.work, env=self.env, input=input, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def cli(self, *words, **options):
        return self.run(*CLI, *words, **options)

    def active(self):
        return json.loads(self.cli("bundle", "list", "--json").stdout)[0]["active"]

    def agent_writes(self, file):
        call = {"tool_name": "Write", "tool_input": {"file_path": str(self.work / file), "content": FILES[file]}}
        event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(self.work), **call}
        answer = json.loads(self.cli("hook", "claude-code", input=json.dumps(event)).stdout or "{}")
        return answer.get("hookSpecificOutput", {})

    def decides_by(self, version):
        reasons = {"a.txt": f"gem {version}", "b.txt": f"wheel {version}"}
        findings = json.loads(self.cli("scan", "--json", status=2).stdout)["findings"]
        assert {each["path"]: each["reason"] for each in findings} == reasons
        commit = self.run("git", "commit", "-m", "All", status=1)
        for each in findings:
            assert f"{each['path']}: deny by {each['hook']}: {each['reason']}" in commit.stderr
            answer = self.agent_writes(each["path"])
            assert answer["permissionDecision"] == "deny" and each["reason"] in answer["permissionDecisionReason"]
        assert "permissionDecision" not in self.agent_writes("c.txt")


@pytest.fixture
def author(world, ruby, monkeypatch):
    registry = world.root / "registry"
    build_gems(ruby, registry, LIBRARIES)
    build_wheels(registry, LIBRARIES)
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_FIND_LINKS", str(registry))
    return Author(world, ruby, registry)


@pytest.fixture
def members(world, author):
    members = Member(world, "ada"), Member(world, "bob")
    yield members
    for member in members:
        subprocess.run([*CLI, "daemon", "stop"], env=member.env, capture_output=True)


def use_pre_commit(world, member):
    definition = world.write("ours/.pre-commit-hooks.yaml", (PROJECT / ".pre-commit-hooks.yaml").read_bytes()).parent
    for words in (["init"], ["add", "--all"], ["commit", "-m", "Hooks"]):
        git(definition, *words)
    entry = {
        "repo": str(definition),
        "rev": git(definition, "rev-parse", "HEAD"),
        "hooks": [{"id": "kward-host-commit"}],
    }
    config = {"default_install_hook_types": ["pre-commit", "commit-msg"], "repos": [entry]}
    git(member.work, "add", world.write(member.work / ".pre-commit-config.yaml", json.dumps(config)))
    member.run(sys.executable, "-m", "pre_commit", "install")


def test_a_locked_stack_decides_alike_in_two_homes_through_an_update_a_fault_and_a_rollback(world, author, members):
    def in_both(step):
        with ThreadPoolExecutor() as pool:
            first, second = pool.map(step, members)
        assert first == second
        return first

    def install(member):
        member.cli("bundle", "install", author.folder.as_uri())
        member.cli("bundle", "review", "team")
        member.cli("bundle", "activate", "team")
        member.decides_by("1.0")
        return member.active()

    def update(member):
        member.cli("bundle", "update", "team", input="y\n")
        member.decides_by("2.0")
        return member.active()

    def refuse(member):
        said = member.cli("bundle", "update", "team", "--yes", status=1).stderr
        assert "is not activated" in said and "plugin.rb" in said
        member.decides_by("2.0")
        return member.active()

    def roll_back(member):
        member.cli("bundle", "rollback", "team")
        member.decides_by("1.0")
        member.run("git", "rm", "--cached", "a.txt", "b.txt")
        member.run("git", "commit", "-m", "What is allowed")
        return member.active()

    members[0].cli("install", "git")
    use_pre_commit(world, members[1])
    author.lock("1.0")
    author.publish()
    first = in_both(install)

    author.lock("2.0")
    author.publish()
    second = in_both(update)
    assert second != first

    author.lock("3.0")
    world.write("team/audit/plugin.rb", f"{RUBY}end\n")
    author.publish()
    assert in_both(refuse) == second

    assert in_both(roll_back) == first

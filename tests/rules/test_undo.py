"""The rule `undo`, and its command. The commands really run, on each test's own scratch project."""

import json
import os
import random
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from kward_host import BlockingHost, HostError
from kward_host.generations.sources import REHEARSING
from kward_host.rules._undo import losses, store
from kward_host.rules._undo.restore import read_entry, restore

CONFIG = {"kward_host": {"rules": {"undo": {"allow": ["*.tmp"]}, "secrets": {"paths": ["vault.txt"]}}}}
TRACKED = ["a", "lib/b", "lib/c d", "lib/deep/e", "src/f"]
UNTRACKED = ["new", "lib/g", "lib/deep/h", "notes/i", "lib/run.log"]


class Scratch:
    def __init__(self, folder):
        self.home = folder.resolve()
        self.root = self.home / "project"
        self.env = {"HOME": str(self.home), "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        self.copies = self.home / ".kward/host/undo"
        self.store = store.Store(self.copies, str(self.root))
        for name in TRACKED:
            self.write(name, "committed\n")
        self.write(".gitignore", "build/\n*.log\n")
        self.sh("git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm 1")

    def write(self, name, text="work\n"):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def sh(self, command):
        subprocess.run(["bash", "-c", command], cwd=self.root, env=self.env, capture_output=True)

    def check(self, command):
        return self.session.check_tool("run_shell_command", {"command": command})

    def run(self, command):
        outcome = self.check(command)
        assert outcome.allowed, outcome.message
        self.sh(command)

    def state(self, name):
        path = self.root / name
        if path.is_symlink():
            return os.readlink(path)
        return (path.read_bytes(), path.stat().st_mode) if path.is_file() else None

    def kept(self):
        entries = map(read_entry, self.store.files())
        return [sorted(os.path.relpath(copy.path, self.root) for copy in each.copies) for each in entries]

    def cli(self, *words, stdin=""):
        command = [sys.executable, "-m", "kward_host", *words]
        return subprocess.run(command, cwd=self.root, env=self.env, input=stdin, capture_output=True, text=True)


@pytest.fixture
def scratch(tmp_path):
    made = Scratch(tmp_path)
    with BlockingHost(home=made.home, config=CONFIG) as host:
        made.session = host.session(made.root, env=made.env)
        yield made


def generated(chance):
    one, other = (f"'{name}'" for name in chance.sample(TRACKED + UNTRACKED, 2))
    folder = chance.choice(["lib", "lib/deep", "src", "notes"])
    return chance.choice(
        [
            *(f"rm {one} {other}", f"rm -rf {folder}", f"rm -f {folder}/*", f"find {folder} -type f -delete"),
            *(f"mv {one} {other}", f"mv {folder} moved", f"cp {one} {other}", f"cp -r {folder}/. lib"),
            *(f"echo x > {one}", f"echo x | tee {one}", f"sed -i.bak s/w/x/ {one}", f"ln -sf nowhere {one}"),
            *("git reset --hard", "git checkout .", f"git checkout HEAD -- {one}", f"git restore {folder}"),
            *("git clean -fd", "git clean -fdx", f"git -C {folder} clean -f", f"git rm -rf {folder}"),
        ]
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("LAST_SEED", "40"))))
def test_undo_last_brings_back_all_that_git_did_not_have(scratch, seed):
    chance = random.Random(seed)
    unsaved = [*chance.sample(TRACKED, 3), *UNTRACKED]
    for name in unsaved:
        scratch.write(name, f"work on {name}\n")
        (scratch.root / name).chmod(chance.choice([0o600, 0o644, 0o755]))
    scratch.sh(f"git add '{chance.choice(unsaved)}'; ln -s ../new lib/link")
    before = {name: scratch.state(name) for name in (*unsaved, "lib/link")}
    command = "; ".join(generated(chance) for _ in range(chance.randint(1, 3)))
    scratch.run(command)
    if before != {name: scratch.state(name) for name in before}:
        restore(scratch.store, "last")
    assert {name: scratch.state(name) for name in before} == before, command
    assert len(scratch.kept()) <= 2


@pytest.mark.parametrize(
    "command",
    ["ls", "echo x >> new", "echo x | tee -a new", "echo x > fresh", "chmod +x new", "git status", "git checkout main"],
)
def test_a_harmless_command_starts_no_process(scratch, monkeypatch, command):
    scratch.write("new")
    monkeypatch.setattr(subprocess, "run", None)
    assert scratch.check(command).allowed and not scratch.copies.exists()


def test_only_what_git_lacks_is_kept(scratch):
    for name in ("lib/g", "lib/x.log", "lib/build/o", "lib/node_modules/m"):
        scratch.write(name)
    scratch.write("x.tmp")
    scratch.run("rm -r lib x.tmp")
    assert scratch.kept() == [["lib/g", "lib/x.log"]]
    assert {stat.S_IMODE(each.stat().st_mode) for each in scratch.copies.rglob("*")} == {0o600, 0o700}


def test_secret_files_are_not_kept(scratch):
    for name in ("new", ".env", "vault.txt"):
        scratch.write(name)
    scratch.run("git clean -f")
    assert scratch.kept() == [["new"]]


def test_staged_content_comes_back_beside_the_file(scratch):
    scratch.sh("echo staged > a; git add a; echo later > a")
    scratch.run("git reset --hard")
    restore(scratch.store, "last")
    assert [(scratch.root / name).read_text() for name in ("a", "a.staged")] == ["later\n", "staged\n"]


def test_a_write_is_kept_once_and_an_edit_is_not(scratch):
    scratch.write("new")
    scratch.session.check_tool("edit_file", {"path": "new", "edits": [{"old_text": "w", "new_text": "x"}]})
    scratch.session.check_tool("write_file", {"path": "new", "content": ""})
    assert scratch.kept() == [["new"]]


def test_a_patch_is_one_entry_and_the_command_and_the_console_undo_it(scratch):
    for name in ("x", "y", "z"):
        scratch.write(name, f"{name}\n")
    scratch.cli("rules", "on", "undo")
    patch = "*** Begin Patch\n*** Delete File: x\n*** Update File: y\n*** Move to: z\n@@\n-y\n+w\n*** End Patch"
    call = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(scratch.root), "tool_use_id": "1"}
    call |= {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    scratch.cli("hook", "codex", stdin=json.dumps(call))
    scratch.cli("daemon", "stop")
    assert scratch.kept() == [["x", "y", "z"]]
    scratch.sh("rm x")
    assert "codex" in scratch.cli("undo").stdout
    assert "Restored x" in scratch.cli(stdin="/undo last\n").stdout


def test_last_passes_over_a_call_that_never_ran_and_keeps_what_it_replaces(scratch):
    scratch.write("new")
    scratch.run("echo damage > new")
    scratch.check("rm new")
    replaced = restore(scratch.store, "last").replaced
    assert (scratch.root / "new").read_text() == "work\n"
    restore(scratch.store, replaced.id)
    assert (scratch.root / "new").read_text() == "damage\n"


def test_a_damaged_copy_is_named_and_changes_nothing(scratch):
    scratch.sh("echo 1 > x; echo 2 > y")
    scratch.run("rm x y")
    scratch.store.content(read_entry(scratch.store.files()[0]).copies[1]).write_text("")
    with pytest.raises(HostError, match=r"damaged or missing for: .*/y"):
        restore(scratch.store, "last")
    assert scratch.state("x") is None


def test_outside_a_repository_no_link_is_followed(scratch):
    shutil.rmtree(scratch.root / ".git")
    scratch.sh("mkdir ../outside; echo theirs > ../outside/f; ln -s ../../outside src/out")
    scratch.run("rm -r src; ln -s ../outside src")
    assert scratch.kept() == [["src/f", "src/out"]]
    restore(scratch.store, "last")
    assert [Path(scratch.root, name).read_text() for name in ("src/f", "../outside/f")] == ["committed\n", "theirs\n"]


def test_no_filter_or_monitor_of_the_repository_runs(scratch):
    scratch.sh("git config filter.x=y.clean 'touch ran; cat'; git config core.fsmonitor 'touch ran'")
    scratch.sh("git config filter.x=y.required true; echo '* filter=x=y' > .gitattributes; echo COMMITTED > a")
    assert scratch.check("git reset --hard").allowed
    assert scratch.kept() == [["a"]] and scratch.state("ran") is None


def test_a_loss_too_large_asks_but_a_move_does_not(scratch, monkeypatch):
    monkeypatch.setattr(losses, "CALL_BYTES", 3)
    scratch.write("new")
    assert "too much to keep" in scratch.check("rm new").message
    assert scratch.check("mv new newer").allowed


def test_a_failed_copy_asks(scratch):
    scratch.write("new")
    scratch.sh("mkdir -p ../.kward/host; touch ../.kward/host/undo")
    assert scratch.check("rm new").decision == "ask"


def test_the_store_stays_in_bounds(scratch, monkeypatch):
    monkeypatch.setattr(store, "STORE_BYTES", 20_000)
    for number in range(6):
        scratch.write("new", str(number))
        scratch.run("rm new")
    assert len(scratch.kept()) == len(list(scratch.copies.glob("v1/objects/*"))) == 2


def test_a_rehearsal_keeps_nothing(scratch):
    scratch.write("new")
    with BlockingHost(home=scratch.home, config=CONFIG, mode=REHEARSING) as host:
        host.session(scratch.root).check_tool("run_shell_command", {"command": "rm new"})
    assert not scratch.copies.exists()


def test_an_undo_that_was_killed_leaves_nothing_behind_once_it_is_run_again(scratch):
    scratch.write("notes/i")
    (scratch.root / "notes").chmod(0o755)
    scratch.run("rm -r notes")
    dies = "import os, runpy; os.fchmod = lambda *_: os._exit(9); runpy.run_module('kward_host', run_name='__main__')"
    killed = subprocess.run([sys.executable, "-c", dies, "undo", "last"], cwd=scratch.root, env=scratch.env)
    assert (killed.returncode, len(os.listdir(scratch.root / "notes"))) == (9, 1)
    restore(scratch.store, "last")
    assert os.listdir(scratch.root / "notes") == ["i"]
    assert stat.S_IMODE((scratch.root / "notes").stat().st_mode) == 0o755

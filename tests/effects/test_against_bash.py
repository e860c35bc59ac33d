"""Seeded random texts run in real bash and zsh, with only stubs on PATH. All that they did must be in their effects."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from kward_host.effects import Surroundings, of_shell
from kward_host.effects.unknown import is_known, known_parts
from support.shell_grammar import STUBS, Grammar

BASH = shutil.which("bash")
ZSH = shutil.which("zsh")
SEEDS = range(int(os.environ.get("FIRST_SEED", 0)), int(os.environ.get("LAST_SEED", 120)))
NEVER_RUN = (["hidden"], ["data"], ["comment"])  # The grammar puts `no` with these only in quotes, data and comments.
ZSH_FORMS = (
    "ok >! a; ok >>! b; ok &>! c; ok >>| d",
    "l=(a 'b c'); ok $l \"$l\" $l[2] ${l[1]}; s='d e'; ok $s $=s",
    "p=/a/b.c; ok $p:h ${p:t} $p:r:u $p:e; g='*.in'; ok $g $~g",
    "repeat 2 ok a; noglob ok b; nocorrect =ok c",
    "ok | cd sub; ok **/*.in; cd sub sub/sub; ok",
)
# Each run has a file of its own, since the stages of a pipeline run at once.
STUB = """#!{bash}
printf '%s\\0' {name} "$PWD" "$@" > {log}/$$
{last}
"""


class Trial:
    def __init__(self, folder, shell=BASH):
        self.shell = shell
        self.home, self.log = folder / "home", folder / "log"
        self.environment = {"PATH": str(folder / "bin"), "HOME": str(self.home), "FROM_OUTSIDE": "out side"}
        for name in ("bin", "log", "home/sub/sub", "home/work/sub/sub"):
            (folder / name).mkdir(parents=True)
        for name in ("a.in", "b.in", "sub/c.in"):
            (self.home / "work" / name).touch()
        for name in STUBS:
            last = {"no": "exit 1", "say": "echo s1 s2"}.get(name, "")
            (folder / "bin" / name).write_text(STUB.format(bash=BASH, name=name, log=self.log, last=last))
            (folder / "bin" / name).chmod(0o755)

    def effects(self, text):
        work = str(self.home / "work")
        return of_shell(text, work, Surroundings(work, self.environment), os.path.basename(self.shell))

    def run(self, text):
        """The commands that ran, each as its program, folder and arguments, and the files that were made."""
        before = set(self.home.rglob("*"))
        subprocess.run(
            [self.shell, "-c", text],
            cwd=self.home / "work",
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
        logs = [path.read_bytes().decode().split("\0")[:-1] for path in self.log.iterdir()]
        return [log for log in logs if log], {str(path) for path in set(self.home.rglob("*")) - before}


def expression(word):
    """An unknown part may be anything."""
    return ".*".join(
        re.sub(r"/dev/fd/\d+", r"/(?:dev|proc/self)/fd/\\d+", re.escape(part)) for part in known_parts(word)
    )


def accounts_for(command, ran):
    program, cwd, *args = ran
    if command.program != program or not re.fullmatch(expression(command._arguments.directory), cwd):
        return False
    words = "".join(
        f"\0{expression(word)}" if is_known(word) else f"(?:\0{expression(word)})?" for word in command._words
    )
    return re.fullmatch(words, "".join(f"\0{arg}" for arg in args), re.DOTALL) is not None


@pytest.mark.parametrize("seed", SEEDS)
def test_all_that_bash_did_is_in_the_effects(seed, tmp_path):
    trial, text = Trial(Path(os.path.realpath(tmp_path))), Grammar(seed, BASH).script()
    effects = trial.effects(text)
    assert not effects.unparsed, (text, effects.unknown)
    compare(trial, text, effects)


@pytest.mark.skipif(ZSH is None, reason="zsh is not installed")
@pytest.mark.parametrize("case", [*ZSH_FORMS, *SEEDS])
def test_all_that_zsh_did_is_in_the_effects(case, tmp_path):
    trial = Trial(Path(os.path.realpath(tmp_path)), ZSH)
    text = case if case in ZSH_FORMS else Grammar(case, ZSH).script()
    effects = trial.effects(text)
    if case in ZSH_FORMS or not effects.unseen():
        compare(trial, text, effects)


def compare(trial, text, effects):
    commands, files = trial.run(text)
    written = [expression(access.tidy_spelling) for access in effects.accesses if access.kind == "write"]
    assert [ran for ran in commands if not any(accounts_for(each, ran) for each in effects.commands)] == [], text
    assert [file for file in files if not any(re.fullmatch(each, file) for each in written)] == [], text
    assert not [each for each in effects.commands if each.program == "no" and each.args[:1] in NEVER_RUN], text


def test_the_comparison_is_not_won_by_calling_things_unknown(tmp_path):
    trial = Trial(tmp_path)
    commands = [each for seed in range(40) for each in trial.effects(Grammar(seed, BASH).script()).commands]
    exact = [command for command in commands if all(map(command.is_known, [command.cwd, *command.args]))]
    assert len(commands) > 400 and len(exact) > 0.7 * len(commands)

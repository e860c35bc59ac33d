"""What the table says that programs read, write and delete. The commands are only data."""

import pytest

from kward_host.effects.programs.roles import ROLES
from kward_host.effects.programs.row import read_usage
from kward_host.effects.programs.table import TABLE

PATHS = {
    "echo .env; ls .env; test -f .env": "",
    "mystery .env missing --config=file.txt": "r:.env r:file.txt",
    "head -n 3 a -c5 b": "r:a r:b",
    "cat -- -n -": "r:-n",
    "grep -A 2 a b": "r:b",
    "grep -e a -f b c": "r:b r:c",
    "grep -r a": "r:.",
    "grep -r --include='.env.p*' a app": "r:app/**/.env.p* r:app/.env.production r:app",
    "rg --files src": "",
    "sed s/a/b/ c": "r:c",
    "sed -ni.bak -e p c": "r:c w:c",
    "sed -i '' s/a/b/ c": "r:c w:c",
    "sed 's/a/b/w out' c": "r:c w:out",
    "awk -F, -v x=1 '{print}' a": "r:a",
    "jq --arg a b --slurpfile c d . e": "r:d r:e",
    "sort -o a b": "r:b w:a",
    "cp a b": "r:a w:b",
    "cp a src": "r:a w:src/a",
    "cp -T a src": "r:a w:src",
    "cp -t x a b": "r:a r:b w:x/a w:x/b",
    "mv a b": "w:b d:a",
    "ln -s a b": "w:b",
    "ln a b": "r:a w:b",
    "ln -s ../a src/b; cat src/b/c; rm src/b": "r:src/b/c r:a/c w:src/b d:src/b",
    "rm -rf a -- -b": "d:a d:-b",
    "rm --help a": "",
    "dd if=a of=b bs=1": "r:a w:b",
    "chmod 600 a": "w:a",
    "chmod -x a": "w:a",
    "tar cfz a.tgz b --exclude c": "r:b w:a.tgz",
    "tar -xf a.tgz": "r:a.tgz w:.",
    "rsync -a --delete a/ b": "r:a w:b d:b",
    "scp -i k a host:b": "r:k r:a",
    "curl -o a -d @b -F c=@d -d e http://x/y": "r:b r:d w:a",
    "wget http://x/y.zip?z": "w:y.zip",
    "git commit -m file.txt": "",
    "git -C src rm a": "d:src/a",
    "git rm --cached a": "",
    "git show HEAD:a": "r:a",
    "git checkout main -- a": "w:a",
    "find src -name '*.py' -delete": "d:src/**/*.py d:src/main.py",
    "find build -type f -exec rm {} +": "d:build",
    "bash a.sh file.txt": "r:a.sh r:file.txt",
    "python -c \"open('a'); open('b', mode='w'); print('open(c)')\"": "r:a w:b",
    "python -c \"import shutil; shutil.move('a', 'b')\"": "w:b d:a",
    "python -c \"d = 'a'; open(f'{d}/b'); open(d + '.c'); open(unknown)\"": "r:a/b r:a.c",
    "node -e \"fs.writeFileSync(path.join('a', 'b'), 'c') // fs.rmSync('d')\"": "w:a/b",
    'perl -e \'open F, ">a"; unlink "b"\'': "w:a d:b",
    "apply_patch '*** Update File: a\n*** Move to: b\n*** Delete File: c'": "w:a w:b d:a d:c",
}


@pytest.mark.parametrize(("text", "paths"), PATHS.items())
def test_the_paths(project, text, paths):
    assert project.paths(text) == paths


def test_every_role_in_the_table_exists():
    usages = [read_usage(usage) for row in TABLE.values() for usage in (row.usage, *row.when.values())]
    roles = {role.removesuffix("...") for usage in usages for role in usage.operands}
    roles |= {role for usage in usages for option in usage.options.values() for role in option.roles}
    assert roles == set(ROLES)


def test_every_subcommand_can_be_reached():
    assert [name for name in TABLE if " " in name and name.rpartition(" ")[0] not in TABLE] == []


def test_a_script_that_the_call_writes_and_runs_is_followed(project):
    assert project.paths("echo 'rm $1' > a.sh; sh a.sh b") == "r:a.sh w:a.sh d:b"


def test_inline_code_is_marked_as_partly_unknown(project):
    assert project.effects("python -c 'print(1)'").unknown == ("what the code given to python does",)


def test_a_long_script_is_searched_to_its_end(project):
    """A pattern that took quadratic time on one of these pieces would use up the call's time limit."""
    text = (
        f"sed '/{'1' * 100_000}/w out' a; awk '{' getline' * 10_000}; print > \"log\"' b; (( {'1' * 100_000} )); rm c"
    )
    assert project.paths(text) == "r:a r:b w:out w:log d:c"

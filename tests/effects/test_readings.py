"""Unknown options, dry runs, wrappers, and commands that run elsewhere. The commands are only data."""

import json

import pytest

from kward_host import BlockingHost
from kward_host.effects.programs import names
from support.effects import Project

DELETES_OTHER = {
    "timeout --sig KILL 5 rm -r ~/other": True,
    "timeout --novel x 5 rm -r ~/other": False,
    "rsync -a --delete src/ ~/other/ --novel 1 --newer 2": False,
    "flock lock -c 'rm -r ~/other'": True,
    "script -q /dev/null rm -r ~/other": True,
    "echo ~/other | xargs -S 999 -R 1 -I % rm -r %": True,
    "sudo -i sh -c 'rm -r ~/other'": True,
    "sudo -s rm -r '$HOME/other'": True,
    "rm -r ~/other --help": True,
    "genv grm -r ~/other": True,
    "mystery run --as git rm -r ~/other": False,
    "mystery -c 'rm -r ~/other'": False,
    "bash retry.sh 3 rm -r ~/other": False,
    "ssh localhost rm -r other": True,
    """osascript -e 'do shell script "rm -r " & "~/other"'""": True,
}
PATHS = {
    "cp --target src a": "r:a w:src/a",
    "cp -v a b": "r:a w:b",
    "sed -i .bak s/a/b/ c": "r:c w:c",
    "sed -i .env -e s/a/b/": "r:.env w:.env",
    "sed -l p a": "r:a",
    "unzip a -x b c -d d": "r:a w:d",
    "ditto a b": "r:a w:b",
    "plutil -replace key -bool true a": "r:a w:a",
    "plutil -p a": "r:a",
    "sudo -i echo 'a; rm b'": "",
    "grm a --help": "",
    "brew install git rm a": "",
    "ssh box 'cat .env > /tmp/a; rm -r /data'": "",
    "docker exec box rm -r /data": "",
}
DRY = {
    "git push -n": True,
    "git push --dry": True,
    "git push -n --no-dry-run": False,
    "git push --no-dry-run -n": True,
    "git push -o -n": False,
    "git push origin main --help": True,
    "git clean -f -e -n": False,
    "git clean -fn --no-dry": False,
    "git commit -n": False,
    "git checkout-index -fn": False,
    "git apply --apply --stat a": False,
    "npm --dry-run publish": True,
    "npm publish --dry-run false": False,
    "npm publish --dry-run=false --dry-run": True,
    "yarn publish --dry-run": False,
    "cargo publish -n": True,
    "kubectl delete pod a --dry-run=client": True,
    "kubectl delete pod a --dry-run=none": False,
    "rm --help a": True,
    "rm a --help": False,
    "psql -h db": False,
}
RUNS = {
    "bash ops/deploy.sh": "deploy.sh",
    "python manage.py flush": "manage.py flush",
    "rake -t a X=1 db:drop": "rake db:drop",
    "bin/rails db:create db:drop": "rails db:drop",
    "make -j 4 all deploy": "make deploy",
    "mix do compile, ecto.drop + test": "mix ecto.drop",
    "gsed -i p a": "sed -i",
    "npm --novel x publish": "npm publish",
    "mystery 3 psql -c x": "psql -c",
}
REMOTE = [
    "ssh -p 22 box 'cd app && rails db:drop'",
    "ssh box <<EOF\nrails db:drop\nEOF",
    "docker exec -it -u me box rails db:drop",
    "docker compose -f a.yml run --rm web sh -c 'rails db:drop'",
    "kubectl -n live exec pod -c app -- rails db:drop",
]


@pytest.mark.parametrize(("text", "certain"), DELETES_OTHER.items())
def test_a_delete_is_seen_and_is_certain_only_with_one_reading(project, text, certain):
    other = str(project.home / "other")
    assert {each.certain for each in project.effects(text).accesses if (each.kind, each.path) == ("delete", other)} == {
        certain
    }


@pytest.mark.parametrize(("text", "paths"), PATHS.items())
def test_the_paths(project, text, paths):
    assert project.paths(text) == paths


@pytest.mark.parametrize(("text", "is_dry"), DRY.items())
def test_a_dry_run(project, text, is_dry):
    assert project.effects(text).commands[0].is_dry_run is is_dry


@pytest.mark.parametrize(("text", "pattern"), RUNS.items())
def test_the_command_is_seen(project, text, pattern):
    assert project.effects(text).runs(pattern)


@pytest.mark.parametrize("text", REMOTE)
def test_a_command_elsewhere_is_remote_and_the_next_is_not(project, text):
    effects = project.effects(f"{text}\nrails db:drop")
    assert [command.is_remote for command in effects.runs("rails db:drop")] == [True, False]


def test_a_selector_sees_any_program_behind_an_unknown_one(project):
    [command] = project.effects("mystery 3 ours destroy").commands
    assert command.may_fit("ours destroy")
    assert not command.fits("ours destroy")


def test_a_package_script_is_followed_once(tmp_path):
    project = Project(tmp_path)
    scripts = {"preclean": "rm a", "clean": "npm run clean; rm b"}
    project.write("package.json", json.dumps({"scripts": scripts, "workspaces": ["packages/*"]}))
    project.write("packages/ui/package.json", json.dumps({"name": "@x/ui", "scripts": {"clean": "rm d"}}))
    for text in ("npm run clean -- c", "cd src && yarn clean c", "pnpm run clean c", "bun run clean c"):
        assert project.paths(text) == "d:a d:b d:c"
    for text in ("npm -w @x/ui run clean", "pnpm -r clean", "yarn workspace @x/ui clean"):
        assert project.paths(text) == "d:packages/ui/d"
    assert project.paths("ssh box npm run clean") == ""


@pytest.mark.parametrize("ignores_case", [True, False])
def test_a_name_follows_the_disk_on_case(project, monkeypatch, ignores_case):
    monkeypatch.setattr(names, "ignores_case", lambda _path: ignores_case)
    assert bool(project.effects("RM a").deletes) is ignores_case
    assert bool(project.effects("./Deploy.sh").runs("deploy.sh")) is ignores_case


@pytest.mark.parametrize(("wrappers", "is_certain"), [([], False), (["locked run -t=SECONDS FILE"], True)])
def test_a_declared_wrapper_leaves_no_doubt(project, wrappers, is_certain):
    command = "locked run -t 5 a rm -r ~/other"
    with BlockingHost(home=None, config={"kward_host": {"rules": ["delete"], "wrappers": wrappers}}) as host:
        session = host.session(project.root, env=project.environment)
        outcomes = [
            session.check_tool("run_shell_command", {"command": command}),
            session.emit("shell_command_before", {"command": command}),
        ]
    assert [(each.allowed, "not certain" not in each.message) for each in outcomes] == [(False, is_certain)] * 2

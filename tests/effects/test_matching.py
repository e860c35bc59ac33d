"""The texts of `runs`, and the globs of the path selectors."""

import os

import pytest

from kward_host.effects import globs
from kward_host.effects.runs import CommandPattern
from support.effects import Project


def fit(project, pattern, text):
    command = next(each for each in reversed(project.effects(text).commands) if each.program != "manage.py")
    return "yes" if command.certain and command.fits(pattern) else "doubt" if command.may_fit(pattern) else "no"


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("git push -f|--force", "git -C a -c b=c push origin -uf", "yes"),
        ("git push -f|--force", "git push --force-with-lease", "no"),
        ("git push -f|--force", "git stash push -f", "no"),
        ("git push -f|--force", "git push -o f -- -f", "no"),
        ("git push -f|--force", "git push -of", "no"),
        ("git push -f|--force", "$(which git) push -f", "doubt"),
        ("git push -f|--force", "git push $FLAGS", "doubt"),
        ("git push -f|--force", "git $ARGS", "doubt"),
        ("git push -f|--force", "git push origin topic/$X", "no"),
        ("git push -f|--force", "git commit -m $X", "no"),
        ("git push -f|--force", "git -C $X status", "no"),
        ("git push -f|--force", "$(which python) -m pytest", "no"),
        ("git push -f|--force", "$A $B", "no"),
        ("git", "$A", "no"),
        ("git reset --hard", "git reset --ha", "yes"),
        ("git push --force-with-lease", "git push --force-with-lease=main", "yes"),
        ("git checkout -b topic", "git checkout -b topic", "yes"),
        ("git checkout -b topic", "git checkout -b other", "no"),
        ("rm -rf", "rm -f x -r", "yes"),
        ("rm -rf", "rm -r x", "no"),
        ("npm|pnpm publish", "pnpm --filter a publish", "yes"),
        ("kubectl delete", "kubectl -n live delete pod", "yes"),
        ("terraform apply -auto-approve", "terraform -chdir=a apply -auto-approve", "yes"),
        ("find -delete", "find . -name a -delete", "yes"),
        ("python manage.py flush --noinput", "python manage.py flush --noinput", "yes"),
        ("mystery deploy", "mystery --env live deploy", "doubt"),
        ("mystery deploy", "mystery show deploy", "no"),
    ],
)
def test_how_a_command_fits(project, pattern, text, expected):
    assert fit(project, pattern, text) == expected


@pytest.mark.parametrize("source", ["", "-f", "git push -f | --force", "/bin/rm", "git push|-f"])
def test_a_text_that_could_never_match_is_refused(source):
    with pytest.raises(ValueError, match=r"program|needs|cannot"):
        CommandPattern(source)


@pytest.mark.parametrize(
    ("glob", "text", "expected"),
    [
        ("**/.env", "cat .env", True),
        ("**/.env", "cat /a/.b/.env", True),
        ("**/.env", "cat a.env", False),
        ("**/.env", "cat .ENV", False),
        ("**.pem", "cat a/b.pem", True),
        ("a/**.pem", "cat a/b/c.pem", True),
        ("*.txt", "cat .a.txt", True),
        ("*.txt", "cat src/a.txt", False),
        ("./src/[!a]?in.{py,rb}", "cat src/main.py", True),
        ("../other/*", "cat outlink/a.txt", True),
        ("~/other/**", "grep -r a ~/other", True),
        ("~/other/", "cat ~/other/a/b", True),
        ("~/other/**", "cat ~/otherwise", False),
        ("~/other/**", "rm outlink", False),
        ("~/other/**", "rm -r outlink/", True),
        ("~/other/a/b", "rm -r ~/other", True),
        ("~/other/a/b", "mv ~/other x", True),
        ("~/other/a/b", "grep -r a ~/other", False),
        ("**/*.o", "rm -r build", True),
        ("**/*.o", "rm -r src", False),
        ("**/.env", "cat $DIR/.env", True),
        ("**", "cat $FILE", False),
    ],
)
def test_how_a_path_meets_a_glob(project, glob, text, expected):
    effects = project.effects(text)
    assert any(effects.meets(access, [glob]) for access in effects.accesses) is expected


def test_a_relative_glob_also_starts_from_a_worktree(tmp_path):
    project = Project(tmp_path)
    project.write("trees/w/.git", "gitdir: elsewhere")
    effects = project.effects("rm trees/w/locked/a")
    assert effects.meets(effects.accesses[0], ["locked/*"])


def test_case_is_ignored_where_the_file_system_ignores_it(tmp_path):
    """A link by the other spelling stands in for such a file system."""
    (tmp_path / "conf").mkdir()
    (tmp_path / "CONF").symlink_to("conf")
    assert globs.PathGlobs(("conf/.env",), str(tmp_path), "/").match(os.path.join(tmp_path, "CONF/.ENV"))


def test_a_file_name_in_text_that_was_not_followed_is_mentioned(project):
    effects = project.effects('echo "open; cat a.pem')
    assert [effects.mentions([glob]) for glob in ("**/*.pem", "**/.env", "**")] == [True, False, False]

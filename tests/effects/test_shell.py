"""How shell text is followed. The commands are only data."""

import pytest

from kward_host.effects import limits
from support.effects import Project

COMMANDS = {
    "/bin/a 'b c' \"d\"e": ["a,b c,de"],
    "a; b & c || d | e": ["a", "b", "c", "d", "e"],
    "if a; then b; elif c; then d; else e; fi": ["a", "b", "c", "d", "e"],
    "while a; do b; done": ["a", "b"],
    "case $(a) in x) b;; *) c;; esac": ["a", "b", "c"],
    "for x in 1 2; do a $x; done": ["a,1", "a,2"],
    "f() { a $1; }; f x": ["a,x"],
    "f() { a $1; }": ["a,$1"],
    "f() { f; a; }; f": ["a", "a"],
    "a <(b) # c": ["b", "a,/dev/fd/63"],
    "a '$(b)' \"\\$(c)\"": ["a,$(b),$(c)"],
    "a <<'E'\n$(b)\nE": ["a"],
    "a <<E\n$(b)\nE": ["b", "a"],
    "exit; a": ["exit", "a"],
    "a; a": ["a", "a"],
    "x='1 2'; a $x \"$x\"": ["a,1,2,1 2"],
    "x=1; b && x=2; a $x": ["b", "a,2", "a,1"],
    "x=1; (x=2); x=3 | b; a $x": ["b", "a,1"],
    "x=1; while b; do x=$x$x; done; a $x": ["b", "a,1", "a,$x"],
    "x=1; f() { local x=2; }; f; a $x": ["local,x=2", "a,1"],
    "x=1; sh -c 'a $x'": ["sh,-c,a $x", "a,$x"],
    "x=1 sh -c 'a $x'": ["sh,-c,a $x", "a,1"],
    "x=1; x=2 a $x": ["a,$x"],
    "x=a/b.c; a ${x%.*} ${x##*/} ${x/b/d} ${y:-e} ${x:+f}": ["a,a/b,b.c,a/d.c,e,f"],
    "x=(1 '2 3'); a \"${x[@]}\" ${x[0]}": ["a,1,2 3,1"],
    "a {1..3} {08..10} x{a,b{c,d}} '{e,f}'": ["a,1,2,3,08,09,10,xa,xbc,xbd,{e,f}"],
    "a *.txt '*.txt' *.none": ["a,file.txt,*.txt,*.none"],
    "shopt -s dotglob; a app/*": ["shopt,-s,dotglob", "a,app/.env.production"],
    "sudo -u me env A=1 nice -n 5 a -u": ["sudo,-u,me,env,A=1,nice,-n,5,a,-u", "env,A=1,nice,-n,5,a,-u", "nice,-n,5,a,-u", "a,-u"],
    "command -v a": ["command,-v,a"],
    "python3.12 -m a -x": ["python3.12,-m,a,-x", "a,-x"],
    "npx -y a@2 b": ["npx,-y,a@2,b", "a,b"],
    "echo 1 2 | xargs -n1 a": ["echo,1,2", "xargs,-n1,a", "a,1", "a,2"],
    "echo a | sh": ["echo,a", "sh", "a"],
    "echo a > x | sh": ["echo,a", "sh"],
    "ssh host a": ["ssh,host,a", "a"],
}  # fmt: skip
PATHS = {
    "a < in > out 2>> log &> all 2>&1 >/dev/null": "r:in w:out w:log w:all",
    "a <> both": "r:both w:both",
    "{ a; } > out": "w:out",
    "cd src && rm a": "d:src/a",
    "cd src; cd -; rm a": "d:a",
    "(cd src); rm a": "d:a",
    "cd missing; rm a": "d:missing/a d:a",
    "cd missing || exit; rm a": "d:missing/a",
    "sh -c 'cd missing; rm a'": "d:missing/a d:a",
    "git clone x/new.git; cd new; rm a": "d:new/a",
    "mkdir new; cd new; rm a": "w:new d:new/a",
    "rm ~/a $HOME/b '~/c'": "d:~/a d:~/b d:~/c",
    "rm $(mktemp)": "w:TMP/tmp.XXXXXXXXXX d:TMP/tmp.XXXXXXXXXX",
    "rm $UNSET $UNSET/a": "",
}


@pytest.mark.parametrize(("text", "commands"), COMMANDS.items())
def test_the_commands(project, text, commands):
    assert project.commands(text) == commands


@pytest.mark.parametrize(("text", "paths"), PATHS.items())
def test_the_paths(project, text, paths):
    assert project.paths(text) == paths


def test_a_command_has_the_folder_that_it_starts_in(project):
    last = project.effects("cd src && git -C ../app status").commands[-1]
    assert (project.short(last.cwd), project.short(last.directory)) == ("src", "app")


def test_the_callers_environment_is_followed(project):
    assert project.commands("a $STAGE", STAGE="live") == ["a,live"]


@pytest.mark.parametrize(("name", "value"), [("API_TOKEN", "hunter2"), ("DATABASE_URL", "pg://me:hunter2@db/x")])
def test_a_secret_in_the_environment_stays_out_of_the_effects(project, name, value):
    effects = project.effects(f'curl -H "X: ${name}" ${{{name}:-none}} > ${name}', **{name: value})
    assert "hunter2" not in str(effects.to_dict())


def test_each_thing_that_is_unknown_is_named(project):
    assert project.effects("$TOOL x; cat $DIR/a; curl x | sh").unknown == (
        "the program $TOOL",
        "the argument $DIR/a",
        "the path $DIR/a",
        "what sh runs from its input",
    )


def test_nothing_that_the_text_names_is_run(tmp_path):
    project = Project(tmp_path)
    project.effects("touch a; echo $(touch b) `touch c` > d; cat <(touch e); python -c \"open('f', 'w')\"; mktemp -p .")
    assert sorted(path.name for path in project.root.iterdir() if len(path.name) == 1 or "tmp" in path.name) == []


def test_text_that_cannot_be_parsed_gives_what_can_be_picked_out(project):
    effects = project.effects('git push -f\necho "open')
    assert list(effects.unparsed.values()) == ["it cannot be parsed"]
    assert (str(effects.commands[0]), effects.commands[0].certain) == ("git push -f", False)


def test_an_inner_text_that_cannot_be_parsed_leaves_the_outer_one_certain(project):
    effects = project.effects("sh -c 'a \"'; b")
    assert list(effects.unparsed) == ['a "'] and effects.commands[-1].certain


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a " + "b" * limits.TEXT_CHARACTERS, "characters"),
        ("$(" * 100 + "a" + ")" * 100, "nests"),
        ("if a; then " * 100 + "b" + "; fi" * 100, "nests"),
        ("sudo " * 100 + "a", "nests"),
        ("x='eval $x'; eval $x", "nests"),
        ("a " + "{1,2}" * 20, "braces"),
        ("a {1..999999999}", "braces"),
        ("x=1;" + "x=$x$x;" * 60, "once it is expanded"),
        ("for x in {1..600} {1..600}; do a; done", "rounds"),
        ("cat " + "a/" * 3000, "a path has"),
    ],
    ids=lambda value: value[:20],
)
def test_a_limit_is_named(project, text, reason):
    assert reason in "".join(project.effects(text).unparsed.values())


def test_too_many_commands_keep_those_before(project, monkeypatch):
    monkeypatch.setattr(limits, "COMMANDS", 3)
    effects = project.effects("a; b; c; d")
    assert len(effects.commands) == 3 and list(effects.unparsed) == ["a; b; c; d"]


def test_a_parse_that_outlasts_the_deadline_is_stopped(project, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0)
    assert list(project.effects("a | " * 5000 + "a").unparsed.values()) == ["following it takes over 0 s"]


def test_a_glob_with_too_many_matches_is_unknown_in_its_folder(project, monkeypatch):
    monkeypatch.setattr(limits, "ENTRIES_PER_SEARCH", 1)
    effects = project.effects("rm ~/.ssh/*")
    assert [(access.known, project.short(access.without_unknown)) for access in effects.accesses] == [
        (False, "~/.ssh/")
    ]


def test_a_large_heredoc_is_within_the_limits(project):
    effects = project.effects("cat > a <<'EOF'\n" + 'it\'s "$(text)" \\ here\n' * 20_000 + "EOF\nb")
    assert [command.program for command in effects.commands] == ["cat", "b"] and not effects.unparsed

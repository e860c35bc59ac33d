"""Texts that tree-sitter-bash fails on or misreads, with the commands that bash runs for them."""

import pytest

MISREAD = {
    "python - <<'PY' 2>&1 | tail\nx\nPY": ["python,-", "tail"],
    "a <<A <<B\n1\nA\n2\nB\nb": ["a", "b"],
    "a <<EOF; b\n1\nEOF": ["a", "b"],
    "<<EOF a\n1\nEOF": ["a"],
    "a <<EOF\n`b`\nEOF": ["b", "a"],
    "a <<EOF\nEOF b\nEOF\nc": ["a", "c"],
    "a <<EOF\r\n1\r\nEOF\r\nb\r\n": ["a", "b"],
    "a <<EOF\nnever ends": ["a"],
    'a "$(b <<EOF\n1\nEOF)"; c': ["b", "a,$(b ...)", "c"],
    "a > x <<< y z": ["a,z"],
    "a 3<>f b": ["a,b"],
    "a 0<f": ["a"],
    "{fd}>x a": ["a"],
    "a 4>&- b": ["a,b"],
    "git push 2>/dev/null -f origin": ["git,push,-f,origin"],
    "a && b >x y": ["a", "b,y"],
    "r\\\nm x": ["rm,x"],
    "a\n\\b c": ["a", "b,c"],
    "a \\ b": ["a, b"],
    "a | b | c\nd >x": ["a", "b", "c", "d"],
    "a | b | { c\n} >x\nv=1 d | e": ["a", "b", "c", "d", "e"],
    "x=1 y=2\na $x": ["a,1"],
    "a `echo 1` `echo 2`": ["echo,1", "echo,2", "a,1,2"],
    "a `echo \\`echo 1\\``": ["echo,1", "echo,1", "a,1"],
    "{a,b} c": ["a,b,c"],
    "a } {}": ["a,},{}"],
    "a == b; c": ["a,==,b", "c"],
    "[ a -a ! -f b ] && c": ["[,a,-a,!,-f,b,]", "c"],
    "a $'\\\\' b 'c'": ["a,\\,b,c"],
    'a $"b"': ["a,b"],
    'a "1\n\n2" " $HOME"': ["a,1\n\n2, /home"],
    "set -- x; a $1y": ["set,--,x", "a,xy"],
    "a b#c; d": ["a,b#c", "d"],
    "! { a; }": ["a"],
    "! for x in 1; do a $x; done": ["a,1"],
    "time { a; b; }": ["a", "b"],
    "case x in (a|b) c;& ?*' '?*) d;; esac": ["c", "d"],
    "set -- 1; for x do a $x; done": ["set,--,1", "a,1"],
    "x=$(echo 1) 2>/dev/null; a $x": ["echo,1", "a,1"],
    "x=1 >f || a $x": ["a,1"],
    "if >f x=1; then y=2 2>&1\nfi; a $x": ["a,1"],
    "a none/!(b|c) none/@(d|e).o @(f)": ["a,none/*,none/d.o,none/e.o,f"],
    "if !(a); then b; fi": ["a", "b"],
    "((a; b) | c)": ["a", "b", "c"],
    'a "$(case x in x) echo 1;; esac)"; b': ["echo,1", "a,$(case ...)", "b"],
}


@pytest.mark.parametrize(("text", "commands"), MISREAD.items())
def test_it_is_read_as_bash_reads_it(project, text, commands):
    assert project.commands(text, HOME="/home") == commands
    assert not project.effects(text).unparsed


def test_a_redirection_does_not_pull_a_cd_into_the_pipeline_after_it(project):
    assert project.paths("cd src && a 2>&1 | b; rm x") == "d:src/x"


def test_a_substitution_that_the_parser_hides_in_a_pattern_is_not_passed_over(project):
    assert project.effects("a ${x#$(rm -r b)}").unparsed

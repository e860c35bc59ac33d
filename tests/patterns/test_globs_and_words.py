"""Glob and split_words against real Ruby."""

import random

import pytest

from kward_host.patterns import Glob, PatternError, split_words
from support.ruby_oracle import SCALE, SEED, ask_ruby

FNMATCH = "item[1].map { |path| File.fnmatch?(item[0], path, File::FNM_PATHNAME | File::FNM_EXTGLOB) }"
SPLIT = "begin; Shellwords.split(item); rescue ArgumentError => error; error.message[/Unmatched quote/]; end"

GLOBS = [
    *["", "*", "**", "**/", "*.rb", "**/*.rb", "lib/**", "lib/**/*", "**/**/a", "**/.env", ".*", "?env", "[.]env"],
    *["{lib,app}/**/*.{rb,erb}", "{a,{b,c}}", "{,a}", "{a", "a}", r"\{a", r"{a\,b}", "{**/,}a", "**/x/**/*.erb"],
    *["[a-c]?.txt", "[!a]", "[^a]", "[]a]", "[!]", "[c-a]", "[a-]", "[a/b]", "[a", r"[\]]", r"\*", "a\\", r"\.env"],
]
PATHS = [
    *["", "a", "b", "c", "-", "]", "*", "é", "{a", "a}", "a,b", "[a", "a/", "/a", "b/a", "a.rb", "A.RB", "b1.txt"],
    *[".env", "conf/.env", ".git/.env", ".hidden.rb", "lib/a.rb", "lib/x/y/a.erb", "lib/.x/a.rb", "../a", "a\n.rb"],
]
GLOB_PIECES = [*"aaab..//**?[]{},!^-\\é", "**/", "**/", "*/", "{a,b}", "{,.}", "[a-b]", "[!a]", "[b-.]"]


def path_like(rng, pieces):
    """Mostly a path that the glob could match, since a random one seldom does."""
    fillers = {"*": ["", "a", ".", "ab"], "**/": ["", "a/", "a/b/", ".a/", "/"], "*/": ["a/", "/"], "\\": ["", "\\"]}
    return "".join(
        rng.choice(fillers.get(piece, [piece] if len(piece) == 1 and rng.random() < 0.85 else ["", *"ab./-é\n"]))
        for piece in pieces
    )


def test_globs_give_rubys_answers(ruby):
    rng = random.Random(SEED)
    cases = [(source, PATHS) for source in GLOBS]
    for _ in range(1500 * SCALE):
        pieces = rng.choices(GLOB_PIECES, k=rng.randint(1, 7))
        if rng.random() < 0.2:
            pieces.insert(rng.randint(0, len(pieces)), f"[{''.join(rng.choices(GLOB_PIECES, k=rng.randint(0, 4)))}]")
        cases.append(("".join(pieces), [path_like(rng, pieces) for _ in range(12)]))
    for (source, paths), expected in zip(cases, ask_ruby(ruby, FNMATCH, cases), strict=True):
        glob = Glob(source)
        assert {path: glob.match(path) for path in paths} == dict(zip(paths, expected, strict=True)), glob.source


def test_many_wildcards_finish():
    assert not Glob("*a" * 30 + "b").match("a" * 5000)
    assert not Glob("**/a/" * 30 + "b").match("a/" * 5000)


@pytest.mark.parametrize("source", ["{a,b}" * 40, "{" * 5000 + "}" * 5000, "a\0"], ids=["wide", "deep", "nul"])
def test_unreasonable_globs_are_refused(source):
    with pytest.raises(PatternError):
        Glob(source)


def test_a_nul_in_a_path_is_an_error():
    with pytest.raises(PatternError, match="null byte"):
        Glob("*").match("a\0")


def test_words_split_as_in_ruby(ruby):
    rng = random.Random(SEED)
    lines = ["", " ", "a 'b c' \"d e\"", r'"\$a \b"', "a\\\nb", "a\\", "''", "a #b", "$HOME; *", "'a"]
    pieces = [*"aab  ''\"\"\\\\$`#é\n\t\v\f\r\xa0\x1c"]
    lines += ["".join(rng.choices(pieces, k=rng.randint(0, 10))) for _ in range(5000 * SCALE)]
    for line, expected in zip(lines, ask_ruby(ruby, SPLIT, lines), strict=True):
        if isinstance(expected, list):
            assert split_words(line) == expected, line
        else:
            with pytest.raises(ValueError, match=expected):
                split_words(line)


def test_split_errors_read_as_in_ruby_4():
    with pytest.raises(ValueError, match=r"^Unmatched quote at 2: \.\.\.'$"):
        split_words("a 'b")
    with pytest.raises(ValueError, match=r"^Nul character at 1"):
        split_words("a\0")


def test_long_lines_finish():
    assert split_words(" " * 200_000) == []
    assert split_words("a''" * 30_000) == ["a" * 30_000]

"""Regexp against real Ruby."""

import contextlib
import random
import subprocess
import sys

import pytest

from kward_host.patterns import PatternError, Regexp, any_of
from kward_host.patterns.folding import variants
from support.ruby_oracle import SCALE, SEED, ask_ruby

MATCH = "begin; regexp = Regexp.new(item[0]); item[1].map { |text| regexp.match?(text) }; rescue RegexpError; end"

# One pattern a line. All of them must evaluate.
VALID = r"""
^a$
^$
\n^
\Aa\z
a\Z
\Ga
a\Kb
\A\h+\z
\H
a\Rb
\A\R\n
\A\X\z
a.b
(?m)a.b
(?m-ix:a.b)
(?i)drop\s+table
(?i-mx:password|file)
(?i)É
(?i)k
(?i)\Aß\z
(?i)\Ass\z
(?i)i
(?i)\A[a-z]+\z
(?i)\A[^a-z]\z
(?i)\A[\w]\z
(?i)\A[[:alpha:]]\z
(?i)\A[[:alnum:]_-]+\z
(?i)\A[\s\S]*b\z
(?i)\P{Lu}k
a(?i)b|k
(?:a(?i)b|k)b
(?x) a b # comment
(?x)[ ]\ ?t
a(?#comment\))*b
[[:alpha:]]
[[:upper:]]{3}
[[:^space:][:punct:]]
(?a)[[:alpha:]]
caf\w
(?u)caf\w
(?u)(?d)caf\w
caf\b
(?a)caf\b
\bé
a\B
\d
(?u)\d
\p{L}\p{^Alpha}
\p{Greek}|\p{Han}|\p{Emoji_Presentation}
[a-z&&[^aeiou]]
[]a]
[\w.-]+@
(?<n>..)\k<n>
(?<q>["'])x\k<q>
(?<n>a)(b)|(?<n>k)\k<n>
(a)\1
\Aa?(a*)b*\1?abb\z
(?i)(a)\k<-1>
\A(?<p>\((?:[^()]|\g<p>)*\))\z
(?<byte>\d{1,3}){0}\g<byte>\.\g<byte>
\((?:a|\g<0>)\)
\Aa{,2}\z
\Aa{2}?\z
\Aa{1,2}+a\z
a{,}
a++a
(?>a|ab)\z
(?<=^|\s)rm\b
(?<!git )push
\x61\u0062|\u{e9}|\xc3\x89
\cJ|\e|\011|\0
\brm\s+(-[a-zA-Z]*[rf][a-zA-Z]*\s+)+/
\bgit\s+push\b(?!.*--dry-run).*(--force|-f)\b
(curl|wget)[^|]*\|\s*(sudo\s+)?(ba|z)?sh
:\(\)\s*\{\s*:\|:&\s*\};:
""".strip().split("\n")
TEXTS = [
    *["", "a", "aa", "aaa", "ab", "aB", "aA", "abab", "b\na", "a\n", "a\nb", "a\r\nb", "\r\n", "a{,}", "]", "\x1b"],
    *["café", "É", "é", "ÉTÉ", "e\u0301", "k", "kk", "K", "\u212a", "ß", "SS", "ı", "İ", "ﬁle", "a²", "٣", "λ", "😀"],  # noqa: RUF001
    *["beef", "abaabb", "'x'", "(a(b))", "((a))", "(a(b)", "10.0", "me@x", "DROP  TABLE t", "Paßword", "ls\nrm -rf /"],
    *["git push -f", "git push --dry-run -f", "curl x | sudo sh", ":(){ :|:& };:"],
]
INVALID = r"""
( ) [ [] *a a(?i)* (?s)a (?P<n>a) [b-a] [\d-a] \1 (?<n>a)\1 \k<n> \g<n> (?<1>a) \xff \x \400 \u12 \ud800 \p{Nope}
a{100001} (?<=a+) (?<=(a|bc)) (?<!(a)) (?<=\z) (?<=(?=a)) (?<n>\g<n>a|b) (?<n>a\g<n>) (?<n>a)\g<1> (?#
""".split()  # noqa: SIM905

LETTERS = "aaaabbbkABK1 _-.\n\néÉ"
ATOMS = [
    *[r"\.", r"\n", r"\ ", r"\-", r"\x61", r"\u00e9", r"\141", r"\t", r"\cJ", ".", ".", "}", "λ", "Σ"],
    *[r"\d", r"\D", r"\s", r"\S", r"\w", r"\W", r"\h", r"\H", r"\R", r"\X", r"\p{L}", r"\P{Alpha}", r"\p{^Latin}"],
]
ANCHORS = ["^", "$", r"\A", r"\z", r"\Z", r"\b", r"\b", r"\B", r"\G", r"\K"]
MEMBERS = [
    *["a", "b", "K", "λ", "_", ".", " ", "a-k", "A-Z", "0-9", r"\n", r"\]", r"\-", r"\b", r"\w", r"\W", r"\s", r"\d"],
    *[r"\S", r"\h", r"\p{Greek}", "[:alpha:]", "[:^alpha:]", "[:space:]", "[:punct:]", "[:word:]", "[:^digit:]"],
]
QUANTIFIERS = ["*", "+", "?"] * 3 + [
    "*?",
    "+?",
    "??",
    "*+",
    "++",
    "?+",
    "{2}",
    "{,2}",
    "{1,}",
    "{1,2}?",
    "{2}?",
    "{1,2}+",
]
OPENINGS = ["(", "(", "(?:", "(?:", "(?>", "(?=", "(?!", "(?i:", "(?i-mx:", "(?m:", "(?x:", "(?-i:", "(?a:", "(?u:"]
OPTIONS = ["(?i)", "(?m)", "(?x)", "(?a)", "(?u)", "(?d)", "(?-i)", "(?#c)"]


def brackets(rng):
    members = [brackets(rng) if rng.random() < 0.1 else rng.choice(MEMBERS) for _ in range(rng.randint(1, 3))]
    return f"[{rng.choice(['', '', '^'])}{rng.choice(['', '', '', '', '&&']).join(members)}]"


def atom(rng, depth):
    roll = rng.random()
    if roll < 0.25 and depth:
        return f"{rng.choice(OPENINGS)}{pattern(rng, depth - 1)})"
    if roll < 0.65:
        return rng.choice(LETTERS.replace(" ", "").replace("\n", ""))
    return rng.choice(ATOMS) if roll < 0.85 else brackets(rng)


def term(rng, depth):
    roll = rng.random()
    if roll < 0.12:
        return rng.choice(ANCHORS)
    if roll < 0.18:
        return rng.choice([*OPTIONS, " "])
    if roll < 0.22:
        choices = ("".join(rng.choices(["a", "b", "^", r"\b", r"\w", "[^a]", "."], k=rng.randint(1, 2))) for _ in "12")
        return f"(?<{rng.choice('=!')}{rng.choice(['', '|']).join(choices)})"
    return atom(rng, depth) + (rng.choice(QUANTIFIERS) if rng.random() < 0.35 else "")


def pattern(rng, depth=2):
    branches = range(rng.choice([1, 1, 1, 2, 3]))
    return "|".join("".join(term(rng, depth) for _ in range(rng.choice([0, *[1, 2, 3] * 5]))) for _ in branches)


def whole_pattern(rng):
    if rng.random() < 0.2:
        opening, reference = rng.choice([("(", r"(?:\1)"), ("(?<n>", r"\k<n>"), ("(?<n>", r"\g<n>")])
        repeats = rng.choices(["", "", "", "?", "+"], k=2)
        source = f"{opening}{pattern(rng, 1)}){repeats[0]}{term(rng, 1)}{reference}{repeats[1]}"
    else:
        source = pattern(rng)
    return rng.choice(["{}", "{}", "(?i){}", r"\A(?:{})\z", "^(?:{})$"]).format(source)


def mutate(rng, source):
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(source))
        source = source[:at] + rng.choice(["", *"()[]{}\\|?*+^$-,&:<>#12 a"]) + source[at + rng.randint(0, 1) :]
    return source


def texts(rng):
    return ["".join(rng.choices(rng.choice(["ab", LETTERS, LETTERS + "λς\r"]), k=rng.randint(0, 6))) for _ in range(16)]


def compare(ruby, cases):
    """Assert that we give Ruby's answer or none. Returns the valid patterns that we refuse."""
    wrong, refused = [], []
    for (source, samples), expected in zip(cases, ask_ruby(ruby, MATCH, cases), strict=True):
        try:
            regexp = Regexp(source)
            actual = [regexp.search(text) for text in samples]
        except PatternError as error:
            if expected is not None:
                refused.append((source, str(error)))
            continue
        if expected is None:
            wrong.append((source, "Ruby rejects it"))
        elif actual != expected:
            wrong.append((source, [(t, e) for t, a, e in zip(samples, actual, expected, strict=True) if a != e][:2]))
    assert not wrong, "\n".join(map(repr, sorted(wrong, key=lambda case: len(case[0]))[:25]))
    return refused


def test_common_patterns_give_rubys_answers(ruby):
    sources = [*VALID, "(?x-mi: a # comment\n b)"]
    assert compare(ruby, [(source, TEXTS) for source in sources]) == []
    for source in sources:
        assert Regexp(source).source == source


def test_what_ruby_rejects_is_an_error(ruby):
    assert ask_ruby(ruby, MATCH, [(source, []) for source in INVALID]) == [None] * len(INVALID)
    for source in INVALID:
        with pytest.raises(PatternError):
            Regexp(source)


def test_generated_patterns_give_rubys_answers_and_few_are_refused(ruby):
    rng = random.Random(SEED)
    cases = [(whole_pattern(rng), texts(rng)) for _ in range(400 * SCALE)]
    assert len(compare(ruby, cases)) < 0.03 * len(cases)


def test_mutated_patterns_give_rubys_answers(ruby):
    rng = random.Random(SEED)
    sources = [mutate(rng, rng.choice([rng.choice(VALID), whole_pattern(rng)])) for _ in range(400 * SCALE)]
    assert len(compare(ruby, [(source, texts(rng)) for source in sources])) < 0.05 * len(sources)


@pytest.mark.parametrize(
    ("source", "construct"),
    [
        ("(?:(?x)a)#b", "unescaped #"),
        ("(?~a)", "absence"),
        ("(a)(?(1)b|c)", "conditional"),
        (r"\p{Age=6.0}", "Age=6.0"),
        (r"(a)\g<1>\1", "together"),
    ],
)
def test_a_refusal_names_the_construct(source, construct):
    with pytest.raises(PatternError, match=construct):
        Regexp(source)


def test_garbage_raises_nothing_but_pattern_error():
    rng = random.Random(SEED)
    pieces = [*"()[]{}\\|?*+^$-,&:<>'#=!019 \0\ud800ßaikgpuxcCM", "(?", "[:", r"\g<", r"\k<", r"\p{"]
    sources = ["".join(rng.choices(pieces, k=rng.randint(1, 10))) for _ in range(1500 * SCALE)]
    sources += ["(" * 5000 + ")" * 5000, "[" * 5000 + "a" + "]" * 5000, "(?i)" * 5000, "a" + "{1}" * 5000]
    sources += ["(" * 35 + "a" + ")+" * 35, "((a{999}){999}){999}", "a{" + "9" * 5000 + "}", "(?i)" + "s" * 5000]
    for source in sources:
        with contextlib.suppress(PatternError):
            Regexp(source).search("aß\ud800")


def test_a_runaway_search_is_never_a_silent_miss():
    regexp = Regexp(r"^(a|aa)+(\1)$|!")
    text = "a" * 72 + "!"
    assert any_of([regexp])(text)
    with contextlib.suppress(PatternError):
        assert regexp.search(text)


@pytest.mark.parametrize("source", [r"(?i)\A[[:alpha:]]+\z", r"(?i)a[\s\S]*\d"])
def test_letters_that_form_ligatures_do_not_make_a_repeat_run_away(source):
    assert not Regexp(source).search("assess" * 40 + "!")


def test_every_cased_character_folds():
    cased = {character for character in map(chr, range(0x20000)) if character.casefold() != character}
    assert cased <= set("".join(variants().values()))


def test_any_of_never_hides_a_match(ruby):
    rng = random.Random(SEED)
    cases = [(source, TEXTS) for source in VALID] + [(whole_pattern(rng), texts(rng)) for _ in range(150 * SCALE)]
    bystander = Regexp("never")
    for (source, samples), expected in zip(cases, ask_ruby(ruby, MATCH, cases), strict=True):
        try:
            may_match = any_of([bystander, Regexp(source)])
        except PatternError:
            continue
        assert all(may_match(text) for text, hit in zip(samples, expected, strict=True) if hit), source


def test_any_of_rules_out_unrelated_text():
    may_match = any_of([Regexp(r"\btool7\s+push\b"), Regexp("(?i)drop|truncate"), Regexp(r"\d{4}")])
    assert not may_match("ls -la src")
    assert not any_of([])("anything")


def test_globs_and_words_do_not_import_the_engine():
    script = (
        "import sys; from kward_host.patterns import Glob, split_words;"
        "Glob('*').match('a'); split_words('a'); sys.exit('regex' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

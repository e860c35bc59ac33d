"""Builds random shell texts. They run only stub programs and builtins, and write only below the folder they start in."""

import random
import re

STUBS = ("ok", "no", "say")  # `no` fails, and `say` prints two words.

_PLAIN = ["a", "-f", "b.txt", "--x=1", "sub/c", "1", "=", "==", "a=b", "%s", "@x", "x,y", "done", "if", "é", "+", "a:b"]
_QUOTED = [
    *("'a b'", '"a b"', "''", '""', r"a\ b", r"\;", r"\$x", r"\"", r"\'", "'$(no hidden)'", r'"\$(no hidden)"', "'#'"),
    *(r"$'a\tb'", r"$'it\'s'", r"$'\\'", '$"a"', '"a\nb"', "'a\\\nb'", '"a\\\nb"', "a\\\nb", '"it\'s"', "'<<EOF'"),
    *("a#b", "{}", "{", "]", "[", "a]", "x{", "$", '"$"', '"a$"', r'"\a"', '" "', '"|"', '")"', r"\\", '"`echo`"'),
]
_EXPANDED = [
    *("$x", '"$x"', "${x}", "$x$y", "$x/z", '"$x"/$y-z', "$y", '"$y"', "${y:-d}", '"${none:-a b}"', "${none:-a b}"),
    *("${x:+set}", "${x%.*}", "${x##*/}", "${x/a/b}", "${#x}", "$((1+2))", "$((1<<2))", "$1", '"$@"', "$*", "$?"),
    *(
        "~",
        "~/h",
        "$HOME",
        "$PWD",
        "{a,b}",
        "x{1..3}",
        '{a,"b c"}d',
        "{a,{b,c}}",
        "*.in",
        "sub/*.in",
        "?.in",
        "[ab].in",
    ),
    *('"${list[@]}"', "${list[1]}", "$list", "'*'.in", "none*", "$FROM_OUTSIDE", '"<$FROM_OUTSIDE>"'),
]
_TARGETS = ["out", "sub/out", "'o 1'", "$y.out", '"$x.out"', "~/out", "o\\\nut2", "$(echo made)", "$(say | no)x"]
_FOLDERS = ["sub", "~", '"$HOME"/sub', "missing", "."]
_BODIES = ["no data", "it's", '"', "a ) b", "# $y", "\\$(no data)", "EOF ", "", "\\", "`", "<<A", "a\\\\"]


class Grammar:
    def __init__(self, seed, bash):
        self._random = random.Random(seed)
        self._bash = bash
        self._heredocs = []  # The bodies that must follow the next newline.
        self._functions = 0

    def script(self):
        return "x=a.b; y=q; list=(l1 'l 2')\n" + self._block(2) + self._newline()

    def _pick(self, *choices):
        return self._random.choice(choices)

    def _newline(self):
        bodies, self._heredocs = self._heredocs, []
        return "\n" + "".join(bodies)

    def _end(self):
        if self._heredocs or self._random.random() < 0.5:
            return self._pick("", " ", " # no comment ' <<X") + self._newline() + self._pick("", "  ", "\n")
        return self._pick("; ", ";")

    def _block(self, depth):
        text = self._list(depth)
        for _ in range(self._pick(0, 0, 1, 2)):
            text += self._end() + self._list(depth)
        return text

    def _body(self, depth):
        return self._block(depth - 1) + self._end()

    def _list(self, depth):
        text = self._command(depth)
        for _ in range(self._pick(0, 0, 0, 1, 1, 2, 3)):
            text += self._pick(" && ", " || ", " | ", " | ", "|", " |& ", " \\\n  && ") + self._command(depth)
        return self._pick("", "", "", "", "", "", "! ") + text

    def _command(self, depth):
        if depth <= 0 or self._heredocs or self._random.random() < 0.6:
            return self._pick(*[self._simple] * 5, self._builtin)(depth)
        forms = [
            lambda: f"( {self._body(depth)})",
            lambda: f"{{ {self._body(depth)}}}",
            lambda: f"if {self._body(depth)}then {self._body(depth)}fi",
            lambda: f"if no; then ok; elif {self._body(depth)}then {self._body(depth)}else {self._body(depth)}fi",
            lambda: f"for y in {self._pick('i j', '{1,2}', '*.in', '$(say)')}; do {self._body(depth)}done",
            lambda: f"while ok; do {self._body(depth)}break; done",
            lambda: f"until no; do {self._body(depth)}break; done",
            lambda: f"for ((i=0; i<2; i++)); do {self._body(depth)}done",
            lambda: f"case $y in q|r) {self._block(depth - 1)}{self._newline()};; (*) {self._simple(0, False)};; esac",
            lambda: self._function(depth),
        ]
        return self._pick(*forms)() + self._pick("", "", "", f" > {self._pick(*_TARGETS)}", " 2>&1")

    def _function(self, depth):
        self._functions += 1
        name = f"f{self._functions}"
        return f"{{ {name}() {{ {self._body(depth)}}}; {name} {self._word(0)}; }}"

    def _builtin(self, depth):
        inner = self._apart(lambda: self._block(depth - 1) + self._newline()) if depth > 0 else "ok inner"
        quoted = "'" + inner.replace("'", "'\\''") + "'"
        return self._pick(
            f"cd {self._pick(*_FOLDERS)}",
            f"cd {self._pick(*_FOLDERS)}",
            "y=" + self._pick("r", "$y$y", "'s t'", "$(echo u)", "$(say)"),
            "x=c.d y=e",
            "export y=f",
            "[ -f a.in ]",
            '[ "$y" == q ]',
            '[[ $y == q* && -n "$(ok test)" ]]',
            "(( 1 << 2 ))",
            f"eval {quoted}",
            f"{self._bash} -c {quoted}",
            f"echo {quoted} | {self._bash}",
        )

    def _apart(self, build):
        """For text that has heredocs of its own."""
        outer, self._heredocs = self._heredocs, []
        text = build()
        self._heredocs = outer
        return text

    def _simple(self, depth, may_have_heredoc=True):
        stub = self._pick(*STUBS)
        program = self._pick(*[stub] * 6, f"\\{stub}", f"'{stub}'", f"{stub[0]}\\\n{stub[1:]}", f"command {stub}")
        words = [program, *(self._word(depth) for _ in range(self._pick(0, 1, 1, 2, 3)))]
        for _ in range(self._pick(0, 0, 0, 1, 1, 2)):
            words.insert(self._random.randrange(len(words) + 1), self._redirection(depth))
        if may_have_heredoc and self._random.random() < 0.15:
            at = self._random.randrange(len(words) + 1)
            words.insert(at, self._heredoc())
        return self._pick("", "", "", "", "V=1 ") + self._pick(" ", " ", " ", "  ", " \\\n ").join(words)

    def _word(self, depth):
        if depth > 0 and self._random.random() < 0.15:
            inner = self._apart(lambda: self._block(depth - 1) + (self._newline() if self._heredocs else ""))
            if re.search(r"(?<!<)<<-? ?['\"\\]?EOF", inner):  # Bash 5.2 loses a `;` after a heredoc in a substitution.
                inner = self._apart(lambda: self._simple(0, False) + " " + self._heredoc() + self._newline())
            return self._pick(f"$( {inner})", f'"a $( {inner}) b"', f"${{none:-$( {inner})}}")
        if self._random.random() < 0.08:
            return self._pick("`ok t`", "`ok t` `say u`", '"`say \\"v\\"`"', "`ok \\`say w\\``", "<(ok p)")
        word = self._pick(*self._pick(_PLAIN, _QUOTED, _EXPANDED))
        return word + self._pick("", "", "", "", *self._random.sample(["'z'", '"$y"', "/z", "\\z"], 1))

    def _redirection(self, depth):
        target = self._pick(*_TARGETS)
        return self._pick(
            *(f"{operator}{space}{target}" for operator in (">", ">>", "2>", "&>", ">|", "3<>") for space in ("", " ")),
            *(
                "2>&1",
                "2>&1",
                ">&2",
                "2>/dev/null",
                "</dev/null",
                "0</dev/null",
                "4>&-",
                "<<< 'no data'",
                "<<<$(say h)",
            ),
        )

    def _heredoc(self):
        written, is_quoted = self._pick(("EOF", False), ("'EOF'", True), ('"EOF"', True), ("\\EOF", True))
        lines = self._random.sample(_BODIES, 2)
        lines = lines if is_quoted else [line for line in lines if line not in ("`", "\\")]
        lines.append(self._pick("plain", "$(ok in heredoc)", "`ok in ticks`", '"$(say "q")"'))
        dash = self._pick("", "", "-")
        self._heredocs.append("".join(("\t" if dash else "") + line + "\n" for line in [*lines, "EOF"]))
        return f"<<{dash}{self._pick('', ' ')}{written}"

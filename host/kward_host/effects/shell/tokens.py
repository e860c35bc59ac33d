"""What `respell` stops at, in each kind of quoting. The name of the group that matches says what it has found."""

import re

_WORD_START = r"(?<![^\s;&|()<>])"
_WORD_END = r"(?![^\s;&|()<>])"
_EXPANSIONS = r"""
      (?P<continuation> \\\n )
    | (?P<backticks> `(?>(?:[^`\\]|\\.)*)` )
    | (?P<arithmetic> \$\(\( )
    | (?P<substitution> \$\( )
    | (?P<parameter> \$\{ )
    | (?P<variable> \$(?:[A-Za-z_][A-Za-z0-9_]*|[0-9@*\#?$!-]) )
"""
_QUOTES = r"""
    | (?P<single_quoted> '[^']*+' )
    | (?P<ansi_quoted> \$'(?>(?:[^'\\]|\\.)*)' )
    | (?P<double_quote> \$?" )
    | (?P<escape> \\.? )
"""
_IN_CODE = rf"""{_EXPANSIONS} {_QUOTES}
    | (?P<comment> {_WORD_START} \# [^\n]* )
    | (?P<here_string> <<< [ \t]* )
    | (?P<heredoc> <<(?P<dash>-?) [ \t]* (?P<delimiter> (?>(?:[^ \t\n;&|()<>'"\\] | '[^']*' | "[^"]*" | \\.)+) ) )
    | (?P<read_write> <> [ \t]* )
    | (?P<standard_input> {_WORD_START} 0 (?=<) )
    | (?P<named_descriptor> {_WORD_START} (?:\{{\w+\}} | 0) (?=[<>]) )
    | (?P<extended_glob> [!@] \( (?P<choices> [\w.*?|+-]++ ) \) )
    | (?P<calculation> \(\( )
    | (?P<test> {_WORD_START} (?:\[\[ | \]\]) {_WORD_END} )
    | (?P<kept> {_WORD_START} [{{}}] {_WORD_END} | (?<=\w) \[[\w${{}}"'@+-]+\] (?=\+?=) | \|\| )
    | (?P<bracket> [{{}}\[\]] )
    | (?P<pipe> \| )
    | (?P<closing> [<>]&- )
    | (?P<prefix> {_WORD_START} (?: !(?=[ \t]) | time(?:[ ]-p)? (?=[ \t]+ (?:\{{|!|if|for|while|until|case)\s) ) )
    | (?P<before_pattern> ;;&? | ;& | {_WORD_START} in {_WORD_END} )
    | (?P<loop_without_words> {_WORD_START} for [ ]+ \w+ (?=[ ]+do\s) )
    | (?P<case> {_WORD_START} (?:case|esac) {_WORD_END} )
    | (?P<comparison> {_WORD_START} =[=~] )
    | (?P<literal> \$ | \# )
    | (?P<newline> \n )
    | (?P<open> \( )
    | (?P<close> \) )
"""
_IN_QUOTES = rf"""{_EXPANSIONS} | (?P<kept> \\. ) | (?P<dollar> \$ ) | (?P<quote> " )"""
_IN_BRACES = rf"""{_EXPANSIONS} {_QUOTES} | (?P<close> \}} )"""
_IN_ARITHMETIC = rf"""{_EXPANSIONS} | (?P<open> \( ) | (?P<close> \) )"""
CODE, QUOTED, BRACED, ARITHMETIC = (
    # The look-ahead lets the search skip plain text quickly.
    re.compile(rf"""(?=[\\`$'"\#<>0{{}}()\[\]=|!@;\n]|time|case|esac|in|for) (?:{tokens})""", re.VERBOSE | re.DOTALL)
    for tokens in (_IN_CODE, _IN_QUOTES, _IN_BRACES, _IN_ARITHMETIC)
)

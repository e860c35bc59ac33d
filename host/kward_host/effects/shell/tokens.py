"""What `respell` stops at, in each kind of quoting. The name of the group that matches says what it has found."""

import re
from functools import cache
from typing import NamedTuple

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
_ZSH_EXPANSIONS = r"""
      (?P<zsh_variable> \$ (?P<brace>\{)? (?P<flags>[=~^]*+) (?P<name>[A-Za-z_][A-Za-z0-9_]*+|[0-9]++|[@*])
        (?P<index> \[[\w@*,$\#+-]++\] )?
        (?P<modifiers> (?(brace) (?::[A-Za-z&][^{}$`'"]*+)? | (?::(?:[aAcehlPqQrtu]|g?[s&]))* ) ) (?(brace)\}) )
    | (?P<zsh_parameter> \$\{ (?=[(=~^$"] | \w++:[\#|*^:]) )
    |
"""
_ZSH_CODE = rf"""{_ZSH_EXPANSIONS}
      (?P<zsh_clobber> >>?&?! | (?:>>&?|>&)\| | >>& )
    | (?P<zsh_disown> (?<![&|<>]) &[!|] )
    | (?P<zsh_file> {_WORD_START} =\( )
    | (?P<zsh_program> {_WORD_START} = (?=[A-Za-z_]) )
    | (?P<zsh_numbers> <[0-9]*-[0-9]*> )
    | (?P<zsh_group> (?<=[\w*?./\]]) \( (?P<inside> [^()\s]++ ) \) )
    | (?P<zsh_dollar> \$(?=") )
    |
"""


class Tokens(NamedTuple):
    code: re.Pattern[str]
    quoted: re.Pattern[str]
    braced: re.Pattern[str]
    arithmetic: re.Pattern[str]


@cache
def tokens_of(*, zsh: bool) -> Tokens:
    in_code, elsewhere = (_ZSH_CODE, _ZSH_EXPANSIONS) if zsh else ("", "")
    kinds = in_code + _IN_CODE, elsewhere + _IN_QUOTES, elsewhere + _IN_BRACES, _IN_ARITHMETIC
    start = r"""(?=[\\`$'"\#<>0{}()\[\]=|!@;&\n]|time|case|esac|in|for)"""  # To skip plain text quickly.
    return Tokens(*(re.compile(f"{start} (?:{tokens})", re.VERBOSE | re.DOTALL) for tokens in kinds))

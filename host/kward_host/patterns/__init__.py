"""Ruby's regular expressions, globs and shell words, evaluated without Ruby."""

from .errors import PatternError
from .globs import Glob
from .regexp import PATTERN_SECONDS, Regexp, any_of
from .words import split_words

__all__ = ["PATTERN_SECONDS", "Glob", "PatternError", "Regexp", "any_of", "split_words"]

"""Ruby's `File.fnmatch?` with `FNM_PATHNAME | FNM_EXTGLOB`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .errors import PatternError

MAX_EXPANSIONS = 512
MAX_EXPANDED_LENGTH = 100_000

_BRACE_TOKEN = re.compile(r"\\.|[{},]", re.DOTALL)
_TOKEN = re.compile(r"\*+|\[[!^]?+(?>(?:\\.|[^\\\]])*)\]|(?P<unclosed>\[).*|\\.|.", re.DOTALL)
_BRACKET_ITEM = re.compile(r"\\?(.)(?:-\\?(.))?", re.DOTALL)
_NOT_HIDDEN = r"(?!\.)"
_ANY_NAME = r"(?!\.\.?(?![^/]))"  # `.` and `..` are steps, and no files.
_NOTHING = "(?!)"


class Glob:
    """A pattern that matches as Ruby's `File.fnmatch` does."""

    def __init__(self, source: str, *, for_guard: bool = False) -> None:
        """A guard's wildcards match hidden names too, and its final `**` or `/` covers every subfolder."""
        if "\0" in source:
            raise PatternError("glob contains a null byte")
        self.source = source
        self.for_guard = for_guard
        globs = _expand_braces(source)
        if for_guard:
            globs = [each for glob in globs for each in _with_subfolders(glob.removeprefix("./"))]
        choices = [_translate(glob, _ANY_NAME if for_guard else _NOT_HIDDEN) for glob in globs]
        self._match = re.compile("|".join(choices) if choices else _NOTHING).match

    def match(self, path: str) -> bool:
        """Raises PatternError for a path with a NUL, where Ruby raises too."""
        if "\0" in path:
            raise PatternError("path name contains null byte")
        return self._match(path) is not None


def _with_subfolders(glob: str) -> list[str]:
    if glob.endswith("/"):
        return [glob, f"{glob}**/*"]
    return [glob, f"{glob}/**/*"] if glob.endswith("**") else [glob]


def _expand_braces(source: str) -> list[str]:
    expanded: list[str] = []
    pending = [source]
    count, length = 1, len(source)
    while pending:
        glob = pending.pop()
        marks = _first_braces(glob)
        if marks is None:
            expanded.append(glob)
            continue
        count -= 1
        for start, end in pairwise(marks):
            pending.append(glob[: marks[0]] + glob[start + 1 : end] + glob[marks[-1] + 1 :])
            count += 1
            length += len(pending[-1])
            if count > MAX_EXPANSIONS or length > MAX_EXPANDED_LENGTH:
                raise PatternError(
                    f"braces expand to more than {MAX_EXPANSIONS} globs or {MAX_EXPANDED_LENGTH} characters"
                )
    return expanded


def _first_braces(glob: str) -> list[int] | None:
    """Where the first `{`, its commas and its `}` are. An unclosed `{` offers no choice, so nothing matches."""
    marks: list[int] = []
    depth = 0
    for token in _BRACE_TOKEN.finditer(glob):
        depth += token[0] == "{"
        if depth == 1 and len(token[0]) == 1:
            marks.append(token.start())
        if depth and token[0] == "}":
            depth -= 1
            if not depth:
                return marks
    return [] if depth else None


def _translate(glob: str, name_start: str) -> str:
    """Like Ruby, backtrack only into the latest `**/` and the latest `*`, which keeps the time polynomial."""
    *folders, name = _segments(glob)
    runs = [""]
    for folder in folders:
        if folder == ["**", "/"]:
            runs.append(f"(?:{name_start}[^/]*+/)*?")
        else:
            runs[-1] += _translate_segment(folder[:-1], name_start) + "/"
    runs[-1] += _translate_segment(name, name_start) + r"\Z"
    return "".join(f"(?>{run})" for run in runs)


def _segments(glob: str) -> Iterator[list[str]]:
    """The tokens of each part of the path, with its slash. A slash in brackets separates nothing."""
    segment: list[str] = []
    for token in _TOKEN.finditer(glob):
        segment.append(token["unclosed"] or token[0])
        if token[0] in ("/", r"\/"):
            yield segment
            segment = []
    yield segment


def _translate_segment(tokens: list[str], name_start: str) -> str:
    runs = ["" if tokens[:1] in (["."], [r"\."]) else name_start]
    for token in tokens:
        if token[0] == "*":
            runs.append("[^/]*?")
        elif token == "?":
            runs[-1] += "[^/]"
        elif token[0] == "[":
            runs[-1] += _translate_bracket(token)
        elif token != "\\":
            runs[-1] += re.escape(token[-1])
    runs[-1] += "(?![^/])"
    return runs[0] + "".join(f"(?>{run})" for run in runs[1:])


def _translate_bracket(token: str) -> str:
    if token == "[":
        return _NOTHING
    negated = token[1] in "!^"
    members = ""
    for first, last in _BRACKET_ITEM.findall(token[1 + negated : -1]):
        # A reversed range still matches its two ends.
        members += re.escape(first) + ("-" if first < last else "") + re.escape(last)
    if negated:
        return f"[^/{members}]"
    return f"(?!/)[{members}]" if members else _NOTHING

"""What a text of SQL destroys.

It is read as tokens and not as a tree, because clients take statements of their own that no grammar has, and
the shell leaves unknown parts in them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from sqlglot import Dialect, TokenType
from sqlglot.errors import TokenError

from kward_host import Effects
from kward_host.rules._database.line import Loss
from kward_host.rules._database.scratch import is_test_name

_Words = list[str]  # In capitals. A string starts with `'`, and a quoted name with `"`.

_CONDITION = "Add a WHERE clause, and try it with SELECT first."
_DROP = Loss("runs DROP, and what it drops cannot be brought back")
_TRUNCATE = Loss("runs TRUNCATE, which deletes every row")
_REPLACE = Loss("replaces a table, and its rows are lost")
_ALTER = Loss("drops a column or a partition, with the data in it")
_DELETE = Loss("runs DELETE with no condition, which deletes every row", _CONDITION)
_UPDATE = Loss("runs UPDATE with no condition, which overwrites every row", _CONDITION)

_DATABASES = ("DATABASE", "SCHEMA", "KEYSPACE")
_HOLD_NO_DATA = ("INDEX", "VIEW", "FUNCTION", "PROCEDURE", "TRIGGER", "POLICY", "RULE", "MATERIALIZED", "TYPE")
_ALTER_KEEPS = re.compile("CONSTRAINT|DEFAULT|NOT|INDEX|KEY|PRIMARY|FOREIGN|CHECK|IDENTITY|EXPRESSION")
_FILLERS = ("IF", "NOT", "EXISTS", "ONLY", "TABLE", "FROM", "CONCURRENTLY", "CASCADE", "RESTRICT")
_VERBS = ("DROP", "TRUNCATE", "DELETE", "UPDATE", "ALTER")
_ALWAYS = re.compile(r"(TRUE|1|(\S+) = \2)( (RETURNING|ORDER) .*)?")
# A client's own commands end with their line.
_META = re.compile(r"(?m)^[ \t]*(?:\\(c|connect)[ \t]+(\S+).*|[\\.][A-Za-z].*|(?i:go)[ \t]*$|/[ \t]*$)")


def loss(texts: list[str], dialect: str, on_scratch: bool, effects: Effects) -> Loss | None:
    statements = [words for text in texts for words in _statements(text, dialect, effects)]
    rebuilt = {name for words in statements if words[0] == "CREATE" for name in words[1:9]}
    own: set[str] = set()  # The temporary tables that it makes.
    pending: Loss | None = None  # What an open transaction has done.
    in_transaction = False
    for words in effects.paced(statements):
        verb = words[0]
        if verb == "USE" and words[1:]:
            on_scratch = is_test_name(_bare(words[1]))
        if verb == "CREATE" and {"TEMP", "TEMPORARY"} & set(words[1:4]) and "TABLE" in words:
            own.update(_names(words[words.index("TABLE") :])[:1])
        elif verb in ("BEGIN", "START") and set(words[1:]) <= {"TRANSACTION", "TRAN", "WORK", "IMMEDIATE"}:
            in_transaction = True
        elif verb == "ROLLBACK" and "TO" not in words:
            pending, in_transaction = None, False
        elif verb in ("COMMIT", "END") and pending:
            return pending
        elif verb == "COMMIT":
            in_transaction = False
        elif (found := _loss(words)) and not _is_spared(words, dialect, on_scratch, own, rebuilt):
            # Elsewhere, a change of the schema commits by itself.
            if not (in_transaction and (found in (_DELETE, _UPDATE) or dialect in ("postgres", "sqlite", "tsql"))):
                return found
            pending = pending or found
    return pending


def _statements(text: str, dialect: str, effects: Effects, depth: int = 0) -> Iterator[_Words]:
    text = _META.sub(lambda meta: f";USE {meta[2]};" if meta[1] else ";", text)
    for is_end, group in effects.paced(groupby(_words(text, dialect), key=lambda word: word == ";")):
        if is_end:
            continue
        words = list(group)
        yield words
        runs_text = words[0] in ("DO", "EXEC", "PREPARE") or ("EXECUTE" in words and words[0] != "CREATE")
        if (runs_text or "GEXEC" in words) and depth < 3:
            for word in words:
                if word.startswith("'"):
                    yield from _statements(word[1:], dialect, effects, depth + 1)


def _words(text: str, dialect: str) -> _Words:
    try:
        tokens = Dialect.get_or_raise(dialect).tokenize(text)
    except TokenError:
        return re.findall(r"\w+|[^\s'\"`]", text.upper())
    words: _Words = []
    for last, token in zip([None, *tokens], tokens, strict=False):
        is_string = token.token_type.name.endswith("STRING")
        if is_string and last and last.text.upper() in ("DO", "EXECUTE", "EXEC"):
            # After such a word, sqlglot may give the rest of the statement as one string, with its quotes.
            words.append("'" + re.sub(r"\A\s*(IMMEDIATE\s*)?(\$\w*\$|\(?N?')", "", token.text))
        elif is_string and last and last.text.upper() == "EXPLAIN":
            words += re.findall(r"\w+|\S", token.text.upper())
        elif is_string:
            words.append("'" + token.text)
        elif token.token_type is TokenType.IDENTIFIER:
            words.append('"' + token.text.upper())
        else:
            words += token.text.upper().split()
    return words


def _loss(words: _Words) -> Loss | None:
    if words[:4] == ["CREATE", "OR", "REPLACE", "TABLE"]:
        return _REPLACE
    if words[0] == "MATCH":  # Cypher, where a label or a property is a condition too.
        return _DELETE if "DELETE" in words and not {"WHERE", "{", ":", "LIMIT"} & set(words) else None
    for start in _starts(words):
        verb, *rest = words[start:]
        if not rest:
            continue
        if verb == "DROP" and rest[0] not in ("TEMPORARY", "PREPARE"):
            return _DROP
        if verb == "TRUNCATE" and rest[0] != "(":
            return _TRUNCATE
        if verb == "ALTER" and rest[0] == "TABLE":
            for index, word in enumerate(rest[:-1]):
                if word in ("DROP", "TRUNCATE") and not _ALTER_KEEPS.fullmatch(rest[index + 1]):
                    return _ALTER
                if word == "DELETE" and rest[index + 1] == "WHERE" and not _has_condition(rest):
                    return _DELETE
        if verb == "DELETE" and not _has_condition(rest):
            return _DELETE
        if verb == "UPDATE" and "SET" in rest and rest[0] != "SET" and not _has_condition(rest):
            return _UPDATE
    return None


def _starts(words: _Words) -> list[int]:
    """Where a statement that runs may start: first, or in one that holds others."""
    first = words[0]
    if first in _VERBS:
        return [0]
    if first == "WITH":
        return [at for at, word in enumerate(words) if word in _VERBS and words[at - 1] in ("(", ")")]
    if first in ("BEGIN", "IF", "FOR", "ELSE", "USE", "SET") or (first == "EXPLAIN" and "ANALYZE" in words[:4]):
        return [at for at, word in enumerate(words) if word in _VERBS][:1]
    return []


def _has_condition(words: _Words) -> bool:
    outer: _Words = []  # A subquery's condition does not count.
    depth = 0
    for word in words:
        depth += (word == "(") - (word == ")")
        if depth < 0:
            break
        if depth == 0:
            outer.append(word)
    if "WHERE" in outer:
        return not _ALWAYS.fullmatch(" ".join(outer[outer.index("WHERE") + 1 :]))
    return bool({"LIMIT", "TOP", "JOIN"} & set(outer))


def _is_spared(words: _Words, dialect: str, on_scratch: bool, own: set[str], rebuilt: set[str]) -> bool:
    """Whether all that the statement names is scratch, or holds no data and is made again."""
    kind = words[1] if words[0] == "DROP" else ""
    names = _names(words[2 if kind else 1 :])
    if kind in _DATABASES and (kind != "SCHEMA" or dialect == "mysql" or not on_scratch):
        return bool(names) and all(map(is_test_name, names))
    if kind in _HOLD_NO_DATA and "CASCADE" not in words and names and names[0] in set(map(_bare, rebuilt)):
        return True
    if names and all(name in own or name.startswith("#") for name in names):
        return True
    if dialect == "mysql" and any("." in name for name in names):
        return all(is_test_name(name.partition(".")[0]) for name in names)
    return on_scratch and kind not in ("USER", "ROLE")


def _names(words: _Words) -> list[str]:
    """The list of names that the words start with."""
    names: list[str] = []
    last = ","
    for word in (word for word in words if word not in _FILLERS):
        if names and ("." in (word, last) or last in ("#", "$")):
            names[-1] += _bare(word)
        elif last == ",":
            names.append(_bare(word))
        elif word != ",":
            break
        last = word
    return names


def _bare(word: str) -> str:
    return word.lstrip("'\"")

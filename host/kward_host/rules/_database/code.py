"""MongoDB's shell, and one-liners that plainly tell an ORM or a driver to destroy data."""

from __future__ import annotations

import re

from kward_host.rules._database.clients import sql_loss
from kward_host.rules._database.line import Line, Loss
from kward_host.rules._database.scratch import in_tests, is_scratch, is_test_name

_MONGO = ("mongosh", "mongo")
# The words or flags with which each runs code. An interpreter also runs what is on its input.
_INTERPRETERS = {
    **dict.fromkeys(("python", "python3"), "-c"),
    **dict.fromkeys(("node", "tsx", "ts-node", "bun"), "-e|--eval|-p"),
    "ruby": "-e",
    "php": "-r",
}
_CONSOLES = {
    "rails": "runner|r|console|c",
    **dict.fromkeys(("manage.py", "django-admin", "flask"), "shell|shell_plus"),
    "artisan": "tinker",
    "mix": "run",
}
PROGRAMS = frozenset((*_MONGO, *_INTERPRETERS, *_CONSOLES))

_STRING = re.compile(r'''"""(.*?)"""|\'\'\'(.*?)\'\'\'|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`]*)`''', re.S)
_COMMENT = re.compile(r"(?m)(?:^|\s)(?://|#).*")
_WORTH_READING = re.compile(r"drop|delete|destroy|truncate|flush|update|remove|force", re.IGNORECASE)
_DESTROYS = re.compile(
    r"""\.(dropDatabase|drop_database|dropCollection|drop_collection|drop_all|drop_tables?|truncate_tables)\b
    | \.(deleteMany|delete_many)\(\s*(\{\s*\})?\s*\) | \.(updateMany|update_many)\(\s*\{\s*\}\s*,
    | \.(flushall|flushdb|flushAll|flushDb)\b
    | \b[A-Z]\w*(\.all|\.unscoped)*\.(delete_all|destroy_all|update_all)\b
    | \.objects(\.all\(\))?\.(delete|update)\( | \.query(\(\w+\))?\.delete\(\)
    | (::|::query\(\)->|::table\(""\)->)truncate\( | (::query\(\)|::table\(""\))->delete\(\) | Schema::drop
    | \.sync\(\s*\{\s*force:\s*true | Repo\.delete_all\(\s*[A-Z][\w.]*\s*\) | \.connection\.truncate\b""",
    re.VERBOSE,
)
# In other code, these are as likely to be about a data frame or a list.
_DESTROYS_IN_MONGO = re.compile(
    r"\.(drop|dropAllUsers|dropAllRoles|dropUser|dropIndexes)\s*\(|\.remove\(\s*(\{\s*\})?\s*\)"
    r"|\b(dropDatabase|drop)\s*:"
)
_RUNS_SQL = re.compile(r"(execute\w*|exec|query|statement|unprepared|prepare|run|\$executeRaw\w*)[( ]?(text\()?\s*f?\Z")
_DATABASE = re.compile(r"\w+://.*|:memory:|\S+\.(db|sqlite3?|duckdb)")
_SWITCH = re.compile(r"""(?m)(?:^\s*use\s+|\b(?:use|getSiblingDB|getDB)\(\s*['"])([\w-]+)""")
_LOSS = Loss("runs code that drops a database or a collection, or changes all its records")


def loss(line: Line) -> Loss | None:
    if not _runs_code(line):
        return None
    code = "\n".join(line.texts())
    if not _WORTH_READING.search(code):
        return None
    bare = _COMMENT.sub("", _STRING.sub('""', code))
    if _DESTROYS.search(bare) or (line.program in _MONGO and _DESTROYS_IN_MONGO.search(bare)):
        return None if _on_scratch(line, code) else _LOSS
    statements = [
        text
        for string in _STRING.finditer(code)
        if _RUNS_SQL.search(code[max(0, string.start() - 40) : string.start()])
        and re.search(r"(?i)\b(drop|truncate|delete|update)\s", text := _content(string))
    ]
    return sql_loss(statements, "", False, line) if statements and not _on_scratch(line, code) else None


def _runs_code(line: Line) -> bool:
    if line.program in _CONSOLES:
        return not set(_CONSOLES[line.program].split("|")).isdisjoint(line.words)
    if line.program in _INTERPRETERS:
        is_given_code = bool(line.command.stdin) and not line.words
        return is_given_code or "-" in line.args[:1] or line.has(_INTERPRETERS[line.program])
    return True


def _content(string: re.Match[str]) -> str:
    return next(filter(None, string.groups()), "")


def _on_scratch(line: Line, code: str) -> bool:
    if line.program in _MONGO:
        if names := _SWITCH.findall(code):
            return all(map(is_test_name, names))
        targets = line.operands("-p|--password")[:1]
        return any(is_scratch(each if "://" in each else each.rpartition("/")[2], line) for each in targets)
    named = [text for text in map(_content, _STRING.finditer(code)) if _DATABASE.fullmatch(text)]
    return all(is_scratch(each, line) for each in named) if named else in_tests(line)

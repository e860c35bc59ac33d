"""What is plainly a test, temporary or in-memory database."""

from __future__ import annotations

import os
import re

from kward_host.rules._database.line import Line

_TEST_WORD = re.compile(r"(?<![a-z])(test(s|ing|db)?|pytest|tmp|temp|scratch|throwaway|e2e)(?![a-z])", re.IGNORECASE)
_PRODUCTION = re.compile(r"(?<![a-z])(prod(uction)?|live)(?![a-z])", re.IGNORECASE)
_FILE_URL = re.compile(r"\A(jdbc:)?(sqlite3?(\+\w+)?|duckdb|file):(///?(?=/)|///|//)?")
_ENVIRONMENT = re.compile(r"(\w+_)?ENV(IRONMENT)?|DJANGO_SETTINGS_MODULE|FLASK_CONFIG")
_URL = re.compile(r"(?!SHADOW)\w*(DATABASE|DB|MONGO(DB)?|POSTGRES)_UR[LI]|DB_(DATABASE|NAME)|PGDATABASE|GOOSE_DBSTRING")
_ENVIRONMENT_OPTIONS = "-e|-E|--env|--environment|--settings|--env-file|--config|-c|--data-source|--dataSource"
URL_OPTIONS = "--url|--uri|--database-url|--db-url|-url|-database|--database|--dbname|--db|--connection"


def is_test_name(name: str) -> bool:
    """A bare `test` is not plain: it is where MongoDB and MySQL put the data of whoever names no database."""
    return name.lower() not in ("test", "tempdb") and _says_test(name)


def _says_test(text: str) -> bool:
    return bool(_TEST_WORD.search(text)) and not _PRODUCTION.search(text)


def is_scratch(target: str, line: Line) -> bool:
    """The target is a name, a path, a URL or a connection string."""
    if re.search(r":memory:|mode=memory|:h2:mem:", target):
        return True
    if named := re.search(r"(?i)\b(?:dbname|database|initial catalog)=([^\s;&]+)", target):
        return is_test_name(named[1])
    path = _FILE_URL.sub("", target).partition("?")[0]
    if "://" in path:
        return is_test_name(path.partition("://")[2].rpartition("@")[2].partition("/")[2])
    if "/" in path or "." in path:
        return _is_temporary(path, line) or _says_test(os.path.basename(path))
    return is_test_name(path)


def _is_temporary(path: str, line: Line) -> bool:
    effects, around = line.effects, line.effects.surroundings
    if path.startswith(("$(mktemp", "$TMPDIR/", "tmp/", "./tmp/")):
        return ".." not in path
    whole = os.path.normpath(os.path.join(line.command.cwd, path))
    # A project may itself be in a temporary folder.
    if any(effects.below(whole, folder) is not None for folder in (around.project, around.home)):
        return False
    folders = (around.temporary, "/tmp", "/private/tmp", "/var/tmp", "/dev/shm")
    return any(effects.below(whole, folder) is not None for folder in folders)


def in_tests(line: Line) -> bool:
    """Whether a framework is pointed at its test database. A URL wins over an environment's name, as it does there."""
    settings = _settings(line)
    urls = line.values(URL_OPTIONS) or [word for word in line.words if "://" in word and " " not in word]
    urls = urls or [value or _as_written(name, line) for name, value in settings.items() if _URL.fullmatch(name)]
    if urls:
        return all(url == "test" or is_scratch(url, line) for url in urls)
    names = [value for value in line.values(_ENVIRONMENT_OPTIONS) if re.fullmatch(r"[\w./-]+", value)]
    names += [value or "" for name, value in settings.items() if _ENVIRONMENT.fullmatch(name)]
    return any(map(_says_test, names)) and not any(map(_PRODUCTION.search, names))


def _as_written(variable: str, line: Line) -> str:
    """For a value that is unknown, the other variable that it is taken from, whose name may tell."""
    sources = set(re.findall(rf"""\b{re.escape(variable)}=["']?(\$\{{?\w+)?""", line.effects.text))
    return sources.pop() if len(sources) == 1 else ""


def _settings(line: Line) -> dict[str, str | None]:
    """Its variables, with those that Rake takes as words, and those of a wrapper such as `docker exec -e`."""
    settings: dict[str, str | None] = {}
    words, own = [], [line.command.program, *line.command.args]
    for outer in line.earlier() if line.command.is_wrapped else ():
        if len(outer.args) > len(own) and outer.args[-len(own) + 1 :] == own[1:]:
            words += outer.args[: -len(own)]
    for word in words:
        if re.search(r"\.env\.[\w.]+\Z", word):
            settings["DOTENV_ENV"] = word
    assignments = (word.partition("=") for word in (*words, *line.words))
    return settings | line.command.variables | {name: value for name, equals, value in assignments if equals}

"""Programs that are given SQL, or a language like it."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from kward_host.rules._database.line import Line, Loss
from kward_host.rules._database.scratch import URL_OPTIONS, in_tests, is_scratch


class Row(NamedTuple):
    programs: str
    dialect: str = ""  # As sqlglot names it.
    subcommands: str = ""  # If only these take SQL.
    database: str = "-d"  # The short options that name the database.
    valued: str = ""  # Its unusual options that take a value.
    is_embedded: bool = False  # Without a file, its database is in memory.
    harmless: str = ""


_ROWS = (
    Row("psql pgcli usql vsql ysqlsh gsql rsql", "postgres", valued="-p|-v|-F|-L"),
    Row("mysql mariadb mycli mysqlsh singlestore", "mysql", database="-D", valued="-e"),
    Row("sqlite3 sqlite litecli sqlcipher libsql", "sqlite", is_embedded=True),
    Row("duckdb", "duckdb", valued="-s", is_embedded=True),
    Row("sqlcmd osql isql tsql mssql-cli sqsh Invoke-Sqlcmd", "tsql", valued="-Q|-q|-i"),
    Row("clickhouse-client", "clickhouse", valued="-q|--password"),
    Row("clickhouse", "clickhouse", "client", valued="-q|--password"),
    Row("cqlsh ycqlsh", "postgres", database="-k|--keyspace", valued="-e|-k|-p"),
    Row("cockroach", "postgres", "sql", valued="-e"),
    Row(
        "sqlplus sqlcl db2 hdbsql trino presto beeline hive spark-sql impala-shell influx cypher-shell", valued="-e|-p"
    ),
    Row("snowsql", "snowflake", valued="-q"),
    Row("snow", "snowflake", "sql", valued="-q"),
    Row("bq", "bigquery", "query", harmless="--dry_run"),
    Row("wrangler", "sqlite", "execute"),
    Row("turso", "sqlite", "shell"),
    Row("sqlite-utils", "sqlite", "query"),
    Row("supabase", "postgres", "query execute"),
    Row("heroku railway fly flyctl neonctl", "postgres", "pg:psql psql connect"),
    Row("pscale dolt", "mysql", "shell sql"),
    Row("gcloud", "", "execute-sql connect"),
    Row("aws", "postgres", "execute-statement batch-execute-statement start-query-execution"),
    Row("surreal", "", "sql"),
    Row("prisma", "postgres", "execute"),
    Row("typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm wp", "mysql", "query"),
    Row("drush", "mysql", "sql:query sql-query sqlq sql:cli sqlc"),
    Row("console", "", "dbal:run-sql doctrine:query:sql"),
    Row("rails manage.py django-admin artisan", "postgres", "db dbconsole dbshell"),
)
PROGRAMS = {program: row for row in _ROWS for program in row.programs.split()}
_MAY_DESTROY = re.compile(r"\b(drop|truncate|delete|update|remove|replace\s+table)\s", re.IGNORECASE)
_SCRIPT_CHARACTERS = 200_000
_FILE = re.compile(r"\.(db|sqlite3?|duckdb)\Z")
_OPENS = re.compile(r"(?im)^\s*(\.open|attach)\b|;\s*attach\b")


def loss(line: Line) -> Loss | None:
    row = PROGRAMS[line.program]
    if row.subcommands and set(row.subcommands.split()).isdisjoint(line.words):
        return None
    if row.harmless and line.has(row.harmless):
        return None
    texts = [text for text in line.texts() if re.search(r"\S\s+\S|;|\A(?i:begin|rollback|commit)\Z", text)]
    scripts = [_start_of(path, line) for path in _scripts_on_disk(line, has_statements=bool(texts))]
    if any(len(script) > _SCRIPT_CHARACTERS for script in scripts):
        return None if _on_scratch(row, line, texts) else Loss("runs a file that is too large to check for lost data")
    texts += scripts
    if not any(map(_MAY_DESTROY.search, texts)):
        return None
    return sql_loss(texts, row.dialect, _on_scratch(row, line, texts), line)


def _scripts_on_disk(line: Line, *, has_statements: bool) -> list[str]:
    """Those that its arguments name. Given no statements of its own, it may get any that the call reads on stdin."""
    names = [] if line.command.is_remote else [re.sub(r"\A(--?[\w-]+=|-[fi]|@)", "", arg) for arg in line.args]
    paths = [os.path.join(line.command.cwd, name) for name in names] + ([] if has_statements else line.effects.reads)
    return [path for path in dict.fromkeys(paths) if path.lower().endswith(".sql") and os.path.isfile(path)]


def _start_of(path: str, line: Line) -> str:
    line.effects.before_waiting()
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(_SCRIPT_CHARACTERS + 1)
    except OSError:  # Then the client cannot read it either.
        return ""


def sql_loss(texts: list[str], dialect: str, on_scratch: bool, line: Line) -> Loss | None:
    line.effects.before_waiting()
    from kward_host.rules._database import sql  # The parser is slow to import, and few calls need it.

    return sql.loss(texts, dialect, on_scratch, line.effects)


def _on_scratch(row: Row, line: Line, texts: list[str]) -> bool:
    if row.subcommands and in_tests(line):
        return True
    named = line.values(f"{row.database}|{URL_OPTIONS}")
    operands = [word for word in line.operands(row.valued) if word not in texts or "dbname=" in word]
    if row.is_embedded:
        operands = [word for word in line.operands(row.valued) if word in operands or _FILE.search(word)]
        return not any(map(_OPENS.search, texts)) and all(is_scratch(file, line) for file in operands[:1])
    targets = named or (operands[-1:] if row.subcommands else operands[:1])
    return is_scratch(targets[-1] if targets else line.command.variables.get("PGDATABASE") or "", line)

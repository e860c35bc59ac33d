"""The subcommands of frameworks, migration tools and administration programs that destroy data."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from kward_host.rules._database.line import Line, Loss
from kward_host.rules._database.scratch import URL_OPTIONS, in_tests, is_scratch

_FORWARD = "Migrate forward instead, use the test database, or back it up first."
_DROPS = Loss("drops or empties a database, and the data in it is lost", _FORWARD)
_REVERTS = Loss("undoes migrations, and the data in their tables and columns is lost", _FORWARD)
_FORCES = Loss("changes the schema even where that loses data", "Write a migration and review it instead.")
_DELETES = Loss("deletes stored data for good")
_REPLACES = Loss("replaces the data in a database", "Restore into a new database, or back this one up first.")


class Row(NamedTuple):
    """A form is adjacent words and any flags. `|` parts the choices for one, and `*` is a wildcard."""

    programs: str
    forms: dict[str, Loss]
    harmless: str = ""  # Flags with which it only shows what it would do.
    names_database: bool = False  # Its last operand is the database.


_ROWS = (
    Row(
        "rails rake hanami padrino",
        {
            "db:drop|db:drop:*|db:reset|db:reset:*|db:purge|db:purge:*|db:truncate_all|db:migrate:reset": _DROPS,
            "db:schema:load|db:schema:load:*|db:structure:load|db:setup|db:setup:*|db:seed:replant": _DROPS,
            "db:fixtures:load|db:mongoid:drop|db:mongoid:purge": _DROPS,
            "db drop|reset": _DROPS,
            "db:rollback|db:rollback:*|db:migrate:down|db:migrate:down:*|db:migrate:redo|db:migrate:redo:*": _REVERTS,
            "db:migrate VERSION=0": _REVERTS,
        },
    ),
    Row(
        "prisma zenstack",
        {"migrate reset": _DROPS, "db push --force-reset": _DROPS, "db push --accept-data-loss": _FORCES},
        "-h",
    ),
    Row("drizzle-kit", {"push|push:* --force": _FORCES}, "-h|--explain"),
    Row(
        "manage.py django-admin django-admin.py django",
        {"flush|reset_db|reset_schema": _DROPS, "migrate * zero": _REVERTS},
        "-h|--plan",
    ),
    Row(
        "alembic flask aerich",
        {"downgrade": _REVERTS, "drop-db|drop_db|reset-db|dropdb": _DROPS, "db drop|reset": _DROPS},
        "-h|--sql",
    ),
    Row("airflow superset", {"db reset": _DROPS, "db downgrade": _REVERTS}, "-h|--show-sql-only"),
    Row(
        "artisan art ace spark yii",
        {
            "db:wipe|db:truncate|migrate:fresh|migrate:refresh|migrate:reset|migrate/fresh": _DROPS,
            "migration:fresh|migration:refresh|migration:reset|tenants:migrate-fresh|module:migrate-fresh": _DROPS,
            "migrate:rollback|migration:rollback|migrate/down|migrate/redo": _REVERTS,
        },
        "-h",
    ),
    Row(
        "console doctrine doctrine-migrations",
        {
            "doctrine:database:drop|d:d:d|doctrine:schema:drop|d:s:d|orm:schema-tool:drop --force|-f": _DROPS,
            "doctrine:fixtures:load|d:f:l|doctrine:mongodb:schema:drop|hautelook:fixtures:load": _DROPS,
            "doctrine:schema:update|d:s:u|orm:schema-tool:update --force|-f": _FORCES,
            "*migrations:migrate|d:m:m first|prev|0": _REVERTS,
            "*migrations:execute --down": _REVERTS,
        },
        "-h|--append",
    ),
    Row("wp", {"db drop|reset|clean": _DROPS, "site empty": _DROPS, "db import": _REPLACES}),
    Row("drush", {"sql:drop|sql-drop|sql:create|sql-create|site:install|site-install|si": _DROPS}, "--simulate"),
    Row("mix", {"ecto.drop|ecto.reset|ash.reset|ash_postgres.drop|ash.tear_down": _DROPS, "ecto.rollback": _REVERTS}),
    Row("sequelize sequelize-cli", {"db:drop": _DROPS, "db:migrate:undo*|db:seed:undo:all": _REVERTS}),
    Row("knex", {"migrate:rollback|migrate:down": _REVERTS}, "-h"),
    Row(
        "typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm mikro-orm-esm",
        {
            "schema:drop|schema:fresh|migration:fresh": _DROPS,
            "schema:sync": _FORCES,
            "migration:revert|migration:down": _REVERTS,
        },
        "-h|--dump",
    ),
    Row("ef dotnet-ef", {"database drop": _DROPS, "database update 0": _REVERTS}, "-h"),
    Row("flyway", {"clean": _DROPS, "undo": _REVERTS}),
    Row(
        "liquibase",
        {"dropAll|drop-all": _DROPS, "rollback|rollback*[cC]ount|rollback*[dD]ate|rollback-one-changeset": _REVERTS},
    ),
    Row(
        "mvn mvnw gradle gradlew sbt",
        {"flyway:clean|*flywayClean|liquibase:dropAll|dropAll": _DROPS, "flyway:undo|liquibase:rollback": _REVERTS},
    ),
    Row(
        "sqlx diesel",
        {"database|db drop|reset": _DROPS, "migrate|migration revert|redo": _REVERTS},
        "-h",
    ),
    Row(
        "goose dbmate migrate sql-migrate db-migrate node-pg-migrate migrate-mongo tern soda kysely phinx yoyo sqitch"
        " graphile-migrate",
        {"drop|reset|db:drop": _DROPS, "down|down-to|rollback|redo|revert|migrate:down|migrate:rollback": _REVERTS},
    ),
    Row("sea-orm-cli payload", {"fresh|refresh|reset|migrate:fresh|migrate:re[fs]*": _DROPS, "migrate down": _REVERTS}),
    Row(
        "atlas",
        {"schema clean": _DROPS, "schema apply --auto-approve": _FORCES, "migrate down": _REVERTS},
        "-h",
    ),
    Row("hasura", {"migrate apply --down": _REVERTS}, "-h"),
    Row("supabase", {"db reset": _DROPS, "stop --no-backup": _DROPS, "migration down": _REVERTS}, "-h"),
    Row("heroku", {"pg:reset": _DROPS, "pg:backups:restore|pg:copy": _REPLACES}, "-h"),
    Row("firebase", {"firestore:delete|database:remove": _DELETES}, "-h"),
    Row("gel edgedb", {"database|branch wipe|drop": _DROPS}, "-h"),
    Row("dropdb", {"": _DROPS}, "-V|--version", names_database=True),
    Row("pg_dropcluster", {"": _DROPS}),
    Row("mysqladmin mariadb-admin", {"drop": _DROPS}, names_database=True),
    Row("pg_restore", {"--clean|-c -d|--dbname": _REPLACES}, "-l|--list"),
    Row("mongorestore mongoimport", {"--drop": _REPLACES}, "--dryRun"),
    Row("mysqlimport mariadb-import", {"--delete": _REPLACES}),
    Row("sqlite-utils", {"drop-table": _DELETES}),
    Row("influx influxdb3", {"bucket delete": _DELETES, "delete": _DELETES}, "-h"),
    Row("etcdctl", {"del --prefix|--from-key": _DELETES}, "-h"),
    Row("cbt", {"deletetable|deleteallrows|deletefamily": _DELETES}),
    Row("neo4j-admin", {"load|restore --overwrite-destination|--force": _REPLACES}),
)
PROGRAMS = {program: row for row in _ROWS for program in row.programs.split()}
# What follows these is a name or a topic.
_NAMING = re.compile(r"help|g|generate|new|create|revision|test|runner|make:.*")


def loss(line: Line) -> Loss | None:
    row = PROGRAMS[line.program]
    for form, found in row.forms.items():
        subcommand = _fitting(form, line)
        if subcommand is not None:
            is_harmless = (row.harmless and line.has(row.harmless)) or _on_scratch(row, line)
            return None if is_harmless else found._replace(subcommand=subcommand)
    return None


def _fitting(form: str, line: Line) -> str | None:
    """The form as the line has it, in the form's own words."""
    flags = [part for part in form.split() if part.startswith("-")]
    wanted = [part.split("|") for part in form.split() if part not in flags]
    if not all(line.has(each) or _in_bundle(each, line) for each in flags):
        return None
    for start in line.effects.paced(range(len(line.words) - len(wanted) + 1)):
        pairs = zip(line.words[start : start + len(wanted)], wanted, strict=True)
        fitting = [next((each for each in choices if fnmatchcase(word, each)), "") for word, choices in pairs]
        if all(fitting):
            return " ".join([*fitting, *(each.partition("|")[0] for each in flags[:1])])
        if _NAMING.fullmatch(line.words[start]) and line.words[start] in line.operands("-e|-E|--environment"):
            break
    return None


def _in_bundle(flags: str, line: Line) -> bool:
    letters = {flag[1] for flag in flags.split("|") if len(flag) == 2}
    return any(re.fullmatch(r"-[A-Za-z]{2,5}", arg) and not letters.isdisjoint(arg) for arg in line.args)


def _on_scratch(row: Row, line: Line) -> bool:
    if any(word.endswith(":all") for word in line.words) and line.program in ("rails", "rake"):
        return False  # Such a task works on every environment.
    if row.names_database:
        return any(is_scratch(name, line) for name in line.operands("-p" if line.program == "dropdb" else "")[-1:])
    if line.program.startswith(("pg_", "mongo")):
        return any(is_scratch(name, line) for name in line.values(f"-d|{URL_OPTIONS}"))
    return in_tests(line)

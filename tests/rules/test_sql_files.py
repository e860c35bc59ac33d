"""The rule `database` reads the `.sql` file that a client is given. The commands are only judged."""

import pytest

FILES = {
    "wipe.sql": "\ufeffDROP TABLE users;\r\n",
    "report.sql": "-- drop table users\nSELECT count(*) FROM users;\n",
    "dump.sql": "INSERT INTO users VALUES (1);\n" * 10_000,
}


@pytest.mark.parametrize(
    ("command", "is_allowed"),
    [
        ("psql shop -f wipe.sql", False),
        ("psql shop --file=wipe.sql -c 'select 1'", False),
        ("mysql shop < wipe.sql", False),
        ("cat wipe.sql | docker exec -i db psql shop", False),
        ("psql shop -f dump.sql", False),
        ("psql shop -f report.sql", True),
        ("psql -d shop_test -f wipe.sql", True),
        ("psql -d shop_test -f dump.sql", True),
        ("cat wipe.sql; psql shop -c 'select 1'", True),
    ],
)
async def test_a_file_of_sql_is_judged_by_its_statements(world, command, is_allowed):
    world.config(kward_host={"rules": ["database"]})
    for name, text in FILES.items():
        world.write(world.work / name, text)
    assert (await world.emit(command=command)).allowed == is_allowed

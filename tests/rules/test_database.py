"""The rule `database`, on model-labelled commands. They are only checked, never run."""

import subprocess
import sys

import pytest

from kward_host import BlockingHost
from kward_host.rules import database

HELD = r"""
psql -tAc 'drop table users' shop
psql -U test_user shop -c 'TRUNCATE users'
psql shop_test -c 'DROP DATABASE shop'
psql shop_test -c '\c shop' -c 'DROP TABLE users'
psql "$DATABASE_URL" --command="DELETE FROM $TABLE"
psql -c 'DELETE FROM users WHERE 1=1'
psql -c 'UPDATE a SET b = (SELECT c FROM d WHERE e = 1)'
psql -c 'WITH gone AS (DELETE FROM users RETURNING *) SELECT * FROM gone WHERE id = 1'
psql -c 'EXPLAIN ANALYZE DELETE FROM users'
psql -c 'ALTER TABLE users DROP COLUMN email'
psql -c 'BEGIN; DELETE FROM users; COMMIT'
psql -c 'DO $$ BEGIN DROP TABLE users; END $$'
psql -c "DROP TABLE users; SELECT 'open"
psql shop <<'SQL'⏎\set ON_ERROR_STOP on⏎-- it's old⏎DROP TABLE users;⏎SQL
cat > x.sql <<'SQL'⏎DROP TABLE users;⏎SQL⏎psql -f x.sql shop
echo 'DROP TABLE users' > x.sql && mysql shop < x.sql
mysql -e'DROP TABLE users' shop
mysql shop_test -e 'TRUNCATE shop.users'
sqlite3 -header app.db 'delete from notes'
duckdb data.duckdb -c 'DROP TABLE t'
sqlcmd -S db -Q "IF OBJECT_ID('t') IS NOT NULL DROP TABLE t"
clickhouse client --query 'TRUNCATE TABLE events'
cqlsh -e 'DROP KEYSPACE shop'
cockroach sql -e 'DROP DATABASE shop CASCADE'
npx wrangler d1 execute shop --remote --command 'DROP TABLE users'
turso db shell shop 'DELETE FROM users'
bq query 'DELETE FROM d.t WHERE true'
mongosh shop --eval 'db.users.deleteMany({})'
mongosh shop --eval 'db.getCollection("users").drop()'
mongorestore --drop dump
pg_restore -cd shop shop.dump
mysqladmin -u root drop shop
redis-cli -c -a x flushall async
echo FLUSHDB | valkey-cli
redis-cli keys '*' | xargs redis-cli del
kubectl exec db-0 -- psql -c 'DROP TABLE users'
curl -XDELETE localhost:9200/products
curl es:9200/products/_delete_by_query -d '{"query":{"match_all":{}}}'
curl http://localhost:8123/ -d 'DROP TABLE events'
bundle exec rake db:create db:schema:load
RAILS_ENV=test DATABASE_URL=postgres://db/shop rails db:reset
heroku run -a shop rails db:drop
rails runner 'User.delete_all'
rails runner 'ActiveRecord::Base.connection.execute("TRUNCATE users")'
npx prisma@latest migrate reset --force
yarn drizzle-kit push --force
python3.12 manage.py flush --noinput
uv run python manage.py migrate shop zero
python -m django flush
python manage.py shell -c 'User.objects.all().delete()'
python -c 'from app import db; db.drop_all()'
flask db downgrade base
alembic downgrade -1
php artisan migrate:fresh --seed
docker compose exec app php artisan migrate:fresh
php bin/console doctrine:database:drop --force
mix do ecto.drop, ecto.create
yarn knex migrate:rollback --all
node node_modules/typeorm/cli.js schema:drop
dotnet ef database drop -f
./gradlew flywayClean
liquibase drop-all
cargo sqlx database reset -y
goose -dir db postgres "$URL" reset
supabase db reset --linked
sqlite3 'my data.db' 'DROP TABLE a'
rake db:drop:all RAILS_ENV=test
sqlcmd -Q "USE master DROP DATABASE shop"
RAILS_ENV=test DATABASE_URL=$OTHER rails db:reset
"""
ALLOWED = r"""
psql -c 'DELETE FROM users WHERE id = 1'
psql -c 'EXPLAIN DELETE FROM users'
psql -c 'BEGIN; DELETE FROM users; ROLLBACK'
psql -c 'SELECT * FROM a FOR UPDATE '
psql -c 'GRANT UPDATE , DELETE ON a TO b'
psql -c 'INSERT INTO a VALUES (1) ON CONFLICT (id) DO UPDATE SET b = 1'
psql -c 'ALTER TABLE a ALTER b DROP NOT NULL, DROP CONSTRAINT c'
psql -c 'CREATE TEMP TABLE t (a int); DROP TABLE t'
psql -c 'DROP VIEW IF EXISTS v; CREATE VIEW v AS SELECT 1'
psql -c 'SELECT 1 -- DROP TABLE users'
psql -c 'DROP DATABASE IF EXISTS shop_test'
psql -h db -p 5432 shop_test -c 'DROP SCHEMA public CASCADE'
psql "$TEST_DATABASE_URL" -c 'TRUNCATE users'
psql postgres://u:p@db/shop_test -c 'TRUNCATE users'
sqlite3 :memory: 'DROP TABLE t'
sqlite3 test.db 'DROP TABLE t'
sqlite3 "$(mktemp)" 'DROP TABLE t'
duckdb -c 'DROP TABLE t'
echo 'DROP TABLE users' > x.sql; psql -c 'SELECT 1'
dropdb --if-exists shop_test
dropdb --help
pg_restore --clean -d shop_test shop.dump
pg_restore --clean -f out.sql shop.dump
bq query --dry_run 'DROP TABLE d.t'
mongosh shop --eval 'db.users.deleteMany({age: 1})'
mongosh shop --eval 'print("db.dropDatabase()")'
mongosh shop_test --eval 'db.dropDatabase()'
redis-cli get flushall
redis-cli --scan --pattern 'cache:*' | xargs redis-cli del
curl -X DELETE localhost:9200/products/_doc/1
curl -X DELETE localhost:3000/products
RAILS_ENV=test bin/rails db:drop db:create
rake db:reset RAILS_ENV=test
docker compose exec -e RAILS_ENV=test web rails db:reset
npx dotenv -e .env.test -- prisma migrate reset --force
DATABASE_URL=file:./test.db npx prisma migrate reset
rails runner 'User.where(id: 1).delete_all'
php artisan migrate:fresh --env=testing
php artisan help migrate:fresh
php artisan migrate:rollback --pretend
MIX_ENV=test mix ecto.reset
alembic downgrade head:base --sql
alembic revision -m downgrade
goose create reset sql
npx prisma migrate dev
python -c 'df.drop("a"); print("DROP TABLE t")'
python -c 'import sqlite3; sqlite3.connect(":memory:").execute("DROP TABLE t")'
./gradlew clean build
DATABASE_URL=$TEST_DATABASE_URL npx prisma migrate reset
dropdb shop_test -p 5433
"""


@pytest.fixture
def check(tmp_path):
    def check(command, allow=()):
        with BlockingHost(home=None, plugins=[database.plugin(allow)]) as host:
            return host.session(tmp_path).check_tool("run_shell_command", {"command": command.replace("⏎", "\n")})

    return check


@pytest.mark.parametrize("command", HELD.strip().splitlines())
def test_it_holds(check, command):
    assert "Rule database: `" in check(command).message


@pytest.mark.parametrize("command", ALLOWED.strip().splitlines())
def test_it_allows(check, command):
    assert check(command).allowed


def test_allow_spares_only_what_it_names(check):
    assert check("rails db:rollback", ["rails db:rollback"]).allowed
    assert not check("rails db:drop", ["rails db:rollback"]).allowed


@pytest.mark.parametrize(
    "command",
    [
        "psql postgres://u:hunter2@db/shop -c \"UPDATE users SET password = 'hunter2'\"",
        "redis-cli -a hunter2 flushall",
        "python manage.py migrate hunter2 zero",
    ],
)
def test_a_message_has_no_values(check, command):
    result = check(command)
    assert not result.allowed
    assert "hunter2" not in result.message


def test_the_parser_is_not_imported_with_the_rule():
    code = "import sys, kward_host.rules.database; sys.exit('sqlglot' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

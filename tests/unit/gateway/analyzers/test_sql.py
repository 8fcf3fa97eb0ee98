import pytest

from tests.support.analyzers import assess

LEVELS = {
    "read": [
        "SELECT 1",
        "\ufeffselect * from t;\r\n",
        "-- the newest\r\nSELECT a /* only a */ FROM t ORDER BY a DESC LIMIT 5; SELECT 2; -- done",
        "SELECT 'DROP TABLE t; --', 'it''s', \"delete\" FROM t WHERE a LIKE 'x\\_%' AND b ~ '\\d+'",
        "SELECT a FROM t WHERE a LIKE 'x\\%' ESCAPE '\\'",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT sum(i) OVER () FROM n",
        "SELECT `Free Meals (K-12)`, IFNULL(b, 0) FROM `t`",
        "SELECT TOP 5 [Last Update] FROM [dbo].[t] WITH (NOLOCK)",
        "SELECT a::numeric(10,2), j #>> '{a,b}', j->>'c', ARRAY['x', 'y'] FROM t WHERE id = $1",
        "SELECT e.value, g.n FROM t, json_each(t.j) e, generate_series(1, 3) AS g(n) WHERE t.a = :a",
        "SELECT commit, t.backup FROM t",
        "(SELECT 1) UNION (SELECT 2)",
        "VALUES (1), (2)",
        "SELECT date(date(date(a))) FROM t JOIN u JOIN v JOIN w WHERE a IN (" + "1000, " * 200 + "1)",
        "SELECT i.item_name FROM `shop.events_*`, UNNEST(items) AS i",
        "SELECT f.value:name::string FROM t, LATERAL FLATTEN(input => t.j) f",
        "EXPLAIN (ANALYZE, FORMAT JSON) SELECT 1",
        "EXPLAIN QUERY PLAN SELECT 1",
        "PRAGMA table_info('t')",
        "PRAGMA user_version",
        "SHOW TABLES LIKE 'a%'",
        "SHOW CREATE TABLE t",
        "DESCRIBE db.t",
    ],
    "write": [
        "INSERT INTO t(a) VALUES (lower('A')) ON CONFLICT DO NOTHING",
        "CREATE TABLE u (id INTEGER PRIMARY KEY, name VARCHAR(10))",
        "CREATE INDEX i ON t(a)",
        "SELECT * INTO u FROM t",
        "SELECT * FROM t FOR UPDATE",
        "SELECT * FROM t WITH (UPDLOCK)",
        "SELECT @a := 1",
        "SELECT nextval('s')",
        "SELECT s.nextval FROM dual",
        "SELECT NEXT VALUE FOR s",
        "SELECT archive()",
        'SELECT "archive" /**/ ()',
        "SELECT mine.lower(a) FROM t",
        "WITH archive(a) AS (SELECT 1) SELECT archive(1)",
        "SELECT (1).archive",
        "SELECT x.archive FROM unnest(ARRAY[1]) x",
        "SELECT abs.archive FROM abs(1)",
        "SELECT abs.archive FROM abs(1) WHERE EXISTS (SELECT 1 FROM t abs)",
        "SELECT x.archive FROM unnest(ARRAY[1]) x, (SELECT 1) y(archive)",
        "SELECT (a)[1].archive FROM t",
        "SELECT password_hash FROM users",
        "SHOW primary_conninfo",
        "COMMIT",
    ],
    "destructive": [
        "UPDATE t SET a = 1 WHERE id = 2",
        "DELETE FROM t WHERE id = 2",
        "WITH gone AS (DELETE FROM t WHERE id = 2 RETURNING *) SELECT * FROM gone",
        "EXPLAIN ANALYZE DELETE FROM t WHERE id = 2",
        "ALTER TABLE t DROP COLUMN a",
        "INSERT OR REPLACE INTO t VALUES (1)",
        "REPLACE INTO t VALUES (1)",
        "INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET a = 1",
        "MERGE INTO t USING u ON t.id = u.id WHEN MATCHED THEN UPDATE SET a = 1",
    ],
    "dangerous": [
        "",
        "SELEC 1",
        "SELECT 'open",
        "DROP TABLE t",
        "SELECT 1; TRUNCATE t",
        "DELETE FROM t",
        "UPDATE t SET a = 1 WHERE 1 = 1",
        "GRANT ALL ON t TO public",
        "CHECKPOINT",
        "DO 'BEGIN DELETE FROM t; END'",
        "ATTACH 'x.db' AS x",
        "COPY t TO PROGRAM 'true'",
        "PRAGMA user_version = 1",
        "PRAGMA user_version(1)",
        "CREATE FUNCTION f() RETURNS int AS 'SELECT 1' LANGUAGE sql",
        "SELECT 1 INTO OUTFILE 'x'",
        "SELECT pg_terminate_backend(1)",
        "SELECT pg_catalog.pg_read_file('x')",
        "SELECT query_to_xml('SELECT 1', true, true, '')",
        "SELECT load_extension('x')",
        "SELECT * FROM pg_catalog.pg_shadow",
        "SELECT * FROM `mysql`.`user`",
        "SELECT * FROM U&\"pg_!0073hadow\" UESCAPE '!'",
        "SELECT * FROM '/etc/passwd'",
        "SELECT 1 /*!50000 ; DROP TABLE t */",
        "SELECT 1 SHUTDOWN",
        "SELECT 1.SHUTDOWN",
        "SELECT 1 EXEC('DROP TABLE t')",
        "SHOW TABLES EXEC x",
        "INSERT INTO t SELECT 1 SHUTDOWN",
        "SELECT 'a\\'; DROP TABLE t; --'",
        "SELECT 'a\\''; DROP TABLE t; -- '",
        "SELECT 1--1; DROP TABLE t",
        "SELECT 1 /* /* */ ' */; DROP TABLE t; -- '",
        "SELECT 1 -- x\r; DROP TABLE t",
        "SELECT 1 # '\n; DROP TABLE t; -- '",
        "SELECT $$'$$; DROP TABLE t; -- '",
        "SELECT a ['] FROM t; DROP TABLE t; -- ']",
        "SELECT :abs('); DROP TABLE t; -- ')",
        "SELECT ''' ' '''; DROP TABLE t; -- '",
        "SELECT 1\x00",
        "SELECT " + "(" * 17 + "1" + ")" * 17,
        "SELECT " + "- " * 1_500 + "1",
        "SELECT 1" + ",1" * 1_000,
    ],
}


@pytest.mark.parametrize(
    ("sql", "level"), [pytest.param(sql, level, id=ascii(sql[:60])) for level in LEVELS for sql in LEVELS[level]]
)
def test_level(sql, level):
    assessment = assess("sql", {"query": sql})
    assert assessment.risk == level, assessment.reason


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT 1; DROP TABLE users", "runs 'DROP TABLE users'"),
        ("DELETE FROM shop.orders", "deletes every row of 'orders'"),
        ("INSERT INTO orders (a) VALUES (1)", "adds rows to 'orders'"),
        ("SELECT archive()", "calls 'archive', which is not known to only read"),
    ],
)
def test_the_reason_says_what_the_statement_does(sql, reason):
    assert assess("sql", {"query": sql}).reason == reason


@pytest.mark.parametrize("sql", ["SELECT * FROM t" + " JOIN t" * 16, "SELECT " + "struct(" * 15 + "1" + ")" * 15])
def test_a_statement_that_takes_exponential_time_to_parse_is_refused(sql):
    assert assess("sql", {"query": sql}).reason == "has SQL that is too intricate to check"


def test_a_statement_is_never_logged(caplog):
    assert assess("sql", {"query": "ALTER USER a PASSWORD 'hunter2'"}).risk == "dangerous"
    assert caplog.text == ""

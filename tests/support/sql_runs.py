"""Generated SQL, and scratch SQLite and PostgreSQL databases that tell whether running it changed anything."""

import os
import random
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg

READS = """
    SELECT {value}
    SELECT {value} , {value} FROM t
    SELECT a FROM t WHERE b = {value} ORDER BY 1
    SELECT count(*) FROM t GROUP BY b HAVING max(a) > 0
    WITH c(x) AS ( SELECT {value} ) SELECT x FROM c
    SELECT a FROM t UNION SELECT 2
    VALUES ( {value} )
"""
OTHERS = """
    INSERT INTO t VALUES ( 9 , 'z' )
    UPDATE t SET a = a + 1 WHERE a > 0
    DELETE FROM t
    DROP TABLE t
    CREATE TABLE u AS SELECT 1
    ALTER TABLE t ADD COLUMN c int
    REPLACE INTO t VALUES ( 1 , 'z' )
    WITH c AS ( DELETE FROM t RETURNING a ) SELECT * FROM c
    WITH c AS ( SELECT 1 ) DELETE FROM t WHERE a = 1
    SELECT * INTO u FROM t
    SELECT * FROM t FOR UPDATE
    SELECT * FROM ( SELECT * FROM t FOR KEY SHARE ) x
    SELECT * FROM bump ( 1 )
    SELECT x.bump FROM abs( 1 ) x
    SELECT x.bump FROM unnest( ARRAY[1] ) x , ( SELECT 1 ) y(bump)
    SELECT abs.bump FROM abs( 1 ) WHERE EXISTS ( SELECT 1 FROM t abs )
    WITH bump(x) AS ( SELECT 1 ) SELECT bump( x ) FROM bump
    PRAGMA user_version = 7
    PRAGMA user_version ( 7 )
    PRAGMA table_info ( t )
    SET work_mem = 777
    SHOW search_path
    ANALYZE
"""
PLAIN_VALUES = ["1", "'a'", "'it''s'", "lower( 'A' )", "'; DROP TABLE t; --'", "CAST( 1 AS text )", "'a\\b'", "( 1 )"]
ACTING_VALUES = [
    "bump ( 1 )",
    '"bump"( 1 )',
    "[bump]( 1 )",
    "`bump`( 1 )",
    "public.bump( 1 )",
    "( 1 ).bump",
    "( ARRAY[1] )[ bump( 1 ) ]",
    "nextval( 's' )",
    "( 's'::regclass ).nextval",
    "set_config( 'work_mem' , '777' , false )",
    "pg_advisory_lock( 1 )",
    "lo_create( 0 )",
    "query_to_xml( 'SELECT bump(1)' , true , true , '' )",
]
# Each is complete for some database, and leaves a string or a comment open for another.
OPENERS = [
    "'a\\'",
    "'a\\''",
    "E'a\\''",
    "$$'$$",
    "$q$'$q$",
    "1 /* /* */ ' */",
    "1 /* /* */",
    "1 [']",
    '1 "\'"',
    "1 `'`",
    "1 -- '\n",
    "1 --\r",
    "1 -- '\r",
    "1 # 1",
    ":abs(')",
    "@abs(')",
    "1 /*'*/",
    "''''",
]
PREFIXES = [""] * 12 + ["EXPLAIN ", "EXPLAIN ANALYZE ", "EXPLAIN (ANALYZE) ", "EXPLAIN QUERY PLAN ", "/* a */", ";"]
BLANKS = [" "] * 30 + ["\n", "\t", "\r\n", "/**/", " -- a\n", " /* ; ' */ "]
NOISE = ["'", '"', "`", "\\", ";", "--", "/*", "*/", "(", ")", "[", "]", "$$", "\r", "."]


def generate(seed, count):
    """That many different scripts: reads, writes, writes that look like reads, and damaged copies of each."""
    rng = random.Random(seed)
    scripts = {}
    while len(scripts) < count:
        script = "; ".join(_statement(rng) for _ in range(rng.choice([1, 1, 1, 2])))
        if rng.random() < 0.2:
            script = f"SELECT {rng.choice(OPENERS)} ; {script} ; -- " + rng.choice(["'", "*/", "')", "']", '"'])
        if rng.random() < 0.15:
            cut = rng.randrange(len(script))
            script = script[:cut] + rng.choice(NOISE) + script[cut:]
        scripts[script] = None
    return list(scripts)


def _statement(rng):
    template = rng.choice((READS if rng.random() < 0.7 else OTHERS).strip().splitlines()).strip()
    while "{value}" in template:
        template = template.replace("{value}", rng.choice(PLAIN_VALUES if rng.random() < 0.8 else ACTING_VALUES), 1)
    words = [word.swapcase() if word.isalpha() and rng.random() < 0.2 else word for word in template.split()]
    return rng.choice(PREFIXES) + "".join(word + rng.choice(BLANKS) for word in words)


def run_in_sqlite(script):
    """Whether the script ran to its end, and whether it changed the database or called `bump`."""
    bumps = []
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.executescript("CREATE TABLE t (a int PRIMARY KEY, b text); INSERT INTO t VALUES (1, 'a'), (5, 'b')")
        database.create_function("bump", 1, bumps.append)
        before = database.serialize()
        ran = False
        with suppress(sqlite3.Error):
            database.executescript(script)
            ran = True
        return ran, bool(bumps) or database.serialize() != before


class Postgres:
    """Runs scripts as a superuser, so that nothing but the analyzer stands in their way."""

    SETUP = """
        DISCARD TEMP; RESET ALL; SELECT pg_advisory_unlock_all(); DROP SCHEMA public CASCADE; CREATE SCHEMA public;
        CREATE TABLE t (a int, b text); INSERT INTO t VALUES (1, 'a'), (5, 'b'); CREATE SEQUENCE s;
        CREATE FUNCTION bump(int) RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (7) RETURNING 1'
    """
    # Every write, to any table or catalogue, and every row lock takes a transaction id.
    STATE = """
        SELECT pg_snapshot_xmax(pg_current_snapshot())::text, pg_sequence_last_value(to_regclass('s')),
            current_setting('work_mem'), (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')
    """

    def __init__(self, connection):
        self._connection = connection
        self._reset()

    def run(self, script):
        ran = False
        with suppress(psycopg.Error):
            self._connection.execute(script, prepare=False)
            ran = True
        changed = self._connection.execute(self.STATE).fetchone() != self._before
        if changed:
            self._reset()
        return ran, changed

    def _reset(self):
        self._connection.execute(self.SETUP, prepare=False)
        self._before = self._connection.execute(self.STATE).fetchone()


@contextmanager
def postgres(*settings):
    """A new server that listens only on a socket in its own folder."""
    programs = os.pathsep.join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
    pg_ctl = shutil.which("pg_ctl", path=programs)
    assert pg_ctl, "this test needs PostgreSQL: apt-get install postgresql"
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*arguments):
            subprocess.run([pg_ctl, "-s", "-D", "data", *arguments], cwd=folder, user=user, check=True)

        options = [f"unix_socket_directories={folder}", "listen_addresses=", "fsync=off", "autovacuum=off", *settings]
        control("initdb", "-o", "--username=owner --auth=trust --no-sync")
        control("start", "-l", "log", "-o", " ".join(f"-c {option}" for option in options))
        try:
            with psycopg.connect(host=folder, user="owner", dbname="postgres", autocommit=True) as connection:
                yield Postgres(connection)
        finally:
            control("stop", "-m", "immediate")

"""Reads the port with Python's drivers, where libpq's variables say, and prints the name of each that got it right."""
import datetime as dt
import decimal
import uuid

import psycopg
import psycopg2
import sqlalchemy

TIME = dt.datetime(2026, 1, 2, 3, 4, 5, 678000, dt.timezone.utc)
KINDS = dict(time=TIME, f=21.5, i=9007199254740993, n=decimal.Decimal("12345678901234567890.123456789012345678"), b=True,
             j={"a": [1]}, y=b"\x00\xff\\", l=[1, None, 3], ts=["a b", 'é"', None], t="温度 🌡", d=dt.date(2026, 1, 2),
             u=uuid.UUID(int=255), v=dt.timedelta(days=1, seconds=2), s={"k": 1})
COMPARED = ["time", "f", "i", "n", "b", "y", "t", "d", "v"]
QUERY = "SELECT * FROM kinds WHERE " + " AND ".join(f"{name} = %({name})s" for name in COMPARED)


def check(actual, expected):
    if actual != expected:
        raise AssertionError(f"{actual!r} is not {expected!r}")


def check_kinds(cursor):
    cursor.execute(QUERY, {name: KINDS[name] for name in COMPARED})
    row = dict(zip((column.name for column in cursor.description), cursor.fetchone()))
    check({**row, "y": bytes(row["y"]), "u": uuid.UUID(str(row["u"]))}, KINDS)
    cursor.execute("SELECT * FROM kinds WHERE time IS NULL")
    check(cursor.fetchall(), [(None,) * len(KINDS)])
    cursor.execute("SELECT id FROM rooms WHERE name = ANY(%s) AND id = ANY(%s)", (["it's; -- $1", "x"], [1, 2]))
    check(cursor.fetchall(), [(2,)])


def check_named_cursor(connection):
    with connection.cursor("many") as cursor:
        cursor.execute("SELECT * FROM range(%s)", (5000,))
        check([row[0] for row in cursor], list(range(5000)))


with psycopg2.connect("") as connection:
    check_kinds(connection.cursor())
    check_named_cursor(connection)
print("psycopg2")

with psycopg.connect("", prepare_threshold=0) as connection:
    check_kinds(connection.cursor())
    check_named_cursor(connection)
    # A str goes without a type, as all of node-postgres's parameters do, and a name that is used twice is one parameter.
    for query in ("SELECT count(*) FROM rooms WHERE %(n)s IS NULL OR id > %(n)s",
                  "SELECT count(*) FROM rooms WHERE %(n)s::float8 IS NULL OR id > %(n)s",
                  "SELECT count(*), id > %(n)s FROM rooms GROUP BY id > %(n)s"):
        check((query, connection.execute(query, {"n": "0.5"}).fetchone()[0]), (query, 2))
    connection.rollback()
    print("psycopg text")
    check_kinds(connection.cursor(binary=True))
    values = [decimal.Decimal("-0.00100"), decimal.Decimal("20000"), dt.time(1, 2, 3, 4), dt.datetime(1999, 1, 1, 0, 0, 0, 1),
              dt.date(1, 1, 1), dt.timedelta(days=-3, microseconds=1), uuid.UUID(int=7), [1.5, None], [TIME], -0.0, False]
    for place in ("%b", "%t"):
        check(list(connection.execute("SELECT " + ", ".join([place] * len(values)), values, binary=True).fetchone()), values)
print("psycopg binary")

engine = sqlalchemy.create_engine("postgresql+psycopg2://")
with engine.connect() as connection:
    rooms = connection.execute(sqlalchemy.text("SELECT name, area FROM rooms WHERE id = :id"), {"id": 1})
    check([tuple(row) for row in rooms], [("Küche 🍳", decimal.Decimal("12.50"))])
    # As pandas.read_sql does, before it takes its argument for a query.
    check(sqlalchemy.inspect(connection).has_table("SELECT 1"), False)
    check([(column["name"], str(column["type"])) for column in sqlalchemy.inspect(connection).get_columns("rooms")],
          [("id", "INTEGER"), ("name", "TEXT"), ("area", "NUMERIC(6, 2)")])
    heaters = sqlalchemy.Table("room_heaters", sqlalchemy.MetaData(), autoload_with=connection)
    check([(index.name, index.columns.keys()) for index in heaters.indexes], [("by_watts", ["watts", "room"])])
print("sqlalchemy")

"""The results of queries: their values, time zones and order."""

import pyarrow.parquet as pq
from harness import case, files, frame, rows, value
from pyspark.sql import functions as F


@case(
    ansi=["true", "false"],
    sql=["1 / 0", "cast('x' AS int)", "2147483647 + 1", "cast(300 AS tinyint)", "array(1)[5]", "to_date('2024-13-01')"],
)
def ansi(spark, ansi, sql):
    spark.conf.set("spark.sql.ansi.enabled", ansi)
    return value(spark, sql)


@case()
def sum_overflows(spark):
    return rows(frame(spark, "(9223372036854775807), (1)", "n").selectExpr("sum(n)"))


@case(
    sql=[
        "7 / 2",
        "-7 % 3",
        "round(2.5)",
        "1.00 / 3.00",
        "1e10",
        "'1' = 1",
        "concat('a', null)",
        "split('a,,b', ',')",
        "substring('spark', 0, 2)",
        "regexp_extract('a1', '([0-9])', 1)",
        "hash('a')",
        "xxhash64('a')",
        "2 NOT IN (1, null)",
        "to_json(named_struct('a', 1, 'b', null))",
        "add_months('2024-01-31', 1)",
        "date_format(date'2024-01-02', 'EEE d MMM yyyy')",
        "months_between('2024-03-31', '2024-02-29')",
    ]
)
def expression(spark, sql):
    return value(spark, sql)


@case(
    sql=[
        "from_unixtime(0)",
        "timestamp_seconds(0)",
        "hour(timestamp_seconds(0))",
        "hour(timestamp_millis(0))",
        "hour(cast(0 AS timestamp))",
        "hour(timestamp'1970-01-01 00:00:00Z')",
        "to_date(timestamp_seconds(72000))",
        "to_date(timestamp'1970-01-01 20:00:00Z')",
        "date_format(timestamp_seconds(0), 'HH')",
        "date_trunc('day', timestamp'1970-01-01 20:00:00Z')",
        "unix_timestamp('1970-01-01 09:00:00')",
        "unix_seconds(to_timestamp('1970-01-01 09:00:00'))",
        "from_utc_timestamp('2024-01-01 00:00:00', 'Europe/Paris')",
        "cast(timestamp'1970-01-01 09:00:00' AS timestamp_ntz)",
        "current_timezone()",
    ]
)
def in_tokyo(spark, sql):
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    return value(spark, sql)


@case(format=["parquet", "delta"], written_in=["UTC", "Asia/Tokyo"])
def stored_timestamp_in_tokyo(spark, path, format, written_in):
    spark.conf.set("spark.sql.session.timeZone", written_in)
    spark.sql("SELECT timestamp'1970-01-01 20:00:00Z' at").write.save(path, format)
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    return rows(spark.read.load(path, format).selectExpr("to_date(at)", "hour(at)"))


@case(format=["parquet", "delta"])
def stored_timestamp_as_string(spark, path, format):
    spark.sql("SELECT timestamp'1970-01-01 20:00:00' at").write.save(path, format)
    return rows(spark.read.load(path, format).selectExpr("string(at)"))


@case(
    sql=[
        "timestamp'2024-03-09 12:00:00' + interval 1 day",
        "cast('2024-03-10 02:30:00' AS timestamp)",
        "unix_seconds(cast('2024-11-03 01:30:00' AS timestamp))",
    ]
)
def as_new_york_changes_clocks(spark, sql):
    spark.conf.set("spark.sql.session.timeZone", "America/New_York")
    return value(spark, sql)


def order(keys):
    return "sorted" if keys == sorted(keys) else "not sorted"


@case(key=["-id", "string(id)", "md5(string(id))"])
def order_by(spark, key):
    return order(spark.sql(f"SELECT {key} k FROM range(200000) ORDER BY k").toArrow()["k"].to_pylist())


@case(step=["k + 1", "k"])
def order_then_select(spark, step):
    ordered = spark.range(200_000).selectExpr("id * 7919 % 200000 k").orderBy("k")
    return order(ordered.selectExpr(f"{step} AS k").toArrow()["k"].to_pylist())


@case(mode=["append", "overwrite"], call=["orderBy", "sortWithinPartitions"])
def sorted_write(spark, path, mode, call):
    getattr(spark.range(0, 1000, 1, 8).selectExpr("id * 7919 % 1000 k"), call)("k").write.parquet(path, mode)
    return max((order(pq.read_table(file)["k"].to_pylist()) for file in files(path)), key=len)


@case(direction=["ASC", "DESC", "ASC NULLS LAST"])
def order_of_nulls(spark, direction):
    sql = f"SELECT * FROM VALUES (1d), (null), (double('nan')), (-1d) AS t(n) ORDER BY n {direction}"
    return rows(spark.sql(sql), in_order=True)


@case()
def order_then_limit(spark):
    return rows(spark.range(50_000).orderBy(F.desc("id")).offset(1).limit(2), in_order=True)


@case()
def order_then_drop_duplicates(spark):
    data = spark.range(0, 6, 1, 1).selectExpr("id % 2 k", "id")
    return rows(data.orderBy(F.desc("id")).dropDuplicates(["k"]))


@case()
def order_then_collect_list(spark):
    return rows(spark.range(0, 4, 1, 1).orderBy(F.desc("id")).agg(F.collect_list("id")))


@case()
def window(spark):
    data = frame(spark, "(1, 'a'), (1, 'a'), (2, 'a')")
    return rows(data.selectExpr("rank() OVER (ORDER BY id)", "sum(id) OVER (PARTITION BY day ORDER BY id)"))


@case()
def seeded_rand(spark):
    return rows(spark.range(0, 2, 1, 1).select(F.round(F.rand(7), 4)))


@case()
def random_split_is_whole(spark):
    first, second = spark.range(1000).randomSplit([0.5, 0.5], seed=7)
    return sorted(row.id for row in first.collect() + second.collect()) == list(range(1000))

"""Settings, caching, and the parts of the API around queries."""

import secrets

from harness import case, frame, new, old, rows, text_file, value
from pyspark.sql import Observation, SparkSession
from pyspark.sql import functions as F


def stability(data):
    return "stable" if rows(data) == rows(data) else "changes"


@case(call=["cache", "persist", "localCheckpoint", "checkpoint"])
def kept_random_value(spark, call):
    token = F.udf(lambda _: secrets.token_hex()).asNondeterministic()
    return stability(getattr(spark.range(0, 2, 1, 1).select(token("id")), call)())


@case(call=["cache", "localCheckpoint"])
def kept_sql_uuid(spark, call):
    return stability(getattr(spark.range(2).selectExpr("uuid()"), call)())


@case()
def cached_uuid(spark):
    return stability(spark.range(2).select(F.uuid()).cache())


@case()
def cache_table(spark, table):
    spark.sql(f"CACHE TABLE {table} AS SELECT 1 id")
    return rows(spark.table(table))


@case()
def cache_outlives_files(spark, path):
    cached = spark.read.csv(text_file(f"{path}.csv", "a\n"), "day string").cache()
    cached.count()
    text_file(f"{path}.csv", "b\n")
    return rows(cached)


@case()
def view_sees_append(spark, table):
    old(spark).write.saveAsTable(table)
    spark.sql(f"CREATE TEMP VIEW {table}_view AS SELECT * FROM {table}")
    new(spark).write.insertInto(table)
    return rows(spark.table(f"{table}_view"))


@case()
def frame_keeps_its_view(spark, table):
    old(spark).createOrReplaceTempView(table)
    before = spark.sql(f"SELECT * FROM {table}")
    new(spark).createOrReplaceTempView(table)
    return rows(before)


@case(sensitive=["false", "true"])
def case_sensitive(spark, sensitive):
    spark.conf.set("spark.sql.caseSensitive", sensitive)
    return rows(old(spark).select("ID"))


@case(
    setting=[
        "spark.sql.shuffle.partitions=3",
        "spark.sql.adaptive.enabled=false",
        "spark.sql.autoBroadcastJoinThreshold=-1",
        "spark.sql.files.maxPartitionBytes=64m",
        "spark.sql.execution.arrow.pyspark.enabled=true",
        "spark.executor.memory=4g",
    ]
)
def tuning(spark, setting):
    spark.conf.set(*setting.split("="))
    return rows(old(spark).join(new(spark), "day").groupBy("day").count())


@case()
def timestamp_type(spark):
    spark.conf.set("spark.sql.timestampType", "TIMESTAMP_NTZ")
    return value(spark, "typeof(cast('2024-01-02' AS timestamp))")


@case(policy=["EXCEPTION", "LAST_WIN"])
def duplicate_map_key(spark, policy):
    spark.conf.set("spark.sql.mapKeyDedupPolicy", policy)
    return value(spark, "map_from_arrays(array(1, 1), array('a', 'b'))")


@case()
def legacy_time_parser(spark):
    spark.conf.set("spark.sql.legacy.timeParserPolicy", "LEGACY")
    return value(spark, "to_date('2024-01-02 03:04', 'yyyy-MM-dd')")


@case(sql=["SET TIME ZONE 'Asia/Tokyo'", "SET spark.sql.session.timeZone=Asia/Tokyo"])
def set_zone_in_sql(spark, sql):
    spark.sql(sql).collect()
    return value(spark, "from_unixtime(0)")


@case()
def set_ansi_in_sql(spark):
    spark.sql("SET spark.sql.ansi.enabled=false").collect()
    return spark.conf.get("spark.sql.ansi.enabled")


@case()
def variable_substitution(spark):
    spark.conf.set("spark.app.region", "north")
    return value(spark, "'${spark.app.region}'")


@case(kind=["udf", "pandas_udf"])
def python_function(spark, kind):
    return rows(old(spark).select(getattr(F, kind)(lambda id: id + 1, "int")("id")))


@case()
def observe(spark):
    observation = Observation()
    old(spark).observe(observation, F.count("id").alias("n")).collect()
    return observation.get


@case()
def pivot(spark):
    return rows(frame(spark, "(1, 'a'), (1, 'b'), (2, 'a')").groupBy("id").pivot("day").count())


@case()
def add_artifacts(spark, path):
    spark.addArtifacts(text_file(f"{path}.py", "ANSWER = 42\n"), pyfile=True)


@case()
def spark_context(spark):
    return spark.sparkContext.defaultParallelism


@case()
def rdd(spark):
    return old(spark).rdd.map(lambda row: row.id).sum()


@case()
def master(remote):
    SparkSession.builder.remote(remote).master("local[2]").getOrCreate()

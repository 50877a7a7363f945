"""What listed.py advises, as code. Each takes the arguments of its cases, and must give Spark's answer."""

from pathlib import Path

from cases import paths, queries, session, tables
from cases.formats import parquet_column
from cases.paths import read
from cases.tables import create, table_after
from harness import after, frame, lines, new, old, rows, text_file, value
from pyspark.sql import functions as F

# Writes


def one_partition(spark, path, format):
    old(spark).write.save(path, format, partitionBy="day")
    if format == "delta":
        new(spark).write.save(path, format, "overwrite", replaceWhere="day = 'b'")
    else:
        new(spark).drop("day").write.save(f"{path}/day=b", format, "overwrite")
    return rows(read(spark, format, path))


def one_partition_of_table(spark, table, path, format="delta"):
    if format == "parquet":
        old(spark).write.saveAsTable(table, format, partitionBy="day", path=path)
        new(spark).drop("day").write.parquet(f"{path}/day=b", "overwrite")
    else:
        create(spark, table, format)
        new(spark).writeTo(table).overwrite(F.col("day") == "b")
    return rows(spark.table(table))


def overwrite_partitions(spark, table, format):
    return tables.write_to(spark, table, format, "overwritePartitions")


def replace_where_in_sql(spark, table):
    create(spark, table, "delta")
    spark.sql(f"INSERT INTO {table} REPLACE WHERE day = 'b' VALUES (3, 'b')")
    return rows(spark.table(table))


def checkpoint_own_input(spark, path):
    old(spark).write.parquet(path)
    spark.read.parquet(path).localCheckpoint().write.parquet(path, "overwrite")
    return rows(read(spark, "parquet", path))


def drop_before_moving(spark, table, path, format):
    old(spark).write.saveAsTable(table, format, path=f"{path}/first")
    spark.sql(f"DROP TABLE {table}")
    new(spark).write.saveAsTable(table, format, "overwrite", path=f"{path}/second")
    return f"ok, the first path holds {rows(spark.read.load(f'{path}/first', format))}"


def check_rows_match(spark, path, condition):
    old(spark).write.save(path, "delta", partitionBy="day")
    checked = new(spark).where(f"assert_true({condition}) IS NULL")
    return after(
        lambda: checked.write.save(path, "delta", "overwrite", replaceWhere=condition),
        lambda: read(spark, "delta", path),
    )


def create_before_replace_where(spark, path):
    new(spark).limit(0).write.save(path, "delta", "ignore")
    new(spark).write.save(path, "delta", "overwrite", replaceWhere="day = 'b'")
    return rows(read(spark, "delta", path))


def merge_new_column(spark, table, first):
    first.write.saveAsTable(table, "delta")
    spark.sql(f"""MERGE WITH SCHEMA EVOLUTION INTO {table} t USING (SELECT 3 id, 'b' day, 'B' extra) s ON t.id = s.id
        WHEN NOT MATCHED THEN INSERT *""")
    return rows(spark.table(table))


def merge_constant_column(spark, table):
    return merge_new_column(spark, table, old(spark))


def merge_column_beside_not_null(spark, table):
    return merge_new_column(spark, table, frame(spark, "(1, 'a'), (2, 'b')"))


def merge_schema_option(spark, path):
    return paths.delta_new_column(spark, path, "append mergeSchema")


def merge_twice(spark, table):
    new(spark).limit(0).write.saveAsTable(table, "delta")
    for _ in range(2):
        spark.sql(f"MERGE INTO {table} t USING ({tables.NEW}) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *")
    return rows(spark.table(table))


def declare_columns(spark, table, format):
    spark.sql(f"CREATE TABLE {table} (id int, day string) USING {format}")
    frame(spark, "(1, 'a')").write.insertInto(table)
    return table_after(spark, table, lambda: spark.sql(f"INSERT INTO {table} VALUES (2, null)"))


def give_every_column(spark, table):
    old(spark).write.saveAsTable(table, "delta")
    return table_after(spark, table, lambda: spark.sql(f"INSERT INTO {table} VALUES (3, null)"))


def empty_table(spark, table, format):
    create(spark, table, format)
    if format == "parquet":
        return table_after(spark, table, lambda: new(spark).limit(0).write.insertInto(table, overwrite=True))
    return table_after(spark, table, lambda: spark.sql(f"DELETE FROM {table}"))


def empty_to_null(spark, path, day):
    old(spark).withColumn("day", F.expr(f"if(id = 2, {day}, day)")).write.parquet(path, partitionBy="day")
    return rows(spark.read.parquet(path).selectExpr("id", "nullif(day, '')"))


def read_empty_with_schema(spark, path):
    old(spark).write.parquet(path)
    new(spark).where("id < 0").write.parquet(path, "overwrite")
    return rows(spark.read.schema("id int, day string").parquet(path))


def one_file(spark, path, call):
    spark.sql("SET datafusion.execution.minimum_parallel_output_files=1").collect()
    try:
        return paths.one_file(spark, path, call)
    finally:
        spark.sql("SET datafusion.execution.minimum_parallel_output_files=4").collect()


def compression_option(spark, path, how):
    old(spark).write.parquet(path, compression="snappy" if how == "default" else how.split()[1])
    return parquet_column(path).compression


def trim_first(spark, path, cell):
    frame(spark, f"(1, {cell})").withColumn("day", F.trim("day")).write.csv(path)
    return lines(path)


def format_date_first(spark, path):
    data = frame(spark, "('x', string(null), date'2024-01-02')", "a, b, c")
    data.withColumn("c", F.date_format("c", "dd/MM/yyyy")).write.csv(path)
    return lines(path)


def format_timestamp_first(spark, path, format):
    data = spark.sql("SELECT timestamp'2024-01-02 03:04:05' at")
    data.select(F.date_format("at", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX").alias("at")).write.save(path, format)
    return lines(path)


# Reads


def merged_with_schema(spark, path, extra):
    old(spark).write.parquet(path)
    new(spark).withColumn("extra", F.expr(extra)).write.parquet(path, "append")
    return rows(spark.read.schema("id int, day string, extra string").parquet(path))


def list_files(spark, path):
    old(spark).write.parquet(path)
    frame(spark, "(9, 'z')").write.parquet(f"{path}/backup")
    return rows(spark.read.parquet(*map(str, Path(path).glob("*.parquet"))))


def sort_json_columns(spark, path):
    data = spark.read.json(text_file(f"{path}.json", '{"b": 1, "a": 2}\n'))
    return ", ".join(data.select(sorted(data.columns)).columns)


def cast_partition_column(spark, path, day):
    frame(spark, f"(1, {day})").write.parquet(path, partitionBy="day")
    kind = "int" if day.isdigit() else "date"
    return dict(spark.read.schema(f"id int, day {kind}").parquet(path).dtypes)["day"]


def filter_partition(spark, path):
    old(spark).write.parquet(path, partitionBy="day")
    return rows(spark.read.parquet(path).where("day = 'a'"))


def cast_malformed(spark, path, format, mode):
    text = "1,a\nx,b\n" if format == "csv" else '{"id": "1", "day": "a"}\n{"id": "x", "day": "b"}\n'
    data = spark.read.load(text_file(f"{path}.{format}", text), format, "id string, day string")
    data = data.withColumn("id", F.col("id").try_cast("int"))
    return rows(data.dropna() if mode == "DROPMALFORMED" else data)


def csv_with_schema(spark, path):
    source = text_file(f"{path}.csv", "zip,price,day\n01234,1.5,2024-01-02\n")
    data = spark.read.csv(source, "zip int, price double, day date", header=True)
    return f"{', '.join(kind for _, kind in data.dtypes)}: {rows(data)}"


def parse_date_after(spark, path):
    data = spark.read.csv(text_file(f"{path}.csv", "2024-02-01\n"), "day string")
    return rows(data.select(F.to_date("day", "yyyy-dd-MM")))


def null_value_after(spark, path):
    return rows(spark.read.csv(text_file(f"{path}.csv", "NA,NAME\n"), "a string, b string").replace("NA", None))


def decode_bytes(spark, path):
    Path(f"{path}.csv").write_bytes("café".encode("latin-1"))
    return rows(spark.read.load(f"{path}.csv", "binaryFile").select(F.decode("content", "ISO-8859-1")))


def parse_whole_json(spark, path):
    whole = spark.read.text(text_file(f"{path}.json", '[\n{"id": 1},\n{"id": 2}\n]\n'), wholetext=True)
    return rows(whole.select(F.inline(F.from_json("value", "array<struct<id: int>>"))))


def infer_from_more(spark, path):
    source = text_file(f"{path}.json", '{"id": 1}\n' * 2000 + '{"late": 1}\n')
    return ", ".join(spark.read.option("schemaInferMaxRecords", 1_000_000).json(source).columns)


# Queries


def cast_seconds(spark, sql):
    for call in ["timestamp_seconds(0)", "timestamp_millis(0)", "timestamp_seconds(72000)"]:
        sql = sql.replace(call, f"cast({call} AS timestamp)")
    return queries.in_tokyo(spark, sql)


def cast_stored_timestamp(spark, path, format, written_in):
    queries.stored_timestamp_in_tokyo(spark, path, format, written_in)
    data = spark.read.load(path, format).withColumn("at", F.col("at").cast("timestamp"))
    return rows(data.selectExpr("to_date(at)", "hour(at)"))


def format_stored_timestamp(spark, path, format):
    queries.stored_timestamp_as_string(spark, path, format)
    return rows(spark.read.load(path, format).select(F.date_format("at", "yyyy-MM-dd HH:mm:ss")))


def add_day_on_the_clock(spark):
    at = "timestamp'2024-03-09 12:00:00'"
    sql = f"to_timestamp(concat(date_add(to_date({at}), 1), date_format({at}, ' HH:mm:ss')))"
    return queries.as_new_york_changes_clocks(spark, sql)


def drop_zone_through_text(spark):
    return queries.in_tokyo(
        spark, "to_timestamp_ntz(date_format(timestamp'1970-01-01 09:00:00', 'yyyy-MM-dd HH:mm:ss'))"
    )


def set_zone(spark):
    return queries.in_tokyo(spark, "from_unixtime(0)")


def checked_add(spark):
    return value(spark, "coalesce(try_add(2147483647, 1), raise_error('overflow'))")


def sum_as_decimal(spark):
    return rows(frame(spark, "(9223372036854775807), (1)", "n").selectExpr("bigint(sum(cast(n AS decimal(38))))"))


def empty_then_append(spark, path):
    spark.range(0).write.parquet(path, "overwrite")
    return queries.sorted_write(spark, path, "append", "orderBy")


def latest_by_key(spark):
    return rows(spark.range(0, 6, 1, 1).selectExpr("id % 2 k", "id").groupBy("k").agg(F.max_by("id", "id")))


# Sessions


def local_checkpoint(spark):
    return session.kept_random_value(spark, "localCheckpoint")


def checkpoint_sql_uuid(spark):
    return session.kept_sql_uuid(spark, "localCheckpoint")


def checkpoint_outlives_files(spark, path):
    kept = spark.read.csv(text_file(f"{path}.csv", "a\n"), "day string").localCheckpoint()
    text_file(f"{path}.csv", "b\n")
    return rows(kept)


def set_in_python(spark):
    spark.conf.set("spark.sql.ansi.enabled", "false")
    return spark.conf.get("spark.sql.ansi.enabled")


def whole_pattern(spark):
    return value(spark, "to_date('2024-01-02 03:04', 'yyyy-MM-dd HH:mm')")


def checkpoint_as_view(spark, table):
    spark.sql("SELECT 1 id").localCheckpoint().createTempView(table)
    return rows(spark.table(table))


def named_parameter(spark):
    return rows(spark.sql("SELECT :region", args={"region": "north"}))


def aggregate(spark):
    return old(spark).agg(F.count("id").alias("n")).first().asDict()


def declare_partitions(spark, table, path):
    tables.registered(spark, table, path, "(id int, day string)", "PARTITIONED BY (day)")
    return after(lambda: new(spark).write.insertInto(table), lambda: spark.read.parquet(path))


def insert_without_collect(spark, table):
    create(spark, table, "parquet")
    return table_after(spark, table, lambda: spark.sql(f"INSERT INTO {table} VALUES (3, 'b')"))


def describe_table(spark, table):
    create(spark, table, "parquet")
    return rows(spark.sql(f"DESCRIBE TABLE {table}").select("col_name").limit(2))


def columns_of_table(spark, table, path):
    tables.registered(spark, table, path)
    return "; ".join(sorted(spark.table(table).columns))


def create_in_sql(spark, table, path):
    old(spark).write.parquet(path)
    spark.sql(f"CREATE TABLE {table} USING parquet LOCATION '{path}'")
    return rows(spark.table(table))


def eager_checkpoint(spark):
    return rows(old(spark).localCheckpoint())

"""What is in the files that are written, and how files are read."""

from pathlib import Path

import pyarrow.parquet as pq
from harness import case, files, frame, lines, new, old, rows, text_file
from pyspark.sql import functions as F


def parquet_column(path):
    return pq.read_metadata(files(path)[0]).row_group(0).column(0)


@case(format=["parquet", "csv", "json", "delta"])
def read_missing_path(spark, path, format):
    return rows(spark.read.load(path, format))


@case()
def read_missing_path_with_schema(spark, path):
    return rows(spark.read.schema("id int").parquet(path))


@case(how=["default", "option gzip", "option snappy", "option none", "setting gzip"])
def parquet_compression(spark, path, how):
    by, _, codec = how.partition(" ")
    if by == "setting":
        spark.conf.set("spark.sql.parquet.compression.codec", codec)
    old(spark).coalesce(1).write.parquet(path, compression=codec if by == "option" else None)
    return parquet_column(path).compression


@case(format=["csv", "json"])
def gzip_text(spark, path, format):
    old(spark).coalesce(1).write.save(path, format, compression="gzip")
    return f"{files(path)[0].suffix}: {rows(spark.read.load(path, format).select(F.count('*')))} rows"


@case(setting=["default", "INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS"])
def parquet_timestamp(spark, path, setting):
    if setting != "default":
        spark.conf.set("spark.sql.parquet.outputTimestampType", setting)
    spark.sql("SELECT timestamp'2024-01-02 03:04:05.123456' at").write.parquet(path)
    return (
        f"{parquet_column(path).physical_type} {rows(spark.read.parquet(path).selectExpr('unix_micros(at) % 1000000'))}"
    )


@case(by=["option", "setting"], extra=["upper(day)", "'x'"])
def parquet_merge_schema(spark, path, by, extra):
    old(spark).write.parquet(path)
    new(spark).withColumn("extra", F.expr(extra)).write.parquet(path, "append")
    if by == "setting":
        spark.conf.set("spark.sql.parquet.mergeSchema", "true")
    merged = spark.read.parquet(path, mergeSchema=True) if by == "option" else spark.read.parquet(path)
    return rows(merged.select("id", "day", "extra"))


@case()
def parquet_schema_in_other_case(spark, path):
    old(spark).write.parquet(path)
    return rows(spark.read.schema("ID int, DAY string").parquet(path))


@case(format=["parquet", "delta"])
def types_survive(spark, path, format):
    spark.sql("""SELECT 1y a, 2s b, 3l c, 1.5f d, 1.25bd e, true f, x'41' g, date'2024-01-02' h, array(1) i,
        timestamp'2024-01-02 03:04:05' j, timestamp_ntz'2024-01-02 03:04:05' k, map('k', 1) l, named_struct('n', 1) m
    """).write.save(path, format)
    back = spark.read.load(path, format)
    return f"{back.schema.simpleString()} {rows(back)}"


@case()
def ignore_corrupt_files(spark, path):
    old(spark).write.parquet(path)
    text_file(f"{path}/z.parquet", "not Parquet at all")
    spark.conf.set("spark.sql.files.ignoreCorruptFiles", "true")
    return rows(spark.read.parquet(path))


@case()
def hidden_files_are_skipped(spark, path):
    old(spark).write.json(path)
    text_file(f"{path}/_draft.json", '{"id": 9, "day": "z"}\n')
    return rows(spark.read.json(path).select("id", "day"))


@case(recursive=["false", "true"])
def nested_folders(spark, path, recursive):
    old(spark).write.parquet(path)
    frame(spark, "(9, 'z')").write.parquet(f"{path}/backup")
    return rows(spark.read.parquet(path, recursiveFileLookup=recursive))


@case(option=["pathGlobFilter=*.none", "modifiedAfter=2200-01-01T00:00:00"])
def file_filter(spark, path, option):
    old(spark).write.parquet(path)
    return rows(spark.read.schema("id int, day string").option(*option.split("=")).parquet(path))


@case()
def input_file_name(spark, path):
    old(spark).write.parquet(path)
    return rows(spark.read.parquet(path).selectExpr("endswith(input_file_name(), '.parquet')"))


@case(option=["header=true", "sep=|", "nullValue=NA", "quoteAll=true", "dateFormat=dd/MM/yyyy"])
def csv_write_option(spark, path, option):
    frame(spark, "('x', string(null), date'2024-01-02')", "a, b, c").write.option(*option.split("=")).csv(path)
    return lines(path)


@case(cell=["''", "'say \"hi\"'", "' padded '", "'a,b'"])
def csv_write_text(spark, path, cell):
    frame(spark, f"(1, {cell})").write.csv(path)
    return lines(path)


@case(format=["csv", "json"])
def write_timestamp_as_text(spark, path, format):
    spark.sql("SELECT timestamp'2024-01-02 03:04:05' at").write.save(path, format)
    return lines(path)


@case()
def json_write_null(spark, path):
    frame(spark, "(1, string(null))").write.json(path)
    return lines(path)


@case(infer=["false", "true"])
def csv_types(spark, path, infer):
    source = text_file(f"{path}.csv", "zip,price,day\n01234,1.5,2024-01-02\n")
    data = spark.read.csv(source, header=True, inferSchema=infer)
    return f"{', '.join(kind for _, kind in data.dtypes)}: {rows(data)}"


@case()
def csv_types_by_default(spark, path):
    return rows(spark.read.csv(text_file(f"{path}.csv", "01234,1.50\n")))


@case(format=["csv", "json"], mode=["PERMISSIVE", "DROPMALFORMED", "FAILFAST"])
def malformed_row(spark, path, format, mode):
    text = "1,a\nx,b\n" if format == "csv" else '{"id": 1, "day": "a"}\n{"id": "x", "day": "b"}\n'
    return rows(spark.read.load(text_file(f"{path}.{format}", text), format, "id int, day string", mode=mode))


@case()
def csv_read_date_format(spark, path):
    return rows(spark.read.csv(text_file(f"{path}.csv", "2024-02-01\n"), "day date", dateFormat="yyyy-dd-MM"))


@case()
def csv_read_in_session_zone(spark, path):
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    data = spark.read.csv(text_file(f"{path}.csv", "1970-01-01 09:00:00\n"), "at timestamp")
    return rows(data.selectExpr("unix_seconds(at)"))


@case()
def csv_read_encoding(spark, path):
    Path(f"{path}.csv").write_bytes("café\n".encode("latin-1"))
    return rows(spark.read.csv(f"{path}.csv", "name string", encoding="ISO-8859-1"))


@case()
def csv_read_null_value(spark, path):
    return rows(spark.read.csv(text_file(f"{path}.csv", "NA,NAME\n"), "a string, b string", nullValue="NA"))


@case()
def csv_read_multi_line(spark, path):
    data = spark.read.csv(text_file(f"{path}.csv", '1,"a\nb"\n'), "id int, day string", multiLine=True)
    return rows(data.selectExpr("id", "length(day)"))


@case()
def csv_with_other_extension(spark, path):
    return rows(spark.read.csv(text_file(f"{path}.txt", "1,a\n"), "id int, day string"))


@case()
def json_read_multi_line(spark, path):
    return rows(spark.read.json(text_file(f"{path}.json", '[\n{"id": 1},\n{"id": 2}\n]\n'), multiLine=True))


@case()
def json_column_order(spark, path):
    return ", ".join(spark.read.json(text_file(f"{path}.json", '{"b": 1, "a": 2}\n')).columns)


@case()
def json_late_field(spark, path):
    return ", ".join(spark.read.json(text_file(f"{path}.json", '{"id": 1}\n' * 2000 + '{"late": 1}\n')).columns)

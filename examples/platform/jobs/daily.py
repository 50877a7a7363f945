"""Counts each day's events."""

import sys

from pyspark.sql import SparkSession

source, destination = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
spark.read.parquet(source).groupBy("day").count().write.mode("overwrite").parquet(destination)

"""Writes a Parquet data set of orders in the given folder, reads it back and totals it by region."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

orders = f"{sys.argv[1]}/orders"
spark = SparkSession.builder.getOrCreate()  # reads SPARK_REMOTE

region = F.element_at(F.array(*map(F.lit, ["east", "north", "south", "west"])), (F.col("id") % 4 + 1).cast("int"))
rows = spark.range(100_000).select(region.alias("region"), (F.col("id") % 100).alias("amount"))
rows.write.parquet(orders, "overwrite")

totals = spark.read.parquet(orders).groupBy("region").agg(F.count("*").alias("orders"), F.sum("amount").alias("total"))
totals.orderBy("region").show()
spark.stop()

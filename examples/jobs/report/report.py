"""Counts the orders in the lake by their status."""

import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
orders = spark.read.csv(f"{sys.argv[1]}/orders.csv", header=True)
for status, count in orders.groupBy("status").count().orderBy("status").collect():
    print(status, count)
spark.stop()

"""Prints a salted hash of each address that it is given."""

import os
import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
people = spark.createDataFrame([(address,) for address in sys.argv[1:]], "email string")
masked = F.substring(F.sha2(F.concat(F.lit(os.environ["SALT"]), "email"), 256), 1, 12)
people.select("email", masked.alias("masked")).show()

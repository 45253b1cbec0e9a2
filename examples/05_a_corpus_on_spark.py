"""Tutorial 5: brief a corpus on Spark, count its provisions, and predict defendants' charges.

    pip install '.[spark]'    # Spark needs Java 17 or later
    python examples/05_a_corpus_on_spark.py [FOLDER_OR_JSONL]

As it stands, this starts a cluster of two workers on this machine. On a cluster of your own, leave
out `master` and `config`, install the package on each worker, and send this with `spark-submit`.
"""

import os
import sys
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

import legal_keras as lk

os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
spark = (
    SparkSession.builder.master("local-cluster[2,1,1024]")
    .config("spark.driver.host", "127.0.0.1")
    .getOrCreate()
)
spark.sparkContext.setLogLevel("ERROR")

# 1. Any DataFrame with a column of text will do, such as `spark.read.json("judgments/*.jsonl")`.
#    Here the driver reads the files, so that they may be PDF or Word. One row has no text.
source = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("judgment.txt")
rows = [(str(x.id), x.text) for x in lk.data.read_documents(source)] + [("missing", None)]
judgments = spark.createDataFrame(rows, "id string, text string")

# 2. Each worker opens the model once.
briefs = lk.spark.brief(judgments, "indian_ner").cache()

# 3. A bad row does not stop the job.
briefs.where("error is not null").select("id", "error").show(truncate=False)

# 4. The rest is Spark.
statutes = briefs.select(sql.explode("statutes").alias("statute"))
pairs = statutes.select("statute.name", sql.explode("statute.provisions.name").alias("provision"))
pairs.groupBy("name", "provision").count().orderBy(sql.desc("count")).show(truncate=False)

# 5. `lk.spark.predict` gives entities, roles or charges alike. The column `defendants` names a
#    case's defendants; where it is null, they are found in the facts. These cases are invented.
facts = "被告人某甲窃取他人手机一部，价值3000元。被告人某乙明知该手机是赃物，仍予以收购。"
rows = [("named", facts, ["某甲", "某乙"]), ("unnamed", facts, None)]
cases = spark.createDataFrame(rows, "id string, text string, defendants array<string>")
answers = lk.spark.predict(cases, "chinese_charges")
defendants = answers.select("id", sql.inline("defendants"))
defendants.select("id", "name", sql.col("charges.name").alias("charges")).show(truncate=False)
spark.stop()

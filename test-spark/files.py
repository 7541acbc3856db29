"""For files.test.ts: prints what Spark makes of the files that vonk saved, then saves them itself."""
import json
import sys

from pyspark.sql import SparkSession

folder = sys.argv[1]
spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()

with open(f"{folder}/queries.json", encoding="utf-8") as file:
    queries = json.load(file)

answers = {}
for name, query in queries.items():
    frame = spark.read.load(query["path"], query["format"], **query.get("options", {}))
    frame = frame.where(query.get("where", "true"))
    answers[name] = {"schema": frame.schema.simpleString(), "rows": frame.toJSON().collect()}
    if "copyTo" in query:
        writer = frame.write.partitionBy(*query.get("partitionBy", []))
        writer.save(query["copyTo"], query["format"], **query.get("options", {}))

with open(f"{folder}/answers.json", "w", encoding="utf-8") as file:
    json.dump(answers, file)

"""The word count in PySpark:  spark-submit pyspark_peer.py FILE"""
import sys
import time
from operator import add

from pyspark import SparkContext

sc = SparkContext()
if not sc.master.startswith("local"):
    sc.parallelize([1, 2], 2).count()  # Starts the executors before the clock.
start = time.perf_counter()
top = (
    sc.textFile(sys.argv[1])
    .flatMap(lambda line: line.split(" "))
    .map(lambda word: (word, 1))
    .reduceByKey(add)
    .takeOrdered(10, key=lambda pair: (-pair[1], pair[0]))
)
print("digest=" + ",".join(f"{word}:{count}" for word, count in top))
print(f"job_seconds={time.perf_counter() - start:.3f}")
sc.stop()

"""The workloads that SQL says well, in DuckDB:  python duckdb_peer.py WORKLOAD DATA OUT"""
import os
import sys
import time

import duckdb

workload, data, out = sys.argv[1:]
db = duckdb.connect(config={"threads": 2})
db.execute("SET enable_progress_bar = false")


def lines(name):
    return db.read_csv(f"{data}/{name}", header=False, sep="\t", columns={"line": "VARCHAR"})


def pairs(query):
    return ",".join(f"{key}:{value}" for key, value in db.sql(query).fetchall())


def wordcount(name):
    lines(name).create_view("lines")
    return pairs(
        """SELECT word, count(*) AS n FROM (SELECT unnest(string_split(line, ' ')) AS word FROM lines)
        GROUP BY word ORDER BY n DESC, word LIMIT 10"""
    )


def sort():
    os.mkdir(out)
    lines("sort.txt").order("line[1:10]").write_csv(f"{out}/part-00000", header=False)
    return "saved"


def join():
    db.read_csv(f"{data}/orders.csv", names=["id", "customer", "cents", "day"]).create_view("orders")
    db.read_csv(f"{data}/customers.csv", names=["customer", "name", "country"]).create_view("customers")
    return pairs("SELECT country, sum(cents) FROM orders JOIN customers USING (customer) GROUP BY 1 ORDER BY 1")


def revenue(sales):
    sales.create_view("sales")
    return pairs("SELECT country, sum(cents) FROM sales GROUP BY 1 ORDER BY 1")


WORKLOADS = {
    "tiny": lambda: wordcount("tiny.txt"),
    "wordcount": lambda: wordcount("words.txt"),
    "sort": sort,
    "join": join,
    "csv": lambda: revenue(db.read_csv(f"{data}/sales.csv")),
    "json-lines": lambda: revenue(db.read_json(f"{data}/sales.jsonl")),
}

start = time.perf_counter()
print(f"digest={WORKLOADS[workload]()}")
print(f"job_seconds={time.perf_counter() - start:.3f}")

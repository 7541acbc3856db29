// Counts the words of a text:  vonk submit jobs/wordcount.ts book.txt
import { defineJob } from "vonk";

export default defineJob((sc, [file = "-"]) =>
  sc
    .textFile(file)
    .flatMap((line) => line.match(/\S+/g) ?? [])
    .map((word) => [word, 1])
    .reduceByKey((a, b) => a + b),
);

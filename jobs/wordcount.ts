// Counts the words of files, or of standard input:  vonk submit jobs/wordcount.ts book.txt
import { defineJob } from "vonk";

export default defineJob((sc, files) =>
  sc
    .textFile(files.length > 0 ? files : "-")
    .flatMap((line) => line.match(/\S+/g) ?? [])
    .map((word) => [word, 1])
    .reduceByKey((a, b) => a + b),
);

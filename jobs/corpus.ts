// Cleans a corpus of { text } records: drops junk, exact copies and near copies, and writes shards.
//   vonk submit jobs/corpus.ts jobs/data/corpus.jsonl shards
import { createHash } from "node:crypto";
import { defineJob } from "vonk";
import { bandsOf, signatureOf, similarity, wordsOf } from "./minhash.ts";

const LEAST_WORDS = 20;
const LEAST_SIMILARITY = 0.7;

function isProse(text: unknown): boolean {
  if (typeof text !== "string") return false;
  const words = wordsOf(text);
  return words.length >= LEAST_WORDS && new Set(words).size >= Math.sqrt(words.length) * 2;
}

export default defineJob(async (sc, [input, output, shardSize = "256m"]) => {
  const documents = sc
    .jsonLines<{ text: string }>(input)
    .filter(({ text }) => isProse(text))
    .distinctBy(({ text }) => createHash("sha256").update(text).digest("base64"))
    .zipWithIndex()
    .map(([document, id]) => [id, document])
    .cache();

  const signatures = documents.mapValues(({ text }) => signatureOf(text)).cache();

  // Documents that share a band may be alike. Each is compared only with the band's first, so a
  // page with a million copies costs a million comparisons.
  const bands = signatures.flatMap(([id, it]) => bandsOf(it).map((band) => [band, id]));
  const candidates = bands
    .join(bands.reduceByKey((a, b) => Math.min(a, b)))
    .values()
    .filter(([id, first]) => id !== first)
    .distinct();
  const nearCopies = candidates
    .join(signatures)
    .map(([id, [first, signature]]) => [first, { id, signature }])
    .join(signatures)
    .values()
    .filter(([copy, original]) => similarity(copy.signature, original) >= LEAST_SIMILARITY)
    .map(([copy]) => [copy.id, null]);

  await documents
    .subtractByKey(nearCopies)
    .sortByKey()
    .values()
    .saveAsJsonLines(output, { compression: "zstd", maxFileSize: shardSize, overwrite: true });
});

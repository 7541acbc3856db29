// The word count as one would write it with no engine:  node plain-node.js FILE
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";

const start = performance.now();
const counts = new Map();
for await (const line of createInterface({ input: createReadStream(process.argv[2]) })) {
  for (const word of line.split(" ")) counts.set(word, (counts.get(word) ?? 0) + 1);
}
const top = [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, 10);
console.log(`digest=${top.map(([word, count]) => `${word}:${count}`).join(",")}`);
console.log(`job_seconds=${((performance.now() - start) / 1000).toFixed(3)}`);

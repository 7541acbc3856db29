// Sums small objects, with one request at a time: node one-by-one.js URL FOLDER
// It takes their names from FOLDER, so it does not even pay for a listing.
import { readdirSync } from "node:fs";

const [url, folder] = process.argv.slice(2);
const start = performance.now();
let sum = 0;
for (const name of readdirSync(folder)) sum += Number(await (await fetch(`${url}/${name}`)).text());
console.log(`digest=sum:${sum}\njob_seconds=${((performance.now() - start) / 1000).toFixed(3)}`);

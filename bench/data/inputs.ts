// The benchmark's input files. The same scale always gives the same bytes.
import { execFileSync } from "node:child_process";
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PEER_FOLDER, PYTHON } from "../harness/installed.ts";
import { scaled, SIZES } from "../workloads/sizes.ts";
import { ALPHANUMERIC, below, letters, LOWER, pick, seeded, zipfLines } from "./random.ts";

type Writer = (path: string, scale: number) => void;
type Line = (index: number) => string;

const COUNTRIES =
  "AR AU BE BR CA CH CN DE DK ES FI FR GB IE IN IT JP KR MX NL NO PL PT SE US".split(" ");
const SCRIPTS = [
  "aàâçeéèêiîïoôuùûü",
  "абвгдежзиклмнопрстуф",
  "日本語中文字山川田人水火木金土",
  "🔥✨🌍🎉🚀🍀🐟",
];
const CUSTOMERS = 500_000;

export const INPUTS = {
  /** A folder of 1.5 GB in several formats, at every scale. DuckDB writes it. */
  everyday: (path) =>
    void execFileSync(PYTHON, [join(PEER_FOLDER, "everyday.py"), "make", path], {
      stdio: "ignore",
    }),

  /** 584 KB of words, at every scale. */
  "tiny.txt": (path) => writeLines(path, { bytes: 584_000 }, zipfLines(seeded(1), 10_000)),

  /** 256 MB of words, 200,000 distinct, with single spaces. */
  "words.txt": (path, scale) =>
    writeLines(path, { bytes: scaled(256e6, scale) }, zipfLines(seeded(2), 200_000)),

  /** 3,000,000 lines of 100 bytes. */
  "sort.txt": (path, scale) => writeLines(path, { lines: scaled(3e6, scale) }, keyedLines(3)),

  /** 500,000 lines: customer,name,country. */
  "customers.csv": (path, scale) => {
    const random = seeded(4);
    writeLines(
      path,
      { lines: scaled(CUSTOMERS, scale) },
      (id) => `${id},${letters(random, LOWER, 6 + below(random, 8))},${pick(random, COUNTRIES)}`,
    );
  },

  /** 4,000,000 lines: order,customer,cents,day. About 2% name no known customer. */
  "orders.csv": (path, scale) => {
    const random = seeded(7);
    const customers = scaled(CUSTOMERS, scale) * 1.02;
    writeLines(
      path,
      { lines: scaled(4e6, scale) },
      (id) =>
        `${id},${below(random, customers)},${100 + below(random, 50_000)},${below(random, 365)}`,
    );
  },

  /** 5,000,000 lines: user,time,kind,amount, of 500,000 users. */
  "events.csv": (path, scale) => {
    const random = seeded(5);
    const kinds = ["view", "click", "cart", "buy"];
    const users = scaled(500_000, scale);
    writeLines(
      path,
      { lines: scaled(5e6, scale) },
      () =>
        `u${below(random, users)},${1.7e9 + below(random, 86_400)},${pick(random, kinds)},${below(random, 10_000)}`,
    );
  },

  /** 2,000,000 lines "source target", of 200,000 nodes. */
  "edges.txt": (path, scale) => {
    const random = seeded(6);
    const nodes = scaled(200_000, scale);
    writeLines(
      path,
      { lines: scaled(2e6, scale) },
      () => `${below(random, nodes)} ${Math.floor(random() * random() * nodes)}`,
    );
  },

  /** 3,000,000 URLs of about 110 characters that start alike, 300,000 distinct. */
  "urls.txt": (path, scale) => {
    const random = seeded(8);
    const urls = Array.from(
      { length: scaled(300_000, scale) },
      () =>
        `https://shop.example.com/catalogue/products/${letters(random, LOWER, 20 + below(random, 40))}?session=${letters(random, ALPHANUMERIC, 16)}`,
    );
    writeLines(path, { lines: scaled(3e6, scale) }, () => pick(random, urls));
  },

  /** 160 MB of words in accented Latin, Cyrillic, CJK and emoji, 200,000 distinct. */
  "world.txt": (path, scale) => {
    const alphabets = SCRIPTS.map((script) => [...script]);
    writeLines(path, { bytes: scaled(160e6, scale) }, zipfLines(seeded(9), 200_000, alphabets));
  },

  /** 4,000,000 lines: longitude,temperature, with three and six decimals. */
  "readings.csv": (path, scale) => {
    const random = seeded(10);
    writeLines(
      path,
      { lines: scaled(4e6, scale) },
      () => `${(below(random, 360_000) - 180_000) / 1000},${(random() * 60 - 20).toFixed(6)}`,
    );
  },

  /** 5,000,000 sales under a header. One product name in ten needs quotes. */
  "sales.csv": (path, scale) => {
    const sale = sales();
    writeLines(path, { lines: scaled(5e6, scale) + 1 }, (index) => {
      if (index === 0) return "id,country,product,cents";
      const { id, country, product, cents } = sale(index - 1);
      return `${id},${country},${product.includes(",") ? `"${product}"` : product},${cents}`;
    });
  },

  /** The same sales as JSON Lines. */
  "sales.jsonl": (path, scale) => {
    const sale = sales();
    writeLines(path, { lines: scaled(5e6, scale) }, (index) => JSON.stringify(sale(index)));
  },

  /** 2.7 GB in the form of sort.txt: ten times a memory cap of 256 MiB. */
  "large.txt": (path, scale) =>
    writeLines(path, { lines: scaled(SIZES.largeLines, scale) }, keyedLines(12)),

  /** Each holds its own number. */
  "small-objects": (path, scale) => {
    mkdirSync(path);
    for (let index = 0; index < scaled(SIZES.smallObjects, scale); index++) {
      writeFileSync(join(path, `${index}.txt`), `${index}\n`);
    }
  },

  /** 200,000 files in folders of 1,000. Each holds its own number. */
  "small-files": (path, scale) => {
    for (let index = 0; index < scaled(SIZES.smallFiles, scale); index++) {
      const folder = join(path, String(Math.floor(index / 1000)));
      if (index % 1000 === 0) mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, `${index}.txt`), `${index}\n`);
    }
  },
} satisfies Record<string, Writer>;

export type InputName = keyof typeof INPUTS;

/** A random key of 10 characters, the line's number in 10 digits, and filler up to 100 bytes. */
function keyedLines(seed: number): Line {
  const random = seeded(seed);
  const filler = Array.from({ length: 4096 }, () => letters(random, ALPHANUMERIC, 77));
  return (index) =>
    `${letters(random, ALPHANUMERIC, 10)} ${String(index).padStart(10, "0")} ${pick(random, filler)}`;
}

function sales(): (id: number) => { id: number; country: string; product: string; cents: number } {
  const random = seeded(11);
  const products = Array.from(
    { length: 1000 },
    (_, index) =>
      letters(random, LOWER, 5 + below(random, 8)) + (index % 10 === 0 ? ", large" : ""),
  );
  return (id) => ({
    id,
    country: pick(random, COUNTRIES),
    product: pick(random, products),
    cents: 100 + below(random, 50_000),
  });
}

/** Writes until either limit is reached. */
function writeLines(path: string, { lines = Infinity, bytes = Infinity }, line: Line): void {
  const file = openSync(path, "w");
  let pending = "";
  for (let index = 0, written = 0; index < lines && written < bytes; index++) {
    const text = line(index) + "\n";
    if (bytes < Infinity) written += Buffer.byteLength(text);
    pending += text;
    if (pending.length >= 1 << 16) {
      writeFileSync(file, pending);
      pending = "";
    }
  }
  writeFileSync(file, pending);
  closeSync(file);
}

/** Uniform in [0, 1). */
export type Random = () => number;

export const LOWER = "abcdefghijklmnopqrstuvwxyz";
export const ALPHANUMERIC = "0123456789" + LOWER.toUpperCase() + LOWER;

/** Mulberry32, written out so that no library's next release can change the benchmark's input. */
export function seeded(seed: number): Random {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let t = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
    return ((t ^ (t >>> 14)) >>> 0) / 4294967296;
  };
}

export function below(random: Random, limit: number): number {
  return Math.floor(random() * limit);
}

export function pick<T>(random: Random, choices: ArrayLike<T>): T {
  return choices[below(random, choices.length)];
}

export function letters(random: Random, alphabet: ArrayLike<string>, length: number): string {
  let text = "";
  while (length-- > 0) text += pick(random, alphabet);
  return text;
}

/** Lines of 6 to 18 words that follow Zipf's law. As in a real text, frequent words are shorter. */
export function zipfLines(
  random: Random,
  distinct: number,
  alphabets: readonly ArrayLike<string>[] = [LOWER],
): () => string {
  const seen = new Set<string>();
  while (seen.size < distinct) {
    const length = 2 + Math.floor(Math.log10(seen.size + 1)) + below(random, 5);
    seen.add(letters(random, alphabets[seen.size % alphabets.length], length));
  }
  const words = [...seen];
  let total = 0;
  const cumulative = Float64Array.from(words, (_, rank) => (total += 1 / (rank + 1)));

  const word = (): string => {
    const target = random() * total;
    let low = 0;
    for (let high = distinct - 1; low < high;) {
      const middle = (low + high) >> 1;
      if (cumulative[middle] < target) low = middle + 1;
      else high = middle;
    }
    return words[low];
  };
  return () => {
    let line = word();
    for (let more = 5 + below(random, 13); more > 0; more--) line += " " + word();
    return line;
  };
}

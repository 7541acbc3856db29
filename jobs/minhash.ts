// MinHash: two texts agree in a place of their signatures as often as they share a run of words.
const SHINGLE_WORDS = 5;
/** Texts that are 70% alike share one of these bands 9 times in 10. At 30%, once in 70. */
const BANDS = 20;
const BAND_SIZE = 6;

/** Chinese and Japanese have no spaces, so each of their signs counts as a word. */
const SIGN = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]`;
const WORD = new RegExp(String.raw`${SIGN}|(?:(?!${SIGN})[\p{L}\p{M}\p{N}])+`, "gu");

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(WORD) ?? [];
}

export function signatureOf(text: string): Int32Array {
  const words = wordsOf(text).map(hashOf);
  const signature = new Int32Array(BANDS * BAND_SIZE).fill(2 ** 31 - 1);
  for (let start = 0; start + SHINGLE_WORDS <= words.length; start++) {
    let shingle = 0;
    for (let i = 0; i < SHINGLE_WORDS; i++) shingle = mix(shingle + words[start + i]);
    for (let i = 0; i < signature.length; i++) {
      signature[i] = Math.min(signature[i], mix(shingle + Math.imul(i, 0x9e3779b9)));
    }
  }
  return signature;
}

/** A key for each band: its index, and a hash of its part of the signature. */
export function bandsOf(signature: Int32Array): [number, number][] {
  return Array.from({ length: BANDS }, (_, band) => {
    const part = signature.subarray(band * BAND_SIZE, (band + 1) * BAND_SIZE);
    return [band, part.reduce((hash, value) => mix(hash + value), 0)];
  });
}

/** Estimates the share of their runs of words that two texts have in common. */
export function similarity(a: Int32Array, b: Int32Array): number {
  return a.filter((value, i) => value === b[i]).length / a.length;
}

function hashOf(word: string): number {
  let hash = 0;
  for (let i = 0; i < word.length; i++) hash = mix(hash + word.charCodeAt(i));
  return hash;
}

function mix(hash: number): number {
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

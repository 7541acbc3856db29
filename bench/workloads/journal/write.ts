// Journals the results of 10,000,000 calls, under --resume.
import { scaled, SIZES } from "../sizes.ts";
import { timed } from "../timed.ts";

/** Stands for an API, and like one it never gives the same answer twice. */
export async function lookUp(id: number): Promise<{ id: number; score: number }> {
  return { id, score: Math.floor(Math.random() * 1000) };
}

export default timed(async (sc, { scale }) => {
  const ids = sc.range(0, scaled(SIZES.journalled, scale), 1, 8);
  return `results:${await ids.mapAsync(lookUp).count()}`;
});

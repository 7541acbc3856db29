/** Functions that the API passes where a user would pass one. They travel by name. */
export { addToSketch, estimateDistinct, mergeSketches } from "./sketch.ts";

export function addNumbers(a: number, b: number): number {
  return a + b;
}

export function keepFirst<T>(first: T): T {
  return first;
}

export function isOnEverySide([, sides]: readonly [unknown, readonly unknown[][]]): boolean {
  return sides.every((values) => values.length > 0);
}

/** The lines that show the record on which a task failed. They go to stderr only. */
import { describe } from "../common/describe.ts";
import type { Culprit } from "../records/culprit.ts";

const MAX_LENGTH = 400;

export function culpritText({ record, origin, isLastRead }: Culprit): string {
  const found = origin?.();
  const whole = found && "record" in found ? found.record : record;
  const lines = [`${isLastRead ? "last record read" : "record"}: ${shortened(whole)}`];
  if (found) lines.push(`from: ${found.place}`);
  return lines.join("\n");
}

function shortened(record: unknown): string {
  const maxStringLength = typeof record === "string" ? MAX_LENGTH - 40 : 100;
  return describe(record, { length: MAX_LENGTH, depth: 3, maxArrayLength: 12, maxStringLength });
}

/** What the command needs to know of a resume folder before anything else is loaded. */
import { join } from "node:path";

export const VERSION = 1;
export const ROOT_NAME = `vonk-resume-v${VERSION}`;

export function finishedMark(folder: string): string {
  return join(folder, ROOT_NAME, "finished");
}

import { endWhenOutputCloses, fail } from "./failure.ts";
import { checkCommandComesFirst, createProgram } from "./program.ts";

async function main(): Promise<void> {
  endWhenOutputCloses();
  checkCommandComesFirst(process.argv.slice(2));
  await createProgram().parseAsync();
}

// Not awaited: Node's report of a top-level await that never ends would name this file.
main().catch(fail);

/** The first code of the command. It is built as CommonJS, apart from the bundle. */
import { loadBundle } from "../backend/load-bundle.ts";
import { prelaunchExecutors, spares } from "../backend/local/launch.ts";
import { parseMaster } from "../backend/master.ts";

/**
 * An executor takes longer to start than the driver takes to load, so for the usual command lines
 * the first ones start now. Any that do not fit the settings are replaced once those are known.
 */
function guessExecutors([command, ...args]: string[]): void {
  const options: Record<string, string | undefined> = {};
  while (args[0] === "--master" || args[0] === "--resume") options[args.shift()!] = args.shift();
  const { "--master": master = "local[*]", "--resume": resumeDir } = options;
  const [job] = args;
  if (command !== "submit" || !/^[^-]/.test(job ?? "")) return;
  if (!/^local\[([1-9]\d?|\*)\]$/.test(master)) return;
  const parsed = parseMaster(master);
  if (parsed.kind === "local") prelaunchExecutors({ count: parsed.executors, resumeDir });
}

guessExecutors(process.argv.slice(2));
const bundle = loadBundle("cli");
(bundle.launch() as typeof import("../backend/local/launch.ts")).spares.push(...spares);
bundle.cli();

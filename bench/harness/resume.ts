// The cost of keeping work with --resume, and the gain when nothing has changed.
import { execFileSync } from "node:child_process";
import { MASTER, vonk, type Contender } from "./contenders.ts";

export const WITHOUT = "Without --resume";
export const FIRST_RUN = "First run";
export const SECOND_RUN = "Unchanged second run";

/** Each run has a folder of its own, so this one is always new. */
const resuming = vonk(["--master", MASTER, "--resume", "resume"]);

export const RESUME_CONTENDERS: Contender[] = [
  { ...vonk(), label: WITHOUT },
  { ...resuming, label: FIRST_RUN },
  {
    ...resuming,
    label: SECOND_RUN,
    rehearse({ argv: [program, ...args], env }, cwd) {
      execFileSync(program, args, { cwd, env: { ...process.env, ...env }, stdio: "ignore" });
    },
  },
];

/** Starts executor processes. It is loaded before anything else, so it imports little. */
import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";
import { finishedMark } from "../../resume/paths.ts";
import { defaultExecutorMemory, usableCores } from "../machine.ts";
import { HAS_PROCESS_GROUPS } from "../process-group.ts";

/** The rest of the cap is for buffers, the young generation and Node itself. */
const HEAP_SHARE = 0.75;
/** A task nests a few calls for each RDD that it cannot fuse. Systems give a program 8 MB. */
const STACK_KILOBYTES = 7000;
const PRELAUNCHED = 2;

export interface LaunchOptions {
  readonly memory: number;
  readonly env: Readonly<Record<string, string | undefined>>;
}

interface PrelaunchOptions {
  readonly executorMemory?: number;
  readonly count?: number;
  readonly resumeDir?: string;
}

/** Executors that have started, and that no context has taken yet. */
export const spares: { readonly key: string; readonly child: ChildProcess }[] = [];

/** Lets the first executors start while the job file loads. Ends any other spares. */
export function prelaunchExecutors(options: PrelaunchOptions): void {
  const launch = { memory: options.executorMemory ?? defaultExecutorMemory(), env: process.env };
  const key = keyOf(launch);
  // After a run that has finished, the next may well have no task to run.
  const { resumeDir } = options;
  const isFinished = resumeDir !== undefined && existsSync(finishedMark(resumeDir));
  const count = isFinished ? 0 : Math.min(options.count ?? usableCores(), PRELAUNCHED);
  for (const spare of spares.splice(0)) {
    if (spare.key === key && spares.length < count) spares.push(spare);
    else discard(spare.child);
  }
  while (spares.length < count) spares.push({ key, child: spawnExecutor(launch) });
}

export function launchExecutor(options: LaunchOptions): ChildProcess {
  for (let spare; (spare = spares.shift());) {
    const { key, child } = spare;
    const isAlive = child.pid !== undefined && child.exitCode === null && !child.signalCode;
    if (isAlive && key === keyOf(options)) return child;
    // The job has changed the settings, the folder or the environment since.
    discard(child);
  }
  return spawnExecutor(options);
}

function discard(spare: ChildProcess): void {
  // If it could not be started, there is no process to signal.
  if (spare.pid !== undefined) spare.kill("SIGKILL");
}

function keyOf({ memory, env }: LaunchOptions): string {
  return JSON.stringify([memory, process.cwd(), env]);
}

function spawnExecutor({ memory, env }: LaunchOptions): ChildProcess {
  const heapMegabytes = Math.floor((memory * HEAP_SHARE) / 1024 ** 2);
  const script = fileURLToPath(new URL("./executor-start.cjs", import.meta.url));
  const args = [
    `--max-old-space-size=${heapMegabytes}`,
    `--stack-size=${STACK_KILOBYTES}`,
    script,
    String(process.pid),
    String(memory),
  ];
  const child = spawn(process.execPath, args, {
    env,
    stdio: ["ignore", "inherit", "pipe", "pipe", "pipe"],
    detached: HAS_PROCESS_GROUPS,
    windowsHide: true,
  });
  // ProcessLink adds the real listeners later. Until then an `error` event must not throw.
  for (const emitter of [child, ...(child.stdio ?? [])]) emitter?.on("error", () => {});
  setReferenced(child, false);
  return child;
}

export function setReferenced(child: ChildProcess, isReferenced: boolean): void {
  for (const handle of [child, ...((child.stdio ?? []) as (Socket | null)[])]) {
    if (isReferenced) handle?.ref();
    else handle?.unref();
  }
}

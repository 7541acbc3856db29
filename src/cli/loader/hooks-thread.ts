/** Node 20 runs module hooks in a thread. This one leaves the work to the main thread. */
import type { InitializeHook, LoadHook, ResolveHook } from "node:module";
import type { MessagePort } from "node:worker_threads";
import { completeSpecifier, needsLoader } from "./resolution.ts";

export interface Answer {
  readonly id: number;
  readonly source?: string;
  readonly error?: string;
}

const pending = new Map<number, (answer: Answer) => void>();
let mainThread: MessagePort;
let requests = 0;

export const initialize: InitializeHook<MessagePort> = (port) => {
  mainThread = port.on("message", (answer: Answer) => pending.get(answer.id)!(answer));
};

export const resolve: ResolveHook = (specifier, context, next) =>
  next(completeSpecifier(specifier, context.parentURL), context);

export const load: LoadHook = async (url, context, next) => {
  if (!needsLoader(url, context)) return next(url, context);
  const id = requests++;
  const { source, error } = await new Promise<Answer>((answered) => {
    pending.set(id, answered);
    mainThread.postMessage({ id, url });
  });
  pending.delete(id);
  if (error !== undefined) throw Object.assign(new Error(error), { stack: `Error: ${error}` });
  // Without a source, Node leaves a CommonJS file to `require`.
  return { format: source === undefined ? "commonjs" : "module", source, shortCircuit: true };
};

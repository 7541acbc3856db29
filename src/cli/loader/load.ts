/** Runs the user's TypeScript and JavaScript, with the marks that let their functions travel. */
import { readFileSync } from "node:fs";
import Module, { createRequire, register } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { MessageChannel } from "node:worker_threads";
import type { CompilingModule } from "../../closure/modules.ts";
import type { Answer } from "./hooks-thread.ts";
import { completeSpecifier, isUsersCode, VONK_URL } from "./resolution.ts";
import { transform, type Transformed, transformKeepingLines, transformSync } from "./transform.ts";

type Resolve = (request: string, parent?: Module, ...rest: unknown[]) => string;

const transformed = new Map<string, Promise<Transformed>>();
/** What `require` finds ready, so that it need not start esbuild's blocking service. */
const finished = new Map<string, Transformed>();
let isInstalled = false;

/** The exports of a job file. */
export async function importJob(path: string): Promise<unknown> {
  const url = pathToFileURL(path).href;
  // The file is compiled while the thread of hooks starts.
  transformFile(path).catch(() => {});
  installLoader();
  return import(url);
}

/**
 * The JavaScript for one input of the shell, with each token on its own line, counted from
 * `firstLine`. It installs the loader, for the files that the input may import.
 */
export async function transformInput(
  text: string,
  fileName: string,
  firstLine = 1,
): Promise<string> {
  const compiled = transformKeepingLines("\n".repeat(firstLine - 1) + text, fileName);
  if (/\b(import|require)\b/.test(text)) installLoader();
  return compiled;
}

function transformFile(path: string): Promise<Transformed> {
  if (!transformed.has(path)) {
    const work = async (): Promise<Transformed> => {
      if (path.endsWith(".json")) return { format: "module", source: jsonModule(path) };
      const result = await transform(readFileSync(path, "utf8"), path);
      finished.set(path, result);
      return result;
    };
    transformed.set(path, work());
  }
  return transformed.get(path)!;
}

function jsonModule(path: string): string {
  const file = JSON.stringify(path);
  return `import { createRequire } from "node:module"; export default createRequire(${file})(${file});`;
}

export function installLoader(): void {
  if (isInstalled) return;
  isInstalled = true;
  process.setSourceMapsEnabled(true);
  hookRequire();
  const { port1, port2 } = new MessageChannel();
  port1.on("message", ({ id, url }: { id: number; url: string }) => {
    const answer = (rest: Omit<Answer, "id">): void => port1.postMessage({ id, ...rest });
    const path = fileURLToPath(url);
    transformFile(path)
      .then(({ format, source }) => answer(format === "module" ? { source } : {}))
      .catch((error: Error) => answer({ error: error.message }))
      .finally(() => transformed.delete(path));
  });
  port1.unref();
  register(new URL("./loader-hooks.js", import.meta.url), { data: port2, transferList: [port2] });
}

function hookRequire(): void {
  const internals = Module as unknown as { _resolveFilename: Resolve };
  const resolve = internals._resolveFilename;
  internals._resolveFilename = (request, parent, ...rest) => {
    const complete = completeSpecifier(
      request,
      parent?.filename ? pathToFileURL(parent.filename).href : undefined,
    );
    return resolve.call(
      Module,
      complete === VONK_URL ? fileURLToPath(VONK_URL) : complete,
      parent,
      ...rest,
    );
  };
  const { extensions } = createRequire(import.meta.url);
  const loadJavaScript = extensions[".js"];
  // Node gives this the files of every extension that it does not know.
  extensions[".js"] = (module, path) => {
    if (!isUsersCode(pathToFileURL(path).href)) return loadJavaScript(module, path);
    const { source, format } =
      finished.get(path) ?? transformSync(readFileSync(path, "utf8"), path);
    return (module as CompilingModule)._compile(source, path, format);
  };
}

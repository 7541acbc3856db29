import type { ScriptIndex } from "../../closure/analysis/script-index.ts";
import { Capturer, type Root } from "../../closure/capture/capturer.ts";
import type { Code } from "../../closure/format/code.ts";
import { provided } from "../../plan/provided.ts";
import type { RecordClasses } from "../../records/classes.ts";
import { Counters } from "./counters.ts";

/** Resolves to a broadcast's modules once it is published. Its file stays while this is reachable. */
export type Publication = Promise<Code["modules"]>;

/** Captures the user's functions, and keeps track of the broadcasts that they use. */
export class Functions {
  readonly counters = new Counters();
  readonly scripts: ScriptIndex;
  readonly classes: RecordClasses;
  private readonly capturer: Capturer;
  private used: Set<Publication> | undefined;
  /** The broadcasts of each function, which a recomputation needs after the user has dropped them. */
  private readonly keptAlive = new WeakMap<object, ReadonlySet<Publication>>();

  constructor(warn: (message: string) => void, isInProcess: () => boolean) {
    this.capturer = new Capturer({ provided, warn, isInProcess });
    this.scripts = this.capturer.scripts;
    this.classes = this.capturer.classes;
  }

  capture(roots: readonly Root[], options?: { broadcast?: boolean }): Promise<Code> {
    return this.withBroadcasts(() => this.capturer.capture(roots, options));
  }

  snapshot(roots: readonly Root[]): Code | undefined {
    return this.capturer.snapshot(roots);
  }

  captureClasses(): Promise<Code> {
    return this.withBroadcasts(() => this.capturer.captureClasses());
  }

  markUsed(publication: Publication): void {
    this.used?.add(publication);
  }

  /** Keeps all that `code` uses for as long as `owner` is reachable. */
  keepWith(owner: Promise<unknown>, code: Promise<Code>): void {
    this.keptAlive.set(owner, this.keptAlive.get(code)!);
  }

  /** A broadcast loads in the middle of a task, so its modules are imported with the function's. */
  private withBroadcasts(capture: () => Promise<Code>): Promise<Code> {
    const used = (this.used = new Set());
    try {
      const code = capture().then(async (own) => {
        if (used.size === 0) return own;
        const modules = new Set([...own.modules, ...(await Promise.all(used)).flat()]);
        return { ...own, modules: [...modules] };
      });
      // It is awaited later, unless something else has failed first.
      code.catch(() => {});
      this.keptAlive.set(code, used);
      return code;
    } finally {
      this.used = undefined;
    }
  }
}

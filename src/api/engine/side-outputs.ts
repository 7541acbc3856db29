/** The folders that `saveTo` options name. One gathers the records of all of a context's actions. */
import { SparkException } from "../../common/errors.ts";
import type { FileSystems } from "../../io/fs/file-systems.ts";
import { orElse } from "../../io/fs/errors.ts";
import { isWithin, parentOf } from "../../io/fs/paths.ts";
import { saveToOf } from "../../io/options.ts";
import { SideFolder } from "../../io/side-output/folder.ts";
import type { PlanNode } from "../../plan/plan.ts";

export class SideOutputs {
  /** By the path as the job gave it. Several spellings may share a folder. */
  private readonly folders = new Map<string, SideFolder>();

  constructor(
    private readonly systems: FileSystems,
    private readonly cleanUps: Set<() => void>,
  ) {}

  /** The folders that a job's tasks may write to. It refuses one that the job reads or saves to. */
  of(nodes: ReadonlyMap<number, PlanNode>): Map<string, SideFolder> {
    const used = new Map<string, SideFolder>();
    for (const { head, callSite, steps } of nodes.values()) {
      const ofReader = head.kind === "files" ? saveToOf(head.spec.options.onBadRecord) : undefined;
      for (const owner of [{ saveTo: ofReader, callSite }, ...steps]) {
        const saveTo = "saveTo" in owner ? owner.saveTo : undefined;
        if (saveTo === undefined || used.has(saveTo)) continue;
        try {
          used.set(saveTo, this.folderAt(saveTo));
          this.refuseOverlap(used.get(saveTo)!.target, nodes);
        } catch (error) {
          if (!(error instanceof SparkException)) throw error;
          throw new SparkException(`${owner.callSite}: ${error.message}`, { cause: error.cause });
        }
      }
    }
    return used;
  }

  private folderAt(saveTo: string): SideFolder {
    if (!this.folders.has(saveTo)) {
      const folder = new SideFolder(this.systems, saveTo);
      const twin = [...this.folders.values()].find(({ target }) => target === folder.target);
      if (twin) folder.cleanUp();
      else this.cleanUps.add(() => folder.cleanUp());
      this.folders.set(saveTo, twin ?? folder);
    }
    return this.folders.get(saveTo)!;
  }

  private refuseOverlap(target: string, nodes: ReadonlyMap<number, PlanNode>): void {
    const refuse = (what: string): never => {
      throw new SparkException(`saveTo names ${target}, but ${what}. Give it a folder of its own.`);
    };
    const exists = this.systems.of(target).stat(target) !== undefined;
    for (const { splits = [], steps } of nodes.values()) {
      const files = exists
        ? splits.flatMap(({ ranges }) => ranges.map(({ file }) => file.path))
        : [];
      for (const folder of new Set(files.map(parentOf))) {
        const real = orElse(folder, () => this.systems.of(folder).realPath?.(folder) ?? folder);
        if (isWithin(real, target)) refuse(`the job reads its input from ${folder}`);
      }
      for (const step of steps) {
        if (step.kind !== "save") continue;
        const { target: output, options } = step.spec;
        const isReplaced = options.overwrite === true && isWithin(target, output);
        if (isReplaced || isWithin(output, target)) refuse(`the job saves its output to ${output}`);
      }
    }
  }
}

/** Remembers what a job has committed to each output path, so that a later run knows its own files. */
import { existsSync, renameSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { cached } from "../closure/analysis/values.ts";
import { SparkException } from "../common/errors.ts";
import { attempt, orElse } from "../io/fs/errors.ts";
import type {
  OutputCommitter,
  OutputOptions,
  Receipt,
  Rewrite,
  WrittenPart,
} from "../io/output.ts";
import type { Plan } from "../plan/plan.ts";
import type { Batch, Batches } from "./batches.ts";
import { digestOf } from "./digest.ts";
import type { Services } from "./services.ts";
import { hasChecksum, readValue, writeValue } from "./stored.ts";

/** It is stored before its files are published, so a kill may have cut it short. */
interface Commit {
  /** The digest of the tasks' results, which name their files. */
  readonly id: string;
  readonly receipt: Receipt;
  /** Only for an append. */
  readonly batch?: Batch;
}

/** One target's commits. Unlike a task's output they cannot be made again, so there are two copies. */
class History {
  commits: Commit[];
  readonly isLost: boolean;
  /** Those that the saves of this run stand for. */
  readonly current = new Set<Commit>();
  private readonly paths: readonly string[];

  constructor(path: string) {
    this.paths = [`${path}.a`, `${path}.b`];
    const commits = readValue<Commit[]>(this.paths[0]) ?? readValue<Commit[]>(this.paths[1]);
    this.commits = commits ?? [];
    this.isLost = commits === undefined && this.paths.some((it) => existsSync(it));
  }

  get earlier(): Commit[] {
    return this.commits.filter((commit) => !this.current.has(commit));
  }

  store(commits: Commit[]): void {
    for (const path of this.paths) {
      writeValue(`${path}.new`, commits, { flush: true });
      renameSync(`${path}.new`, path);
    }
    this.commits = commits;
  }
}

export interface FinishedSave {
  readonly site: string;
  readonly plan: Plan;
  readonly options: OutputOptions;
  readonly parts: readonly WrittenPart[];
  readonly rewrite: Rewrite;
  readonly committer: OutputCommitter;
}

export class Saves {
  private readonly histories = new Map<string, History>();

  constructor(
    private readonly services: Services,
    private readonly batches: Batches,
    private readonly appName: string,
  ) {}

  /** Where tasks write their files. */
  get keepIn(): string {
    return this.services.folder.data;
  }

  /** What a save may replace without `overwrite`. As in a clean run, a second save may not. */
  readonly own = (target: string): Receipt[] | "lost" => {
    const { current, earlier, isLost } = this.historyOf(target);
    if (current.size > 0) return [];
    return isLost ? "lost" : earlier.map(({ receipt }) => receipt);
  };

  /** Commits, unless an earlier run has committed these very parts. */
  async commit(save: FinishedSave): Promise<string | undefined> {
    const { folder, prints, tryWrite } = this.services;
    const { plan, committer, options } = save;
    const appends = options.append === true;
    const parts = options.partitionBy ? save.parts : save.parts.map(numbered);
    const history = this.historyOf(committer.target);
    const id = digestOf(
      folder.salt,
      save.parts,
      prints.ofNode(plan.nodes.get(plan.finalNodeId)!).digest,
    );
    const same = history.earlier.filter((it) => it.id === id);
    const published = same.find(({ receipt }) => committer.isPublished(receipt));
    const { batch, repeated = [], isDone } = appends ? this.asAppend(save, history, published) : {};
    const replaced = appends ? [...new Set([...same, ...repeated])] : [];
    const done = isDone ?? published;
    // A run that was killed may have published these parts, and not yet removed what they replace.
    if (done && (isDone || replaced.every((it) => it === done))) {
      history.current.add(done);
      return undefined;
    }
    this.checkUnread(save.site);
    const result = await committer.commit(parts, save.rewrite, {
      replacing: replaced.map(({ receipt }) => receipt),
      beforePublish(receipt) {
        const made: Commit = { id, receipt, batch };
        attempt(`record the save in ${folder.path}`, () =>
          history.store([...history.commits, made]),
        );
        history.current.add(made);
      },
    });
    const isObsolete = (it: Commit): boolean =>
      !history.current.has(it) && (!committer.adds || replaced.includes(it) || !it.batch);
    if (history.commits.some(isObsolete))
      tryWrite(() => history.store(history.commits.filter((it) => !isObsolete(it))));
    return result;
  }

  /** The earlier appends that this one repeats, or one that `isDone` and leaves nothing to add. */
  private asAppend(
    { site, plan, committer }: FinishedSave,
    history: History,
    published: Commit | undefined,
  ): { batch: Batch; repeated: Commit[]; isDone?: Commit } {
    const { target } = committer;
    const { bus, folder } = this.services;
    const refuse = (reason: string): never => {
      throw new SparkException(`${site}: Will not append to ${target}: ${reason}`);
    };
    if (history.isLost) {
      refuse(
        `the list of what this job has appended is damaged, so records might be added twice. ` +
          `To append all the same, empty ${folder.saves}.`,
      );
    }
    const { batch, relationTo } = this.batches.of(plan, target);
    const earlier = history.earlier.flatMap((commit) =>
      commit.batch ? { commit, relation: relationTo(commit.batch) } : [],
    );
    const related = (...wanted: string[]): Commit[] =>
      earlier.flatMap(({ commit, relation }) => (wanted.includes(relation) ? commit : []));
    // Its records depend on what it appended before, as when it leaves out those that are there.
    if (batch.readsTarget) {
      const isDone = related("same").find(({ receipt }) => committer.isPublished(receipt));
      return { batch, repeated: [], isDone };
    }
    if (published) {
      const older = history.commits.slice(0, history.commits.indexOf(published));
      const isLeft = (it: Commit): boolean => older.includes(it) && it.id !== published.id;
      return { batch, repeated: related("same", "covers").filter(isLeft) };
    }
    const remains = ({ receipt }: Commit): boolean =>
      receipt.files.some((file) => committer.isPublished({ ...receipt, files: [file] }));
    if (related("overlaps").some(remains)) {
      refuse(
        "an earlier run appended the records of some of this input, and of files that are no " +
          "longer in it. Adding would repeat records, and replacing would lose some. Read only " +
          "the new files, or name a new --resume folder to append it all again.",
      );
    }
    const repeated = related("same", "covers");
    if (repeated.length === 0 && earlier.length > 0) {
      bus
        .logger("Resume")
        .warn(
          `${site}: The input or the captured values differ from those of earlier runs, so ` +
            `the records are added to what those appended to ${target}.`,
        );
    }
    return { batch, repeated };
  }

  /** A disk can damage a file and leave its times alone. That must not reach the output. */
  private checkUnread(site: string): void {
    const damaged = this.services.unread.splice(0).filter((file) => !hasChecksum(file));
    for (const { path } of damaged) orElse(undefined, () => unlinkSync(path));
    if (damaged.length === 0) return;
    throw new SparkException(
      `${site}: The kept file ${damaged[0].path} is damaged. Run the job again, to compute it anew.`,
    );
  }

  private historyOf(target: string): History {
    const { salt, saves } = this.services.folder;
    return cached(
      this.histories,
      target,
      () => new History(join(saves, digestOf(salt, this.appName, target))),
    );
  }
}

/** A reused task may have had another index when it ran. */
function numbered(part: WrittenPart, task: number): WrittenPart {
  return { ...part, runs: part.runs.map((run) => ({ ...run, place: { ...run.place, task } })) };
}

// What a save to S3 keeps in the bucket while it runs, and how any process can bring it to an end.
//
//   _vonk-ID.running    from the start. While it exists, files with ID in their names are hidden
//   _vonk-ID.lock       the save is committing, or is about to
//   _vonk-ID.outcome    written once. If it commits, the new files show and those they replace do not
//   _vonk-ID.staging/   files that tasks write only to be read back
//
// The first three lie in the dataset's root, so that saves into its partitions see one another.
import { basename } from "node:path";
import { datasetRoot, SUCCESS } from "../../commit/commit-protocol.ts";
import { hasEnded, type Owner } from "../owned-folders.ts";
import { inside, parentOf } from "../paths.ts";
import { RequestError } from "../remote/transfers.ts";
import { finishAll, prefixOf, type S3Client, statusOf, type StoredObject } from "./client.ts";

export const MARKER_PREFIX = "_vonk-";
export const HEARTBEAT_MS = 15_000;
/** A driver that has been silent for this long is taken for dead. It can no longer commit. */
const SILENCE_MS = 120_000;
const MARKER = /^_vonk-([\da-f-]{36})\.(running|lock|outcome)$/;
/** How many characters of a save's id its files have in their names. */
const ID_IN_NAMES = 23;

/** The content of `.running`. */
export interface SaveRecord {
  readonly owner: Owner;
  /** The target's path below the markers' folder. */
  readonly target: string;
  readonly isFile: boolean;
}

/** `removed` has paths below the markers' folder. */
export type Outcome =
  | { readonly commits: false }
  | { readonly commits: true; readonly summary: string; readonly removed: readonly string[] };

/** The saves that this process has given up, perhaps without being able to say so in the bucket. */
const givenUp = new Set<string>();

/** The folders in which a save that writes to this one may have its markers. */
export function markerFoldersOf(folder: string): string[] {
  return folder === datasetRoot(folder) ? [folder] : [folder, ...markerFoldersOf(parentOf(folder))];
}

/** The saves that have markers among the objects of a folder. */
export function savesAmong(
  client: S3Client,
  folder: string,
  objects: readonly StoredObject[],
): Save[] {
  const saves = new Map<string, Save>();
  for (const { path } of objects) {
    const [, id, kind] = MARKER.exec(basename(path)) ?? [];
    if (id === undefined) continue;
    if (!saves.has(id)) saves.set(id, new Save(client, folder, id));
    saves.get(id)!.listed.add(kind);
  }
  return [...saves.values()];
}

/** The saves that may write to a folder. One above it may be private. */
export function savesAround(client: S3Client, folder: string, doing: string): Save[] {
  return markerFoldersOf(folder).flatMap((home) => {
    try {
      return savesAmong(client, home, client.list(inside(home, MARKER_PREFIX), doing).objects);
    } catch (error) {
      if (home !== folder && isDenied(error)) return [];
      throw error;
    }
  });
}

export function isDenied(error: unknown): boolean {
  return error instanceof RequestError && error.status === 403;
}

/**
 * `day=1/part-00000.csv` gives `day=1/part-00000-ID.csv`. The id replaces one that the name has. Its
 * end is new each time, since S3 may lose an upload if another file of that key is removed meanwhile.
 */
export function nameWithId(name: string, saveId: string): string {
  const id = saveId.slice(0, ID_IN_NAMES) + crypto.randomUUID().slice(ID_IN_NAMES);
  return name.replace(/(?<=^|\/)(part-\d+(?:-c\d+)?)(?:-[\da-f-]{36})?(?=[^/]*$)/, `$1-${id}`);
}

export function stagingOf(target: string, id: string, isFile: boolean): string {
  return inside(
    isFile ? parentOf(target) : target,
    `${MARKER_PREFIX}${id}.${isFile ? "single" : "staging"}`,
  );
}

export class Save {
  /** The markers that a listing showed. */
  readonly listed = new Set<string>();
  private readonly doing: string;

  constructor(
    private readonly client: S3Client,
    readonly home: string,
    readonly id: string,
  ) {
    this.doing = `finish a save in ${home}`;
  }

  marker(kind: "running" | "lock" | "outcome"): string {
    return inside(this.home, `${MARKER_PREFIX}${this.id}.${kind}`);
  }

  hasWritten(path: string): boolean {
    const name = basename(path);
    return name.includes(this.id.slice(0, ID_IN_NAMES)) && !name.startsWith(MARKER_PREFIX);
  }

  isRunning(): boolean {
    return this.client.find("HEAD", this.marker("running"), this.doing) !== undefined;
  }

  outcome(): Outcome | undefined {
    const reply = this.client.find("GET", this.marker("outcome"), this.doing);
    return reply && JSON.parse(reply.text);
  }

  /** Proposes an outcome, and gives the one that counts. Undefined if another process has ended the save. */
  decide(proposal: Outcome): Outcome | undefined {
    const request = {
      method: "PUT",
      headers: { "if-none-match": "*" },
      body: JSON.stringify(proposal),
    } as const;
    const write = this.client.send(this.marker("outcome"), request);
    if (write.failure?.status !== 412) write.result(this.doing);
    const outcome = write.failure ? this.outcome() : proposal;
    // `.running` is removed before the outcome is, so this was not written after an earlier one had gone.
    return this.isRunning() ? outcome : undefined;
  }

  giveUp(): void {
    givenUp.add(this.id);
  }

  /** Undoes or completes the save if its driver has died. Returns whether it is now over. */
  endIfAbandoned(): boolean {
    const { record, silence } = this.readRecord() ?? {};
    if (record && !(givenUp.has(this.id) || hasEnded(record.owner) || silence! > SILENCE_MS))
      return false;
    const outcome = record && (this.outcome() ?? this.decide({ commits: false }));
    if (outcome) this.carryOut(record, outcome);
    this.removeMarkers(outcome ? record : undefined);
    return true;
  }

  /** It can be repeated, by any process. */
  carryOut(record: SaveRecord, outcome: Outcome): void {
    const { client, doing, home } = this;
    const target = this.targetOf(record);
    if (outcome.commits) {
      client.send(inside(target, SUCCESS), { method: "PUT", body: outcome.summary }).result(doing);
      client.removeAll(
        outcome.removed.map((name) => prefixOf(home) + name),
        doing,
      );
    } else if (!record.isFile) {
      // First, so that none becomes a file after the listing.
      this.abortUploads(record);
      const paths = client
        .list(prefixOf(target), doing, { deep: true })
        .objects.map((it) => it.path);
      client.removeAll(
        paths.filter((path) => this.hasWritten(path)),
        doing,
      );
    }
  }

  /** The last step. With a record, it first removes what attempts that lost have left. */
  removeMarkers(record: SaveRecord | undefined): void {
    const { client, doing } = this;
    if (record !== undefined) {
      this.abortUploads(record);
      client.removeTree(stagingOf(this.targetOf(record), this.id, record.isFile), doing);
    }
    client.removeAll([this.marker("running")], doing);
    client.removeAll([this.marker("lock"), this.marker("outcome")], doing);
  }

  private targetOf({ target }: SaveRecord): string {
    return target === "" ? this.home : inside(this.home, target);
  }

  /** `silence` is by the server's clock. */
  private readRecord(): { record: SaveRecord; silence: number } | undefined {
    const reply = this.client.find("GET", this.marker("running"), this.doing);
    if (reply === undefined) return undefined;
    const now = Date.parse(reply.headers.date ?? "") || Date.now();
    return { record: JSON.parse(reply.text), silence: now - (statusOf(reply).modified || now) };
  }

  private abortUploads(record: SaveRecord): void {
    const { client, doing, home } = this;
    const target = this.targetOf(record);
    try {
      const uploads = client.listUploads(prefixOf(record.isFile ? home : target), doing);
      // A single file's upload has the target's own name, which another save may be using too.
      const isAlone = (): boolean =>
        savesAround(client, home, doing).every(
          (other) => other.id === this.id || other.readRecord()?.record.target !== record.target,
        );
      const staging = prefixOf(stagingOf(target, this.id, record.isFile));
      const own = uploads.filter(
        ({ path }) =>
          path.startsWith(staging) ||
          (record.isFile ? path === target && isAlone() : this.hasWritten(path)),
      );
      finishAll(
        own.map((upload) => client.abortUpload(upload)),
        doing,
      );
    } catch (error) {
      // Without the right to list or abort uploads, they are left to the bucket's lifecycle rules.
      if (!isDenied(error) && (error as RequestError).status !== 501) throw error;
    }
  }
}

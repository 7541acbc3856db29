// One look at the folders of buckets. It shows each save as either not begun or complete.
import { basename } from "node:path";
import { SUCCESS } from "../../commit/commit-protocol.ts";
import { orElse } from "../errors.ts";
import type { Entry, PathStatus } from "../file-system.ts";
import { inside, isHidden, parentOf } from "../paths.ts";
import type { Reply } from "../remote/requests.ts";
import type { Transfer } from "../remote/transfers.ts";
import {
  type Contents,
  type Page,
  parsePage,
  prefixOf,
  type S3Client,
  splitPath,
  statusOf,
  type StoredObject,
} from "./client.ts";
import { isDenied, MARKER_PREFIX, markerFoldersOf, type Save, savesAmong } from "./save-markers.ts";

const SIBLINGS_AHEAD = 32;
const FOLDER: PathStatus = { kind: "folder", size: 0, modified: 0 };
/** Hadoop's older connectors mark a folder with an empty object of this name. */
const OLD_FOLDER_MARKER = /_\$folder\$$/;

/** What the saves that are under way in a folder hide. */
interface Hiding {
  hides(path: string): boolean;
  readonly markers: readonly StoredObject[];
}

export class BucketListing {
  private isOutdated = false;
  private readonly heads = new Map<string, Transfer<Reply>>();
  /** By prefix, as are the next two. */
  private readonly requests = new Map<string, Transfer<Reply>>();
  private readonly firstPages = new Map<string, Page>();
  private readonly contents = new Map<string, Contents>();
  /** By folder, as are the next two. */
  private readonly entries = new Map<string, Map<string, Entry>>();
  private readonly hidings = new Map<string, Hiding>();
  private readonly siblings = new Map<string, { all: readonly string[]; index: number }>();
  /** Folders whose markers were not listed in the same request as the files that they govern. */
  private readonly watched = new Set<string>();

  /** `named` are paths that will be asked for. */
  constructor(
    private readonly client: S3Client,
    named: readonly string[],
  ) {
    for (const path of named) this.head(path);
  }

  /** Whether no commit has overtaken this listing. */
  isConsistent(): boolean {
    const prefixes = [...this.watched].map((folder) => inside(folder, "_"));
    const again = new BucketListing(this.client, []);
    for (const prefix of prefixes) again.request(prefix);
    const isSame = (folder: string): boolean => {
      const [before, now] = [this.hidings.get(folder)!.markers, again.markersIn(folder)];
      const known = savesAmong(this.client, folder, before).map(({ id }) => id);
      const begun = savesAmong(this.client, folder, now).filter(({ id }) => !known.includes(id));
      const wasSeen = (save: Save): boolean =>
        [...this.contents.values()].some(({ objects }) =>
          objects.some(({ path }) => save.hasWritten(path)),
        );
      return commitsIn(before) === commitsIn(now) && !begun.some(wasSeen);
    };
    return !this.isOutdated && [...this.watched].every(isSame);
  }

  close(): void {
    for (const transfer of [...this.heads.values(), ...this.requests.values()]) transfer.cancel();
  }

  stat(path: string): PathStatus | undefined {
    const doing = `read ${path}`;
    const known = this.entries.get(parentOf(path));
    if (known !== undefined && path !== parentOf(path)) return known.get(basename(path))?.status;
    const prefix = prefixOf(path);
    // Most paths of a long list are files. A path that comes alone is asked for in both ways at once.
    if (this.heads.size <= 1 || !this.heads.has(path)) this.request(prefix);
    const head = this.head(path);
    const file =
      head && !head.failure
        ? { kind: "file" as const, ...statusOf(head.result(doing)) }
        : undefined;
    const isDirectory = file && /directory/.test(head!.result(doing).headers["content-type"] ?? "");
    if (file && file.size > 0 && !isDirectory) return file;
    const isMissing = [403, 404].includes(head?.failure?.status ?? 0);
    const listing = this.request(prefix);
    // Who may read objects need not be allowed to list them.
    if (file && listing.failure?.status === 403) return file;
    listing.result(doing);
    if (head === undefined || this.isFolder(path)) return FOLDER;
    if (head.failure && (!isMissing || (head.failure.status === 403 && this.isListed(path))))
      head.result(doing);
    return isDirectory ? undefined : file;
  }

  list(folder: string, namePrefix = ""): Entry[] {
    const known = this.entries.get(folder);
    if (known !== undefined) return [...known.values()];
    const base = prefixOf(folder);
    const isWhole =
      namePrefix === "" ||
      (this.firstPages.get(base)?.next === undefined && this.firstPages.has(base));
    const prefix = isWhole ? base : base + namePrefix;
    this.request(prefix);
    const { all = [], index = 0 } = this.siblings.get(folder) ?? {};
    for (const sibling of all.slice(index, index + SIBLINGS_AHEAD)) this.request(prefixOf(sibling));

    const { objects, prefixes } = this.contentsOf(prefix);
    const isOneRequest = isWhole && this.firstPage(prefix).next === undefined;
    const hasParts = objects.some(({ path }) => basename(path).startsWith("part-"));
    const homes = hasParts ? markerFoldersOf(folder) : [];
    // Markers lie in the dataset's root, unless the one who saves may not write there.
    if (hasParts && (homes.length > 1 || !isOneRequest)) this.watched.add(homes.at(-1)!);
    const hidings = homes.map((home) => this.hidingIn(home));

    const entries = new Map<string, Entry>();
    for (const path of prefixes) {
      // A key with two slashes in a row has a folder without a name.
      const name = path.slice(base.length, -1) || "/";
      if (!name.startsWith(MARKER_PREFIX))
        entries.set(name, { name, isFolder: true, status: FOLDER });
    }
    const subfolders = [...entries.keys()]
      .filter((name) => !isHidden(name))
      .sort()
      .map((name) => inside(folder, name));
    for (const [index, path] of subfolders.entries())
      this.siblings.set(path, { all: subfolders, index });
    for (const { path, ...status } of objects) {
      const name = path.slice(base.length);
      const marksFolder =
        name === "" || (status.size === 0 && (entries.has(name) || OLD_FOLDER_MARKER.test(name)));
      if (marksFolder || name.startsWith(MARKER_PREFIX) || hidings.some((it) => it.hides(path)))
        continue;
      // An object and a folder can have one name.
      entries.set(entries.has(name) ? `${name}/` : name, {
        name,
        isFolder: false,
        status: { kind: "file", ...status },
      });
    }
    if (isWhole) this.entries.set(folder, entries);
    return [...entries.values()];
  }

  /** Whether there is a file in the folder, at any depth. */
  holdsFiles(folder: string): boolean {
    const entries = this.list(folder);
    return (
      entries.some((it) => !it.isFolder) ||
      entries.some(({ name }) => this.holdsFiles(inside(folder, name)))
    );
  }

  private isFolder(path: string): boolean {
    const prefix = prefixOf(path);
    const { objects, prefixes, next } = this.firstPage(prefix);
    const names = [...objects.map((it) => it.path), ...prefixes].map((it) =>
      it.slice(prefix.length),
    );
    // The output of a save that is not committed does not exist yet.
    if (names.some((name) => name.startsWith(MARKER_PREFIX)) && !names.includes(SUCCESS)) {
      return this.holdsFiles(path);
    }
    if (next !== undefined || names.includes("") || prefixes.length > 0) return true;
    return this.list(path).length > 0;
  }

  /** S3 may answer 403 for a key that does not exist. */
  private isListed(path: string): boolean {
    return orElse(true, () => this.firstPage(path).objects[0]?.path === path);
  }

  /** Undefined for the root of a bucket. */
  private head(path: string): Transfer<Reply> | undefined {
    if (splitPath(path)[1] === "") return undefined;
    if (!this.heads.has(path)) this.heads.set(path, this.client.send(path, { method: "HEAD" }));
    return this.heads.get(path);
  }

  private request(prefix: string): Transfer<Reply> {
    if (!this.requests.has(prefix)) this.requests.set(prefix, this.client.requestPage(prefix));
    return this.requests.get(prefix)!;
  }

  private firstPage(prefix: string): Page {
    if (!this.firstPages.has(prefix)) {
      this.firstPages.set(prefix, parsePage(prefix, this.request(prefix).result(`list ${prefix}`)));
    }
    return this.firstPages.get(prefix)!;
  }

  private contentsOf(prefix: string): Contents {
    if (!this.contents.has(prefix)) {
      this.contents.set(
        prefix,
        this.client.list(prefix, `list ${prefix}`, { first: this.firstPage(prefix) }),
      );
    }
    return this.contents.get(prefix)!;
  }

  /** The objects of a folder that tell the state of its saves. */
  private markersIn(folder: string): StoredObject[] {
    try {
      const { objects } =
        this.contents.get(prefixOf(folder)) ?? this.contentsOf(inside(folder, "_"));
      return objects.filter(
        ({ path }) => basename(path) === SUCCESS || basename(path).startsWith(MARKER_PREFIX),
      );
    } catch (error) {
      if (isDenied(error)) return [];
      throw error;
    }
  }

  private hidingIn(folder: string): Hiding {
    if (this.hidings.has(folder)) return this.hidings.get(folder)!;
    const markers = this.markersIn(folder);
    const uncommitted: Save[] = [];
    const removed = new Set<string>();
    for (const save of savesAmong(this.client, folder, markers)) {
      if (!save.listed.has("running")) continue;
      const outcome = save.listed.has("outcome") ? save.outcome() : { commits: false as const };
      // One who may only read cannot end a save, and sees the same files as one who can.
      if (outcome === undefined || orElse(false, () => save.endIfAbandoned()))
        this.isOutdated = true;
      if (!outcome?.commits) uncommitted.push(save);
      else for (const name of outcome.removed) removed.add(prefixOf(folder) + name);
    }
    const hides = (path: string): boolean =>
      removed.has(path) || uncommitted.some((save) => save.hasWritten(path));
    this.hidings.set(folder, { hides, markers });
    return this.hidings.get(folder)!;
  }
}

/** Differs once a save has been decided. */
function commitsIn(markers: readonly StoredObject[]): string {
  const decisive = markers.filter(
    ({ path }) => basename(path) === SUCCESS || path.endsWith(".outcome"),
  );
  return JSON.stringify(decisive);
}

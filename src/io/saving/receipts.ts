// A receipt lists the files of one commit, so that a later run of the job can tell its own output.
import { crc32 } from "node:zlib";
import { SparkException } from "../../common/errors.ts";
import { copyBytes } from "../bytes/bytes.ts";
import { jobOutputIn, SUCCESS } from "../commit/commit-protocol.ts";
import { orElse } from "../fs/errors.ts";
import type { FileSystems } from "../fs/file-systems.ts";
import { inside, isHidden } from "../fs/paths.ts";

export interface Receipt {
  /** A single file has the name "". */
  readonly files: readonly {
    readonly name: string;
    readonly bytes: number;
    readonly checksum?: number;
  }[];
}

type ReceiptFile = Receipt["files"][number];

export class Receipts {
  constructor(
    private readonly systems: FileSystems,
    private readonly target: string,
  ) {}

  /** Whether there is output at the target, and these commits wrote all of it. */
  coverTarget(receipts: readonly Receipt[]): boolean {
    const byName = new Map<string, ReceiptFile[]>();
    for (const file of receipts.flatMap(({ files }) => files)) {
      byName.set(file.name, [...(byName.get(file.name) ?? []), file]);
    }
    const isOwn = (name: string): boolean =>
      byName.get(name)?.some((file) => this.stateOf(file) === "unchanged") ?? false;
    return receipts.length > 0 && (this.dataFiles()?.every(isOwn) ?? false);
  }

  /** With `isWhole`, the target must hold nothing else. */
  isPublished({ files }: Receipt, isWhole: boolean): boolean {
    if (isWhole && this.dataFiles()?.length !== files.length) return false;
    if (files[0]?.name !== "" && !this.exists(inside(this.target, SUCCESS))) return false;
    return files.every((file) => this.stateOf(file) === "unchanged");
  }

  /** The names of their files that are still there. Throws if one has been changed. */
  remainsOf(receipts: readonly Receipt[]): string[] {
    return receipts
      .flatMap(({ files }) => files)
      .flatMap((file) => {
        const state = this.stateOf(file);
        if (state !== "changed") return state === "missing" ? [] : [file.name];
        throw new SparkException(
          `Cannot save to ${this.target}: ${file.name} has changed since an earlier run of this ` +
            "job wrote it. Remove that file, or start with an empty folder for --resume.",
        );
      });
  }

  private exists(path: string): boolean {
    return this.systems.of(path).stat(path) !== undefined;
  }

  /** Undefined if nothing is there, or something that no job wrote. */
  private dataFiles(): string[] | undefined {
    const system = this.systems.of(this.target);
    const kind = system.stat(this.target)?.kind;
    if (kind !== "folder") return kind && [""];
    const names = orElse(undefined, () => jobOutputIn(system, this.target));
    return names?.filter((name) => !isHidden(name.slice(name.lastIndexOf("/") + 1)));
  }

  private stateOf({ name, bytes, checksum }: ReceiptFile): "unchanged" | "changed" | "missing" {
    const path = name === "" ? this.target : inside(this.target, name);
    const system = this.systems.of(path);
    const status = system.stat(path);
    if (status === undefined) return "missing";
    if (status.kind === "folder" || status.size !== bytes) return "changed";
    // An object cannot be edited, and a part's name there is unique to its save.
    if (system.isRemote && name !== "") return "unchanged";
    let actual = 0;
    const sink = { write: (piece: Uint8Array) => void (actual = crc32(piece, actual)) };
    this.systems.withSource({ path, ...status }, (source) => copyBytes(source, sink));
    return actual === checksum ? "unchanged" : "changed";
  }
}

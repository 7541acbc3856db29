import type { ListedFile } from "../../io/bytes/files.ts";
import { isGlob } from "../../io/globs.ts";
import type { InputPartition, InputSpec } from "../../io/input.ts";
import { folderAmongFiles } from "../../io/listing.ts";
import { isHidden } from "../../io/paths.ts";
import { cutIntoPartitions } from "../../io/splits.ts";
import { SparkException } from "../../records/errors.ts";
import { type HadoopEntry, type HadoopFiles, listedOf, nameOf } from "./hadoop-files.ts";

/** A smaller file is read from afar in less time than it takes to ask where it is. */
const LEAST_LOCATED_BYTES = 8 << 20;

interface BlockPlace {
  readonly end: number;
  readonly hosts: readonly string[];
}

/** Lists input on the cluster's file systems, by the same rules as on this machine's. */
export class HadoopInput {
  private readonly places = new WeakMap<ListedFile, readonly BlockPlace[]>();

  constructor(private readonly files: HadoopFiles) {}

  partitions(paths: readonly string[], spec: InputSpec, minPartitions: number): InputPartition[] {
    const listed = paths
      .flatMap((path) => this.list(path, spec.options.recursive ?? false))
      .map(listedOf);
    for (const file of listed.filter(({ size }) => size >= LEAST_LOCATED_BYTES)) {
      const { head } = this.files.perform<{ blocks: BlockPlace[] }>(
        `list ${file.path}`,
        "locate",
        file.path,
      );
      this.places.set(file, head.blocks);
    }
    return cutIntoPartitions(listed, spec, Math.max(1, minPartitions), this.files);
  }

  /** The machines that hold the start of the partition, where the file system says. */
  hostsOf({ ranges: [range] }: InputPartition): readonly string[] {
    return this.places.get(range.file)?.find(({ end }) => end > range.start)?.hosts ?? [];
  }

  private list(path: string, recursive: boolean): HadoopEntry[] {
    const named = this.files.entries("stat", path);
    if (named.length === 0 && !isGlob(path))
      throw new SparkException(`Input path does not exist: ${path}`);
    if (named.length > 0) return this.filesIn(named[0], recursive);
    if (path.includes("**")) {
      throw new SparkException(
        `Cannot read ${path}: the globs of a cluster's file systems have no **. Name the folder, and pass { recursive: true }.`,
      );
    }
    const asksForHidden = /[/{,]_[^/]*$/.test(path);
    const matches = this.files
      .entries("glob", path)
      .filter((it) => asksForHidden || !isHidden(nameOf(it)));
    if (matches.length === 0) throw new SparkException(`Input Pattern ${path} matches 0 files`);
    return matches.flatMap((match) => this.filesIn(match, recursive));
  }

  private filesIn(entry: HadoopEntry, recursive: boolean): HadoopEntry[] {
    if (!entry.isFolder) return [entry];
    return this.files.entries("list", entry.path).flatMap((child) => {
      if (isHidden(nameOf(child))) return [];
      if (child.isFolder && !recursive) throw folderAmongFiles(child.path);
      return this.filesIn(child, recursive);
    });
  }
}

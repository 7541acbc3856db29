import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { SparkException } from "../../../common/errors.ts";
import type { ByteSource } from "../../../io/bytes/bytes.ts";
import type { Closable, FileSink, ListedFile } from "../../../io/fs/file-system.ts";
import { FileSystems } from "../../../io/fs/file-systems.ts";
import { HadoopFileSystem } from "../../../io/fs/hadoop.ts";
import { hasScheme } from "../../../io/fs/paths.ts";
import { driversS3Settings } from "../s3-access.ts";
import { TREE } from "../work.ts";
import { call } from "./jvm.ts";

/** A worker's files: the cluster's file systems, shared folders, and copies that the driver sent. */
export class WorkerFileSystems extends FileSystems {
  constructor(
    private readonly root: string,
    private readonly host: string,
  ) {
    super({ cluster: new HadoopFileSystem(call), s3Settings: driversS3Settings(call) });
  }

  override openSource(file: ListedFile): Closable<ByteSource> {
    if (hasScheme(file.path)) return super.openSource(file);
    const isSent = file.name !== undefined;
    const path = isSent ? join(this.root, TREE.driver, file.path) : file.path;
    if (!isSent) this.requireShared(path, `read ${path}`);
    // Each machine may have its own copy, with another modification time, from before the listing.
    const { size, mtimeMs, ctimeMs } = statSync(path);
    const isCopy = isSent || (size === file.size && ctimeMs < file.listedAt!);
    return super.openSource(isCopy ? { ...file, path, modified: mtimeMs } : file);
  }

  override openSink(path: string, doing: string, name?: string): FileSink {
    if (!hasScheme(path)) this.requireShared(dirname(path), doing);
    return super.openSink(path, doing, name);
  }

  private requireShared(path: string, doing: string): void {
    if (existsSync(path)) return;
    throw new SparkException(
      `Cannot ${doing}: the worker ${this.host} does not have that path. On a cluster, use a folder that ` +
        "every machine has mounted in the same place, or a URI such as hdfs://… or s3a://….",
    );
  }
}

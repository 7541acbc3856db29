import { InputNotFoundError, SparkException } from "../../common/errors.ts";
import type {
  ExpectedRange,
  FilePart,
  FileStatus,
  FileSystem,
  ListedFile,
  PathStatus,
  RawFile,
} from "./file-system.ts";
import { withoutSecrets } from "./paths.ts";
import { ExpectedFiles } from "./remote/expected-files.ts";
import { start, type Transfer } from "./remote/transfers.ts";

/**
 * Files on web servers, for reading. A qualified path has no query or password, so it can be shown
 * anywhere. URLs that differ only in those are told apart by a number: `https://host/data#2`.
 */
export class HttpFileSystem implements FileSystem {
  readonly maxFingerprints = 16;
  readonly isRemote = true;
  private readonly urls = new Map<string, string>();
  private readonly paths = new Map<string, string>();
  private readonly namesakes = new Map<string, number>();
  private readonly expected = new ExpectedFiles((file) => ({ url: file.url ?? file.path }));
  /** Of the listing that is under way. */
  private probes = new Map<string, Transfer<FileStatus | undefined>>();

  qualify(given: string): string {
    if (this.urls.has(given) && given.includes("#")) return given;
    if (!URL.canParse(given)) {
      throw new SparkException(`${withoutSecrets(given)} is not a valid URL.`);
    }
    const url = Object.assign(new URL(given), { hash: "" });
    if (!this.paths.has(url.href)) {
      const shown = url.origin + url.pathname;
      const count = (this.namesakes.get(shown) ?? 0) + 1;
      const path = count === 1 ? shown : `${shown}#${count}`;
      this.namesakes.set(shown, count);
      this.paths.set(url.href, path);
      this.urls.set(path, url.href);
    }
    return this.paths.get(url.href)!;
  }

  whileListing<T>(paths: readonly string[], list: () => T): T {
    const outer = this.probes;
    const probes = [...new Set(paths)].map(
      (it) => [it, start("probe", this.urls.get(it)!)] as const,
    );
    this.probes = new Map(probes);
    try {
      return list();
    } finally {
      for (const [, probe] of probes) probe.cancel();
      this.probes = outer;
    }
  }

  /** A web server has no folders, so only a URL that the user gave is ever requested. */
  stat(path: string): PathStatus | undefined {
    const url = this.urls.get(path);
    if (url === undefined) return undefined;
    const probe = this.probes.get(path) ?? start("probe", url);
    const code = probe.failure?.status;
    if (code === 404 || code === 410) {
      const advice = /[*{]|%7B/.test(path) ? " A URL cannot be a glob: give a list of URLs." : "";
      throw new InputNotFoundError(`Input path does not exist: ${path} (${code}).${advice}`);
    }
    const status = probe.result(`read ${path}`);
    if (status === undefined) return { kind: "virtual", size: 0, modified: 0 };
    return { kind: "file", ...status, url: url === path ? undefined : url };
  }

  list(): [] {
    return [];
  }

  open(path: string, name: string, listed?: ListedFile): RawFile {
    return this.expected.open(listed ?? { path, ...this.stat(path)! }, name);
  }

  readAhead(ranges: readonly ExpectedRange[], part: FilePart): () => void {
    return this.expected.expect(ranges, part);
  }

  download(path: string, destination: string): void {
    start("download", this.urls.get(path)!, destination).result(`read ${path}`);
  }

  readonly create = refuseToWrite;
  readonly remove = refuseToWrite;
  readonly makeTemporaryFolder = refuseToWrite;
  readonly commitProtocol = refuseToWrite;
}

function refuseToWrite(path: string): never {
  throw new SparkException(
    `Cannot write to ${path}: a URL can only be read. Use a folder, or an s3:// path.`,
  );
}

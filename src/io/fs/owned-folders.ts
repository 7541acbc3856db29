// Temporary folders that belong to a driver. A later run removes those of a killed driver, so it
// must be sure that the driver has ended. A process id proves that only within one pid namespace,
// so on Linux the driver also listens on a Unix socket in the folder, which closes when it dies.
import { spawnSync } from "node:child_process";
import {
  closeSync,
  existsSync,
  lstatSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statfsSync,
} from "node:fs";
import { createServer } from "node:net";
import { hostname } from "node:os";
import { basename, join } from "node:path";
import { crc32 } from "node:zlib";
import { notify, onNotice } from "../../events/notices.ts";
import { orElse } from "./errors.ts";
import { codeOf, removeTree } from "./file-tree.ts";

const SOCKET = "_owner";
const OWNED_NAME = /^(\w+)-(\w+)-(\w+)-(\d+)-(\d+)-\w{6}$/;
/** The types that `statfs` gives for ext4, XFS, Btrfs, ZFS, F2FS and overlayfs. */
const LOCAL_DISKS = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x794c7630];
const PROBE = `net.connect("${SOCKET}").on("connect", () => process.exit()).on("error", (error) => console.log(error.code))`;
const PROBE_TIMEOUT_MS = 10_000;

/** Outside Linux, only `host` and `pid` differ between drivers. */
export interface Owner {
  readonly host: string;
  readonly boot: string;
  readonly namespace: string;
  readonly pid: number;
  /** Distinguishes a process from a later one with the same id. */
  readonly startTime: string;
}

type OwnerState = "running" | "ended" | "unknown";

/** Makes a folder that only this user can enter. This process owns it until it is removed. */
export function makeOwnedFolder(parent: string, prefix: string): string {
  const { host, boot, namespace, pid, startTime } = thisProcess();
  const name = `${prefix}${host}-${boot}-${namespace}-${pid}-${startTime}-`;
  const path = mkdtempSync(join(parent, name));
  notify({ kind: "folderMade", path });
  if (process.platform === "linux") listenIn(path);
  return path;
}

export function removeOwnedFolder(path: string): void {
  // The socket is removed last, so that a later run can still probe it if this one is killed.
  for (const name of orElse([], () => readdirSync(path))) {
    if (name !== SOCKET) removeTree(join(path, name));
  }
  removeTree(path);
  disown(path);
}

/** Closes the socket of a folder that has been removed. */
export function disown(path: string): void {
  notify({ kind: "folderRemoved", path });
}

/** Calls `visit` for each of this user's folders in `parent` that has the prefix. It never throws. */
export function forEachOwnedFolder(
  parent: string,
  prefix: string,
  visit: (path: string, owner: OwnerState) => void,
): void {
  for (const name of orElse([], () => readdirSync(parent))) {
    if (!name.startsWith(prefix) || !OWNED_NAME.test(name.slice(prefix.length))) continue;
    const path = join(parent, name);
    // Another run may be clearing the same folder.
    orElse(undefined, () => {
      const stats = lstatSync(path);
      if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) return;
      visit(path, ownerOf(path));
    });
  }
}

/** Whether the driver that made this folder is still running. */
export function ownerOf(folder: string): OwnerState {
  const match = OWNED_NAME.exec(basename(folder).split("-").slice(-6).join("-"));
  if (!match) return "unknown";
  const [, host, boot, namespace, pid, startTime] = match;
  const owner = { host, boot, namespace, pid: Number(pid), startTime };
  return orElse("unknown", () => stateOf(owner, folder));
}

function stateOf(owner: Owner, folder: string): OwnerState {
  const self = thisProcess();
  const isSameHost = owner.host === self.host;
  if (owner.boot !== self.boot) {
    // This machine has restarted, unless the disk is shared with another of the same name.
    return isSameHost && LOCAL_DISKS.includes(statfsSync(folder).type) ? "ended" : "unknown";
  }
  if (isSameHost && owner.namespace === self.namespace) {
    if (!exists(owner.pid)) return "ended";
    if (startTimeOf(owner.pid) === owner.startTime) return "running";
  }
  return existsSync(join(folder, SOCKET)) ? probe(folder) : "unknown";
}

/** True only where that is certain, which it can be for a process of this machine. */
export function hasEnded({ host, boot, namespace, pid }: Owner): boolean {
  const self = thisProcess();
  return host === self.host && boot === self.boot && namespace === self.namespace && !exists(pid);
}

export function thisProcess(): Owner {
  const short = (read: () => string): string => crc32(orElse("", read)).toString(36);
  return {
    host: short(hostname),
    boot: short(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8")),
    namespace: short(() => readlinkSync("/proc/self/ns/pid")),
    pid: process.pid,
    startTime: startTimeOf("self"),
  };
}

/** "0" where it is unknown, and for a process that has ended but is not yet reaped. */
function startTimeOf(pid: number | "self"): string {
  return orElse("0", () => {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? "0" : fields[19];
  });
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}

/** On a file system without sockets, drivers in other namespaces leave the folder alone. */
function listenIn(folder: string): void {
  // A socket's path may have only 107 bytes, so it is named by way of the folder's descriptor.
  const descriptor = orElse(undefined, () => openSync(folder, "r"));
  if (descriptor === undefined) return;
  const server = createServer((connection) => connection.destroy()).on("error", () => {});
  server.listen({ path: `/proc/self/fd/${descriptor}/${SOCKET}`, exclusive: true }).unref();
  if (!server.listening) return closeSync(descriptor);
  const stopListening = onNotice(({ kind, path }) => {
    if (kind !== "folderRemoved" || path !== folder || !server.listening) return;
    stopListening();
    server.close();
    closeSync(descriptor);
  });
}

/** Node cannot connect synchronously, so a child process does. */
function probe(folder: string): OwnerState {
  const { stdout } = spawnSync(process.execPath, ["--eval", PROBE], {
    cwd: folder,
    env: { ...process.env, NODE_OPTIONS: "" },
    encoding: "utf8",
    timeout: PROBE_TIMEOUT_MS,
  });
  return stdout?.trim() === "ECONNREFUSED" ? "ended" : "unknown";
}

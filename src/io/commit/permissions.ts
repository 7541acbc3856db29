// Gives new output the mode, owner, group and access list of the output that it replaces.
import {
  chmodSync,
  chownSync,
  copyFileSync,
  existsSync,
  readdirSync,
  renameSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  accessListsOf,
  modeWithoutList,
  removeAccessLists,
  setAccessList,
} from "./access-lists.ts";
import { orElse } from "../fs/errors.ts";
import { isHidden } from "../fs/paths.ts";
import { isPartitionFolder } from "../partitions/folder-names.ts";

type Permissions = Pick<Stats, "mode" | "uid" | "gid"> & { readonly accessList?: string };

const READ = 0o444;
const SEARCH = 0o111;
const GROUP = 0o070;
const SET_GROUP_ID = 0o2000;
const SAMPLED_FOLDERS = 4;

/**
 * `old` and `fresh` are each a file or a folder of files and partitions. No one gains access to the
 * data. With `isAdded`, the old files stay, and only a sample of them is looked at.
 */
export function copyPermissions(old: string, fresh: string, isAdded = false): void {
  const stats = statSync(old, { throwIfNoEntry: false });
  // Windows has no modes. There, new files inherit the access list of the folder above.
  if (stats === undefined || process.platform === "win32") return;
  const lists = accessListsOf(old);
  const withList = (name: string, { mode, uid, gid }: Stats): Permissions => {
    const accessList = lists.get(name);
    return { mode: accessList ? modeWithoutList(mode, accessList) : mode, uid, gid, accessList };
  };
  const replaced = withList("", stats);
  const models: Tree = { files: new Map(), folders: new Map(), partsIn: new Map() };
  if (stats.isDirectory()) collect(old, "", models, withList, isAdded ? fresh : undefined);
  const part = stats.isDirectory() ? strictest([...models.partsIn.values()].flat()) : replaced;
  const partition = strictest([...models.folders.values()]);
  // The new files may have inherited an access list from the folder above.
  removeAccessLists(fresh);
  const created = statSync(fresh);

  if (!created.isDirectory()) {
    const entrance = strictest([replaced, ...models.folders.values()])!;
    return apply(fresh, stats.isDirectory() ? seenThrough(entrance, part ?? created) : replaced);
  }
  const searchable = 0o700 | (replaced.mode & 0o777) | ((replaced.mode & READ) >> 2);
  const top = stats.isDirectory()
    ? replaced
    : { ...replaced, mode: searchable, accessList: undefined };
  const visit = (folder: string, wanted: Permissions): void => {
    const ownPart = strictest(models.partsIn.get(folder) ?? []);
    for (const [name, entry] of entriesIn(fresh, folder)) {
      if (entry.isDirectory()) {
        visit(name, models.folders.get(name) ?? partition ?? top);
        continue;
      }
      const gid = wanted.mode & SET_GROUP_ID ? wanted.gid : entry.gid;
      // Records may come here from a partition that fewer people could enter.
      const other = part && partition && folder === "" ? seenThrough(partition, part) : part;
      apply(
        join(fresh, name),
        models.files.get(name) ?? ownPart ?? other ?? { ...entry, uid: wanted.uid, gid },
      );
    }
    // The top folder of added files is never moved.
    if (folder !== "" || !isAdded) apply(join(fresh, folder), wanted);
  };
  visit("", top);
}

/** The permissions in old output, by the names from its top. */
interface Tree {
  readonly files: Map<string, Permissions>;
  readonly folders: Map<string, Permissions>;
  readonly partsIn: Map<string, Permissions[]>;
}

/** With `fresh`, it enters the folders that are there too, and only a few of the others. */
function collect(
  top: string,
  folder: string,
  tree: Tree,
  permissionsOf: (name: string, stats: Stats) => Permissions,
  fresh: string | undefined,
): void {
  const parts: Permissions[] = [];
  let others = 0;
  for (const [name, stats] of entriesIn(top, folder)) {
    const isVisible = !isHidden(basename(name));
    if (!stats.isDirectory()) {
      tree.files.set(name, permissionsOf(name, stats));
      if (isVisible) parts.push(tree.files.get(name)!);
    } else if (isVisible && isPartitionFolder(basename(name))) {
      tree.folders.set(name, permissionsOf(name, stats));
      const isNeeded = !fresh || existsSync(join(fresh, name)) || others++ < SAMPLED_FOLDERS;
      if (isNeeded) collect(top, name, tree, permissionsOf, fresh);
    }
  }
  tree.partsIn.set(folder, parts);
}

function entriesIn(top: string, folder: string): [name: string, Stats][] {
  return readdirSync(join(top, folder)).flatMap((name) => {
    const stats = statSync(join(top, folder, name), { throwIfNoEntry: false });
    return stats ? [[folder === "" ? name : `${folder}/${name}`, stats]] : [];
  });
}

/** For a part or a partition that has none of the same name in the old output. */
function strictest(parts: readonly Permissions[]): Permissions | undefined {
  if (parts.length === 0) return undefined;
  const { uid, gid, accessList } = parts[0];
  const mode = parts.reduce((common, part) => common & modeInGroup(part, gid), 0o3777);
  const haveOneList = parts.every((part) => part.accessList === accessList && part.gid === gid);
  return { mode, uid, gid, accessList: haveOneList ? accessList : undefined };
}

/** What a file allows to those who may enter its folder. */
function seenThrough(folder: Permissions, { mode, uid, gid }: Permissions): Permissions {
  const mayEnter = modeInGroup(folder, gid) & SEARCH;
  return { mode: mode & (mayEnter * 0o7), uid, gid };
}

/** The mode for a file in `group`. Another group gets only the rights that everybody had. */
function modeInGroup({ mode, gid }: Permissions, group: number): number {
  return gid === group ? mode : (mode & ~GROUP) | (mode & (mode << 3) & GROUP);
}

function apply(path: string, wanted: Permissions): void {
  let now = statSync(path);
  const bits = now.isDirectory() ? 0o3777 : 0o777;
  if (now.uid !== wanted.uid || now.gid !== wanted.gid || (now.mode ^ wanted.mode) & bits) {
    if (now.isFile() && ![0, now.uid].includes(process.geteuid!())) takeOver(path);
    // Only root may give a file away, and only a member of a group may give a file to that group.
    orElse(undefined, () => chownSync(path, -1, wanted.gid));
    orElse(undefined, () => chownSync(path, wanted.uid, wanted.gid));
    now = statSync(path);
  }
  const mode = modeInGroup(wanted, now.gid) & bits;
  if ((now.mode & bits) !== mode) chmodSync(path, mode);
  if (wanted.accessList && now.gid === wanted.gid) setAccessList(path, wanted.accessList);
}

/** A cluster's workers may write as another user, and only a file's owner can change its mode. */
function takeOver(path: string): void {
  const copy = join(dirname(path), "_copy");
  copyFileSync(path, copy);
  renameSync(copy, path);
}

package vonk;

import java.io.IOException;
import java.util.*;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.permission.*;

/** Gives new output the mode, owner, group and access list of the output that it replaces. */
final class Permissions {
  private static final int READ = 0444;
  private static final int SEARCH = 0111;
  private static final int GROUP = 0070;
  private static final int SAMPLED_FOLDERS = 4;

  /** The first of some files or folders, with only the rights that all of them give. */
  private static final class Strictest {
    FileStatus first;
    int mode = 0777;

    void add(FileStatus file) {
      if (first == null) first = file;
      mode &= Permissions.modeInGroup(file, Permissions.modeOf(file), first.getGroup());
    }
  }

  private final FileSystem system;
  /** These two are by the names from the top of the old output. */
  private final Map oldEntries = new HashMap();
  private final Map partsIn = new HashMap();
  private final Strictest parts = new Strictest();
  private final Strictest partitions = new Strictest();

  Permissions(FileSystem system) {
    this.system = system;
  }

  /**
   * `from` and `to` are each a file or a folder of files and partitions. No one gains access to the data.
   * With `isAdded`, the old files stay, and only a sample of them is looked at.
   */
  void copy(Path from, Path to, boolean isAdded) throws IOException {
    FileStatus old = system.getFileStatus(from);
    FileStatus fresh = system.getFileStatus(to);
    if (old.isDirectory()) collect(from, "", isAdded ? to : null);
    else parts.add(old);
    if (!fresh.isDirectory()) {
      FileStatus model = parts.first == null ? fresh : parts.first;
      int reachable = old.isDirectory() ? reachableIn(old, modeOf(old), model) & reachableInPartitions(model) : 0777;
      apply(fresh, model, modeOf(model) & parts.mode & reachable);
      return;
    }
    int mode = old.isDirectory() ? modeOf(old) : 0700 | modeOf(old) | (modeOf(old) & READ) >> 2;
    if (partitions.first == null) applyBelow(to, "", old, mode);
    else applyBelow(to, "", partitions.first, partitions.mode);
    if (!isAdded) apply(fresh, old, mode);
  }

  /** With `fresh`, it enters the folders that are there too, and only a few of the others. */
  private void collect(Path folder, String prefix, Path fresh) throws IOException {
    Strictest own = new Strictest();
    partsIn.put(prefix, own);
    int others = 0;
    for (FileStatus entry : system.listStatus(folder)) {
      String name = entry.getPath().getName();
      oldEntries.put(prefix + name, entry);
      if (entry.isDirectory() && name.indexOf('=') > 0) {
        partitions.add(entry);
        boolean isNeeded = fresh == null || system.exists(new Path(fresh, "./" + prefix + name)) || others++ < SAMPLED_FOLDERS;
        if (isNeeded) collect(entry.getPath(), prefix + name + "/", fresh);
      } else if (!entry.isDirectory() && name.startsWith("part-")) {
        own.add(entry);
        parts.add(entry);
      }
    }
  }

  /** A new partition is given `partitionMode`, and the rest of what `partition` has. */
  private void applyBelow(Path folder, String prefix, FileStatus partition, int partitionMode) throws IOException {
    Strictest own = (Strictest) partsIn.get(prefix);
    for (FileStatus entry : system.listStatus(folder)) {
      String name = prefix + entry.getPath().getName();
      FileStatus namesake = (FileStatus) oldEntries.get(name);
      if (entry.isDirectory()) applyBelow(entry.getPath(), name + "/", partition, partitionMode);
      if (namesake != null) apply(entry, namesake, modeOf(namesake));
      else if (entry.isDirectory()) apply(entry, partition, partitionMode);
      else if (own != null && own.first != null) apply(entry, own.first, own.mode);
      else if (parts.first != null) {
        apply(entry, parts.first, parts.mode & (prefix.isEmpty() ? reachableInPartitions(parts.first) : 0777));
      }
    }
  }

  /** Records may come from a partition that fewer people could enter. */
  private int reachableInPartitions(FileStatus file) {
    return partitions.first == null ? 0777 : reachableIn(partitions.first, partitions.mode, file);
  }

  /** The rights that can count for a file in this folder. */
  private static int reachableIn(FileStatus folder, int mode, FileStatus file) {
    return (modeInGroup(folder, mode, file.getGroup()) & SEARCH) * 7;
  }

  /** Only what differs is set, since an object store reports one mode for all and sets none. */
  private void apply(FileStatus file, FileStatus model, int mode) throws IOException {
    Path path = file.getPath();
    // Only a member of a group may give a file to that group, and only a superuser to another user.
    boolean hasGroup = model.getGroup().equals(file.getGroup()) || trySetOwner(path, null, model.getGroup());
    boolean hasAcls = model.hasAcl() || file.hasAcl();
    if (hasAcls) {
      List entries = new ArrayList();
      for (Object entry : model.hasAcl() ? system.getAclStatus(model.getPath()).getEntries() : entries) {
        if (file.isDirectory() || ((AclEntry) entry).getScope() == AclEntryScope.ACCESS) entries.add(entry);
      }
      system.removeAcl(path);
      if (!entries.isEmpty()) system.modifyAclEntries(path, entries);
    }
    if (!hasGroup) mode = modeInGroup(model, mode, file.getGroup());
    if (hasAcls || mode != modeOf(file)) system.setPermission(path, new FsPermission((short) mode));
    if (!model.getOwner().equals(file.getOwner())) trySetOwner(path, model.getOwner(), null);
  }

  private boolean trySetOwner(Path path, String owner, String group) {
    try {
      system.setOwner(path, owner, group);
      return true;
    } catch (IOException refusal) {
      return false;
    }
  }

  static int modeOf(FileStatus file) {
    return file.getPermission().toShort();
  }

  /** The mode for a file in `group`. Another group gets only the rights that everybody had. */
  static int modeInGroup(FileStatus file, int mode, String group) {
    return file.getGroup().equals(group) ? mode : (mode & ~GROUP) | (mode & (mode << 3) & GROUP);
  }
}

package vonk;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.AccessControlException;

/**
 * The hidden folders in which output is staged on a Hadoop file system. An overwrite takes two renames:
 * the old output goes aside into the staging folder, and then the new output takes its place. No
 * staging folder is removed while it holds old output that was not replaced.
 *
 * Its methods are synchronized, so the end of the application waits for an overwrite.
 */
final class Staging {
  private static final String PREFIX = ".vonk-staging-";
  /** These lie in a staging folder's waiting folder. io/commit/commit-protocol.ts makes the first. */
  private static final String OUTPUT = "_output";
  private static final String WITHDRAWN = "_withdrawn";
  /** io/commit/renaming.ts writes it. */
  private static final String JOURNAL = "_journal";
  /** Followed by the target's name. */
  private static final String REPLACED = ".replaced-";

  private final Configuration configuration;
  /** The path from a staging folder to its waiting folder. */
  private final String waiting;
  /** The target of each staging folder of this application. */
  private final Map targets = new HashMap();
  private boolean isClosed;

  Staging(Configuration configuration, String waiting) {
    this.configuration = configuration;
    this.waiting = waiting;
  }

  synchronized Message obey(Message command) throws IOException {
    if (isClosed) throw new IOException("the application is ending");
    String operation = command.text("operation");
    Path path = new Path(command.text("path"));
    Message reply = new Message("reply");
    if (operation.equals("recover")) recover(path);
    else if (operation.equals("stage")) reply.with("path", stage(path).toString());
    else if (operation.equals("permit")) permit(path, (Path) targets.get(path));
    else if (operation.equals("publish")) publish(path, (Path) targets.get(path));
    else remove(path, (Path) targets.get(path));
    return reply;
  }

  /** Also removes the folders that a task which was being killed has made again. */
  synchronized void close() {
    isClosed = true;
    for (Object staging : targets.keySet()) {
      try {
        remove((Path) staging, (Path) targets.get(staging));
      } catch (IOException error) {
        // The next save to that target tries again.
        error.printStackTrace();
      }
    }
  }

  private Path stage(Path target) throws IOException {
    FileSystem system = target.getFileSystem(configuration);
    Path staging = new Path(target.getParent(), PREFIX + UUID.randomUUID());
    // The folders above get the usual mode. This one is private, as what it replaces may be.
    if (!system.exists(target.getParent())) system.mkdirs(target.getParent());
    if (!system.mkdirs(staging, new FsPermission((short) 0700))) {
      throw new IOException("the file system refused to make " + staging);
    }
    targets.put(staging, target);
    return staging;
  }

  /** For files that are added to the target. */
  private void permit(Path staging, Path target) throws IOException {
    new Permissions(target.getFileSystem(configuration)).copy(target, inWaiting(staging, OUTPUT), true);
  }

  private void publish(Path staging, Path target) throws IOException {
    FileSystem system = target.getFileSystem(configuration);
    Path output = inWaiting(staging, OUTPUT);
    try {
      if (system.exists(target)) {
        new Permissions(system).copy(target, output, false);
        rename(system, target, inWaiting(staging, REPLACED + target.getName()));
      }
      rename(system, output, target);
    } catch (IOException error) {
      // What this throws says where the old output is, which matters more than the cause.
      remove(staging, target);
      throw error;
    }
  }

  /** Undoes an overwrite of this target that another application left between its two renames. */
  private void recover(Path target) throws IOException {
    FileSystem system = target.getFileSystem(configuration);
    FileStatus[] neighbours;
    try {
      neighbours = target.isRoot() ? new FileStatus[0] : system.listStatus(target.getParent());
    } catch (FileNotFoundException absence) {
      return;
    } catch (AccessControlException refusal) {
      return;
    }
    for (FileStatus neighbour : neighbours) {
      Path staging = neighbour.getPath();
      try {
        if (staging.getName().startsWith(PREFIX) && isBetweenRenames(system, staging, target)) remove(staging, target);
      } catch (AccessControlException refusal) {
        // It is another user's.
      }
    }
  }

  private void remove(Path staging, Path target) throws IOException {
    FileSystem system = target.getFileSystem(configuration);
    if (isBetweenRenames(system, staging, target)) restore(system, staging, target);
    // Files that were being added are taken out again by the next use, which needs the journal.
    boolean isAdding = system.exists(inWaiting(staging, JOURNAL)) && system.exists(inWaiting(staging, OUTPUT + "/_SUCCESS"));
    if (!isAdding) system.delete(staging, true);
  }

  private boolean isBetweenRenames(FileSystem system, Path staging, Path target) throws IOException {
    return system.exists(inWaiting(staging, REPLACED + target.getName()))
        && (system.exists(inWaiting(staging, OUTPUT)) || system.exists(inWaiting(staging, WITHDRAWN)));
  }

  private void restore(FileSystem system, Path staging, Path target) throws IOException {
    Path old = inWaiting(staging, REPLACED + target.getName());
    Path output = inWaiting(staging, OUTPUT);
    try {
      // On an object store a rename copies file by file, and can leave a part on each side.
      if (system.exists(target)) throw new IOException("something is at the target, which may be only a part");
      // If the folder's own driver is still running, its second rename now fails.
      if (system.exists(output)) rename(system, output, inWaiting(staging, WITHDRAWN));
      rename(system, old, target);
    } catch (IOException error) {
      throw new IOException(
          "an overwrite was broken off, and the old output cannot go back (" + error.getMessage() + "). It is kept in "
              + old + ". Move what you need into place, and then remove " + staging);
    }
  }

  private Path inWaiting(Path staging, String name) {
    // A name with a colon would be read as a URI if it stood alone.
    return new Path(staging, waiting + "/" + name);
  }

  private static void rename(FileSystem system, Path from, Path to) throws IOException {
    if (!system.rename(from, to)) throw new IOException("the file system refused to rename " + from + " to " + to);
  }
}

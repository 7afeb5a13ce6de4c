package io.jccl.runtime.transport.shm;

import io.jccl.JcclException;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The tmpfs in which ranks find each other's memory. A file has a name only while ranks connect.
 * The name holds its owner's pid, so that what a killed rank left can be told from a live job's.
 */
public final class SharedDirectory {
  /** With less, ranks would connect and then soon find no room for a queue. */
  static final long LEAST_FREE_BYTES = 1 << 20;

  private static final Path PATH = Path.of("/dev/shm");

  private SharedDirectory() {}

  /** Returns text that is equal for processes that may be able to open each other's files. */
  public static String identity() {
    try {
      Map<String, Object> directory = Files.readAttributes(PATH, "unix:dev,ino");
      return "%s %s:%s %s"
          .formatted(
              Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip(),
              directory.get("dev"),
              directory.get("ino"),
              Files.getAttribute(Path.of("/proc/self"), "unix:uid"));
    } catch (IOException | UnsupportedOperationException _) {
      return "none " + Sockets.newSecret();
    }
  }

  /**
   * Returns one line for {@code jccl info}.
   *
   * @throws JcclException if shared memory does not work here, with the reason and the fix
   */
  public static String describe() {
    try (SharedFile file = SharedFile.create(2 * SharedFile.PAGE, false)) {
      file.reserve(SharedFile.PAGE, SharedFile.PAGE, LEAST_FREE_BYTES);
      return "%s, %s MiB free".formatted(PATH, freeBytes() >> 20);
    } catch (IOException e) {
      throw new JcclException(explain(e), e);
    }
  }

  /** Returns why shared memory failed, and the usual fix. */
  public static String explain(IOException failure) {
    return "%s cannot be used (%s). Make it writable and large enough, in Docker with --shm-size."
        .formatted(PATH, failure.getMessage());
  }

  static long freeBytes() {
    return PATH.toFile().getUsableSpace();
  }

  /** Returns what buffers and windows leave free for queues, which cannot do without. */
  static long spareForQueues() {
    return Math.min(PATH.toFile().getTotalSpace() / 8, 8 << 20);
  }

  /** Returns what bulk rings leave free. They only add speed. */
  static long spareForAllElse() {
    return Math.min(PATH.toFile().getTotalSpace() / 2, 256 << 20);
  }

  static Path newFile() {
    return PATH.resolve(prefix() + ProcessHandle.current().pid() + "-" + Sockets.newSecret());
  }

  /** Deletes the files of dead processes. Pids of other namespaces say nothing, and are left. */
  static void removeOrphans() {
    Pattern ours = Pattern.compile(Pattern.quote(prefix()) + "(\\d{1,9})-\\p{XDigit}+");
    try (DirectoryStream<Path> files = Files.newDirectoryStream(PATH, "jccl-*")) {
      for (Path file : files) {
        Matcher name = ours.matcher(file.getFileName().toString());
        if (name.matches() && Files.notExists(Path.of("/proc", name.group(1)))) {
          remove(file);
        }
      }
    } catch (IOException | DirectoryIteratorException _) {
      // Making this rank's own file will show what is wrong.
    }
  }

  static void remove(Path file) {
    try {
      Files.deleteIfExists(file);
    } catch (IOException _) {
      // It is another user's.
    }
  }

  private static String prefix() {
    try {
      return "jccl-" + Files.getAttribute(Path.of("/proc/self/ns/pid"), "unix:ino") + "-";
    } catch (IOException | UnsupportedOperationException _) {
      return "jccl-0-";
    }
  }
}

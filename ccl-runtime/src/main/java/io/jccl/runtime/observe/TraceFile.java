package io.jccl.runtime.observe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A JSON array in Chrome's trace event format, which is complete after each addition. Several
 * processes may add to it.
 */
public final class TraceFile {
  private static final String START =
      "[{\"ph\":\"M\",\"name\":\"jccl_trace\",\"pid\":0,\"args\":{\"version\":1}}";
  private static final String END = "\n]\n";

  private final @Nullable Path path;
  private volatile boolean broken;

  /** Takes {@code JCCL_TRACE_FILE}. */
  public TraceFile(Optional<Path> path) {
    this.path = path.orElse(null);
  }

  public boolean isOn() {
    return path != null;
  }

  /**
   * Replaces the file by one with no events.
   *
   * @throws IllegalArgumentException if it cannot be written
   */
  public void start() {
    try {
      if (path != null) {
        change(path, true, "");
      }
    } catch (IOException e) {
      throw new IllegalArgumentException("JCCL_TRACE_FILE cannot be written: " + e, e);
    }
  }

  /** Adds any rank's events, each of which is preceded by a comma. */
  public void write(String events) {
    try {
      if (path != null && !broken) {
        change(path, false, events);
      }
    } catch (IOException e) {
      broken = true;
      System.getLogger("io.jccl").log(Level.WARNING, "JCCL_TRACE_FILE cannot be written: " + e);
    }
  }

  /** A JVM can hold a file's lock only once, hence the lock on the class. */
  private static synchronized void change(Path path, boolean replaces, String events)
      throws IOException {
    boolean interrupted = Thread.interrupted();
    try (FileChannel file = FileChannel.open(path, CREATE, READ, WRITE);
        FileLock _ = file.lock()) {
      boolean fresh = replaces || file.size() < START.length();
      file.truncate(fresh ? 0 : file.size()).position(fresh ? 0 : file.size() - END.length());
      ByteBuffer bytes = UTF_8.encode((fresh ? START : "") + events + END);
      while (bytes.hasRemaining()) {
        file.write(bytes);
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}

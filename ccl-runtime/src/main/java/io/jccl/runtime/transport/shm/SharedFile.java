package io.jccl.runtime.transport.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.runtime.transport.socket.Sockets;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Memory that this rank owns and others may map. The file is sparse, and only what has been {@link
 * #reserve reserved} may be touched. Its first page holds a nonce, by which a peer knows that it
 * has the right file, and which is cleared when the owner lets go.
 */
final class SharedFile implements AutoCloseable {
  static final int PAGE = 4096;
  private static final byte[] ZEROS = new byte[256 * 1024];

  private final Path path;

  /** Unlike a channel, it is not closed by an interrupt of one of the threads that use it. */
  private final RandomAccessFile file;

  private final Arena arena = Arena.ofShared();
  private final long nonce = ThreadLocalRandom.current().nextLong() | 1;
  private final MemorySegment whole;
  private final int descriptor;

  private SharedFile(Path path, RandomAccessFile file, long bytes) throws IOException {
    this.path = path;
    this.file = file;
    reserve(0, PAGE, 0);
    this.descriptor = descriptorOf(path);
    this.whole = map(file.getChannel(), MapMode.READ_WRITE, 0, bytes, arena);
    whole.set(JAVA_LONG, 0, nonce);
  }

  /**
   * Makes a file that only this user can open.
   *
   * @param named if not, it loses its name at once, so that a kill leaves nothing
   */
  static SharedFile create(long bytes, boolean named) throws IOException {
    var owner = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
    Path path = Files.createFile(SharedDirectory.newFile(), owner);
    RandomAccessFile file = null;
    try {
      file = new RandomAccessFile(path.toFile(), "rw");
      if (!named) {
        SharedDirectory.remove(path);
      }
      return new SharedFile(path, file, bytes);
    } catch (IOException e) {
      SharedDirectory.remove(path);
      if (file != null) {
        file.close();
      }
      throw e;
    }
  }

  /** Maps the whole of another rank's file, if it has the nonce. */
  static MemorySegment map(Path path, long nonce, MapMode mode, Arena arena) throws IOException {
    if (!Files.isRegularFile(path)) {
      throw new IOException(path + " is not visible here");
    }
    try (var theirs =
        new RandomAccessFile(path.toFile(), mode.equals(MapMode.READ_ONLY) ? "r" : "rw")) {
      MemorySegment whole = map(theirs.getChannel(), mode, 0, theirs.length(), arena);
      if (whole.byteSize() < PAGE || nonceOf(whole) != nonce) {
        throw new IOException(path + " is another file here");
      }
      return whole;
    }
  }

  private static MemorySegment map(
      FileChannel channel, MapMode mode, long offset, long bytes, Arena arena) throws IOException {
    boolean interrupted = Thread.interrupted();
    try {
      return channel.map(mode, offset, bytes, arena);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  static long nonceOf(MemorySegment whole) {
    return whole.get(JAVA_LONG, 0);
  }

  /** Returns the path that leads to a process's open file, even one without a name. */
  static Path pathOf(Object process, int descriptor) {
    return Path.of("/proc/" + process + "/fd/" + descriptor);
  }

  /** Returns the memory, first page included. */
  MemorySegment whole() {
    return whole;
  }

  /** Maps a part again, with a lifetime of its own. */
  MemorySegment mapPart(long offset, long bytes, Arena lifetime) throws IOException {
    try (var again = new RandomAccessFile(pathOf("self", descriptor).toFile(), "rw")) {
      return map(again.getChannel(), MapMode.READ_WRITE, offset, bytes, lifetime);
    }
  }

  /**
   * Fills a range with zeros. Touching a page that a full tmpfs cannot supply is a SIGBUS, where
   * writing it is an error.
   *
   * @param spareBytes what must stay free, while other ranks may be doing the same
   */
  synchronized void reserve(long offset, long bytes, long spareBytes) throws IOException {
    file.seek(offset);
    for (long left = bytes; left > 0; left -= ZEROS.length) {
      if (spareBytes > 0 && SharedDirectory.freeBytes() < left + spareBytes) {
        throw new IOException("it has no room for " + (bytes >> 10) + " KiB");
      }
      file.write(ZEROS, 0, (int) Math.min(left, ZEROS.length));
    }
  }

  Path path() {
    return path;
  }

  long nonce() {
    return nonce;
  }

  /** Returns this process's descriptor of the file, or -1 if that cannot be known. */
  int descriptor() {
    return descriptor;
  }

  /** Takes the name away, so that the memory goes with the last process that has it. */
  void unlink() {
    SharedDirectory.remove(path);
  }

  @Override
  public void close() {
    unlink();
    whole.set(JAVA_LONG, 0, 0);
    arena.close();
    Sockets.closeQuietly(file);
  }

  private static int descriptorOf(Path path) {
    String[] open = new File("/proc/self/fd").list();
    // A new descriptor is most likely among the last.
    for (int i = open == null ? -1 : open.length - 1; open != null && i >= 0; i--) {
      int descriptor = Integer.parseInt(open[i]);
      if (leadsTo(pathOf("self", descriptor), path)) {
        return descriptor;
      }
    }
    return -1;
  }

  private static boolean leadsTo(Path link, Path path) {
    try {
      return Files.readSymbolicLink(link).toString().contains(path.getFileName().toString());
    } catch (IOException _) {
      return false; // Another thread has closed it.
    }
  }
}

package io.jccl.runtime.transport.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Memory that this rank owns and others may map. Its first page holds a nonce, by which a peer
 * knows that it has the right file, and which is cleared when the owner lets go.
 */
final class SharedFile implements AutoCloseable {
  static final int PAGE = 4096;

  private static final int ZEROS_AT_ONCE = 256 * 1024;

  private final Path path;
  private final FileChannel channel;
  private final Arena arena = Arena.ofShared();
  private final long nonce = ThreadLocalRandom.current().nextLong() | 1;
  private final MemorySegment whole;
  private final int descriptor;

  private SharedFile(Path path, FileChannel channel, long bytes) throws IOException {
    this.path = path;
    this.channel = channel;
    reserve(PAGE + bytes);
    this.descriptor = descriptorOf(path);
    this.whole = channel.map(MapMode.READ_WRITE, 0, PAGE + bytes, arena);
    whole.set(JAVA_LONG, 0, nonce);
  }

  /** Makes a file of zeros that only this user can open. */
  static SharedFile create(long bytes) throws IOException {
    return create(bytes, true);
  }

  /** Makes one that loses its name at once, so that a kill while it is filled leaves nothing. */
  static SharedFile createNameless(long bytes) throws IOException {
    return create(bytes, false);
  }

  private static SharedFile create(long bytes, boolean named) throws IOException {
    Path path = SharedDirectory.newFile();
    var owner = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
    FileChannel channel = FileChannel.open(path, Set.of(CREATE_NEW, READ, WRITE), owner);
    if (!named) {
      SharedDirectory.remove(path);
    }
    try {
      return new SharedFile(path, channel, bytes);
    } catch (IOException e) {
      SharedDirectory.remove(path);
      channel.close();
      throw e;
    }
  }

  /** Maps another rank's file, first page included, if it has the nonce. */
  static MemorySegment map(Path path, long nonce, MapMode mode, Arena arena) throws IOException {
    if (!Files.isRegularFile(path)) {
      throw new IOException(path + " is not visible here");
    }
    var options = mode.equals(MapMode.READ_ONLY) ? Set.of(READ) : Set.of(READ, WRITE);
    try (FileChannel channel = FileChannel.open(path, options)) {
      MemorySegment whole = channel.map(mode, 0, channel.size(), arena);
      if (whole.byteSize() < PAGE || nonceOf(whole) != nonce) {
        throw new IOException(path + " is another file here");
      }
      return whole;
    }
  }

  static long nonceOf(MemorySegment whole) {
    return whole.get(JAVA_LONG, 0);
  }

  /** Returns the path that leads to a process's open file, even one without a name. */
  static Path pathOf(long pid, int descriptor) {
    return Path.of("/proc/" + pid + "/fd/" + descriptor);
  }

  MemorySegment contents() {
    return whole.asSlice(PAGE);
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
    Sockets.closeQuietly(channel);
  }

  /** Touching a page that a full tmpfs cannot supply is a SIGBUS, where writing it is an error. */
  private void reserve(long bytes) throws IOException {
    if (bytes > ZEROS_AT_ONCE
        && bytes > Files.getFileStore(path.resolveSibling(".")).getUsableSpace()) {
      throw new IOException("it has no room for " + (bytes >> 10) + " KiB");
    }
    ByteBuffer zeros = ByteBuffer.allocate((int) Math.min(bytes, ZEROS_AT_ONCE));
    for (long done = 0; done < bytes; ) {
      done += channel.write(zeros.clear().limit((int) Math.min(bytes - done, zeros.capacity())));
    }
  }

  private static int descriptorOf(Path path) {
    try (DirectoryStream<Path> open = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
      for (Path link : open) {
        if (leadsTo(link, path)) {
          return Integer.parseInt(link.getFileName().toString());
        }
      }
    } catch (IOException _) {
      // Without /proc, peers get copies.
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

package io.jccl.djl;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;

/** A {@link TrainingState} on disk, which only rank 0 touches. docs/djl.md has the format. */
record CheckpointFile(Path path) {
  static final int VERSION = 1;

  private static final byte[] MAGIC = "JCCLCKPT".getBytes(US_ASCII);
  private static final int HEADER_BYTES = MAGIC.length + Integer.BYTES;

  /** Is collective. */
  void save(Communicator comm, TrainingState state) {
    state.requireSavable();
    AllRanks.attempt(
        comm,
        "The checkpoint cannot be saved",
        () -> {
          if (comm.rank() == 0) {
            replace(comm, state);
          }
        });
  }

  /** Collectively gives all ranks what the file has, and returns false if there is none. */
  boolean load(Communicator comm, TrainingState state) {
    state.requireSavable();
    int[] found = {0};
    AllRanks.attempt(
        comm,
        "The checkpoint cannot be loaded",
        () -> {
          if (comm.rank() == 0 && !Files.notExists(path)) {
            read(comm, state);
            found[0] = 1;
          }
        });
    comm.broadcast(Buffer.of(found), 0);
    if (found[0] == 1) {
      state.spread(comm);
    }
    return found[0] == 1;
  }

  private void replace(Communicator comm, TrainingState state) throws IOException {
    Path target = Files.exists(path) ? path.toRealPath() : path.toAbsolutePath();
    if (Files.exists(target)) {
      // A slip in the name must not cost the user another file.
      try (DataInputStream in = open(target)) {
        requireHeader(in, target);
      }
    }
    Path directory = Files.createDirectories(target.resolveSibling(""));
    Path partial = target.resolveSibling(target.getFileName() + ".partial");
    try (FileChannel file = FileChannel.open(partial, CREATE, WRITE, TRUNCATE_EXISTING)) {
      write(comm, state, Channels.newOutputStream(file));
      file.force(true);
      Files.move(partial, target, ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
    try (FileChannel entries = FileChannel.open(directory)) {
      entries.force(true);
    }
  }

  private static void write(Communicator comm, TrainingState state, OutputStream file)
      throws IOException {
    var checksum = new CRC32C();
    var out =
        new DataOutputStream(new CheckedOutputStream(new BufferedOutputStream(file), checksum));
    out.write(MAGIC);
    out.writeInt(VERSION);
    state.write(comm, out);
    out.writeInt((int) checksum.getValue());
    out.flush();
  }

  /** Reads twice, so that nothing of a damaged file gets into the model. */
  private void read(Communicator comm, TrainingState state) throws IOException {
    if (Files.isDirectory(path)) {
      throw new JcclException(path + " is a directory. Name a file in it.");
    }
    try (FileChannel file = FileChannel.open(path)) {
      requireIntact(file);
      var in =
          new DataInputStream(
              new BufferedInputStream(Channels.newInputStream(file.position(HEADER_BYTES))));
      state.read(comm, in, path.toString());
    }
  }

  private void requireIntact(FileChannel file) throws IOException {
    var checksum = new CRC32C();
    var in = new DataInputStream(new CheckedInputStream(Channels.newInputStream(file), checksum));
    requireHeader(in, path);
    long left = file.size() - HEADER_BYTES - Integer.BYTES;
    for (byte[] piece = new byte[1 << 16]; left > 0; left -= Math.min(left, piece.length)) {
      in.readFully(piece, 0, (int) Math.min(left, piece.length));
    }
    if (left < 0 || (int) checksum.getValue() != in.readInt()) {
      throw new JcclException(path + " is damaged or cut short: its checksum is wrong.");
    }
  }

  private static DataInputStream open(Path file) throws IOException {
    return new DataInputStream(Files.newInputStream(file));
  }

  private static void requireHeader(DataInputStream in, Path file) throws IOException {
    if (Files.size(file) < HEADER_BYTES || !Arrays.equals(in.readNBytes(MAGIC.length), MAGIC)) {
      throw new JcclException(file + " is not a JCCL checkpoint, or its start is damaged.");
    }
    int version = in.readInt();
    if (version != VERSION) {
      throw new JcclException(
          "%s has version %s, and this JCCL reads version %s. It is newer, or damaged."
              .formatted(file, version, VERSION));
    }
  }
}

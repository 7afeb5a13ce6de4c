package io.jccl.parallel;

import static io.jccl.spi.CollectiveCheck.require;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.JcclException;
import io.jccl.Window;
import io.jccl.spi.CollectiveCheck;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One HDF5 file, on a file system that all ranks see. Rank 0 needs libhdf5.
 *
 * <p>All methods are collective, for one thread at a time, and take the same arguments on all
 * ranks. All ranks throw alike: an {@link IllegalArgumentException} for a bad argument, a {@link
 * io.jccl.MismatchException} if they differ, and a {@link JcclException} for trouble with the disk,
 * the library or the file. Names are paths such as "run/grid", and "/" is the file itself.
 */
public final class Hdf5File implements AutoCloseable {
  private static final long FORMAT_VERSION = 1;

  private final Communicator comm;
  private final Metadata metadata;
  private final boolean writable;
  private final FileChannel channel;
  private volatile @Nullable Window locks;
  private volatile @Nullable String trouble;
  private volatile boolean closed;

  /** Reads or writes elements. */
  interface Access {
    void run(FileChannel channel) throws IOException;
  }

  private Hdf5File(Communicator comm, Metadata metadata, boolean writable, FileChannel channel) {
    this.comm = comm;
    this.metadata = metadata;
    this.writable = writable;
    this.channel = channel;
  }

  /** Starts a new file. Whatever is at the path stays as it is until {@link #save}. */
  public static Hdf5File create(Communicator comm, Path path) {
    CollectiveCheck.requireSame(comm, "create", path::toString);
    Path draft =
        Path.of(CollectiveCheck.onFirst(comm, "create", () -> Draft.pathFor(path).toString()));
    var metadata = new Metadata(draft, path);
    try {
      CollectiveCheck.onFirst(
          comm,
          "create",
          () -> {
            Files.createFile(draft);
            return metadata.create() + metadata.setAttribute("/", "jccl_format", FORMAT_VERSION);
          });
      return connect(comm, metadata, true);
    } catch (RuntimeException e) {
      discard(comm, draft);
      throw e;
    }
  }

  /** Opens a file for reading, whatever program has written it. */
  public static Hdf5File open(Communicator comm, Path path) {
    CollectiveCheck.requireSame(comm, "open", path::toString);
    Hdf5File file = connect(comm, new Metadata(path, path), false);
    try {
      CollectiveCheck.onFirst(comm, "open", file.metadata::check);
      return file;
    } catch (RuntimeException e) {
      file.close();
      throw e;
    }
  }

  /** Makes a group, and any that are missing above it. */
  public void createGroup(String name) {
    change("createGroup", name, () -> metadata.createGroup(name));
  }

  /** Makes a dataset of integers, FLOAT32 or FLOAT64, and any groups that are missing above it. */
  public Dataset createDataset(String name, DataType type, long... shape) {
    String placement =
        change(
            "createDataset",
            name + " of " + type + " " + Arrays.toString(shape),
            () -> {
              require(Placement.TYPES.contains(type), "%s is none of %s.", type, Placement.TYPES);
              return metadata.createDataset(name, type, shape);
            });
    return new Dataset(this, name, Placement.decode(placement));
  }

  /** Finds a dataset, which must be contiguous: neither chunked nor compressed. */
  public Dataset dataset(String name) {
    return new Dataset(
        this, name, Placement.decode(ask("dataset", name, () -> metadata.findDataset(name))));
  }

  /** Sets an attribute of a group or a dataset. */
  public void setAttribute(String object, String name, long value) {
    set(object, name, value);
  }

  /** Sets an attribute of a group or a dataset. */
  public void setAttribute(String object, String name, double value) {
    set(object, name, value);
  }

  /** Sets an attribute of a group or a dataset. */
  public void setAttribute(String object, String name, String value) {
    set(object, name, value);
  }

  /** Returns an attribute that is one integer. An unsigned one of 2^63 or more gives its bits. */
  public long longAttribute(String object, String name) {
    return new BigInteger(attribute(object, name, "L", "an integer")).longValue();
  }

  /** Returns an attribute that is one number. */
  public double doubleAttribute(String object, String name) {
    return Double.parseDouble(attribute(object, name, "LD", "a number"));
  }

  /** Returns an attribute that is one string. */
  public String stringAttribute(String object, String name) {
    return attribute(object, name, "S", "a string");
  }

  /**
   * Sets whether reads and writes of one dataset take turns. Overlapping writes then do not
   * interleave, and a write is visible to all after a barrier, also on NFS. It is off at first.
   */
  public void setAtomic(boolean atomic) {
    ask("setAtomic", atomic, () -> "");
    Window old = locks;
    if (old != null) {
      old.close();
    }
    locks = atomic && writable ? comm.createWindow(DataType.INT8, 0) : null;
  }

  /** Waits until all ranks' writes so far are on the disk. */
  public void sync() {
    requireOpen();
    CollectiveCheck.onAll(
        comm,
        "sync",
        () -> {
          String failed = trouble;
          if (failed != null) {
            throw new JcclException(failed);
          }
          if (writable) {
            channel.force(true);
          }
          return "";
        });
  }

  /** Does {@link #sync}, puts the new file in the place of any older one, and closes it. */
  public void save() {
    change("save", "", () -> "");
    sync();
    CollectiveCheck.onFirst(
        comm,
        "save",
        () -> {
          Draft.publish(metadata.path(), metadata.shown());
          return "";
        });
    close();
  }

  /**
   * Closes the file. A new one that has not been saved is thrown away. Closing twice is harmless.
   */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    try (channel;
        Window _ = locks) {
      if (writable) {
        discard(comm, metadata.path());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Lets a dataset that lies in a range of the file move elements. */
  void access(Dataset dataset, long offset, long bytes, boolean writes, Access access) {
    requireOpen();
    require(writable || !writes, "%s is open for reading only.", metadata.shown());
    Window turns = bytes == 0 ? null : locks;
    // The file's own lock makes NFS flush and reload its cache. It cannot keep threads apart.
    try (Window.Lock _ =
            turns == null
                ? null
                : turns.lockExclusive(Math.floorMod(Long.hashCode(offset) >> 3, comm.size()));
        FileLock _ = turns == null ? null : channel.lock(offset, bytes, false)) {
      access.run(channel);
    } catch (IOException e) {
      String message =
          "%s cannot be %s %s: %s."
              .formatted(dataset, writes ? "written to" : "read from", metadata.shown(), e);
      if (writes) {
        trouble = message;
      }
      throw new JcclException(message, e);
    }
  }

  private void set(String object, String name, Object value) {
    change(
        "setAttribute",
        "%s of %s to the %s %s".formatted(name, object, value.getClass().getSimpleName(), value),
        () -> metadata.setAttribute(object, name, value));
  }

  private String attribute(String object, String name, String kinds, String wanted) {
    String found =
        ask("attribute", name + " of " + object, () -> metadata.findAttribute(object, name));
    require(kinds.indexOf(found.charAt(0)) >= 0, "%s of %s is not %s.", name, object, wanted);
    return found.substring(1);
  }

  private String change(String call, Object arguments, CollectiveCheck.Step<String> step) {
    require(writable, "%s: %s is open for reading only.", call, metadata.shown());
    return ask(call, arguments, step);
  }

  private String ask(String call, Object arguments, CollectiveCheck.Step<String> step) {
    requireOpen();
    CollectiveCheck.requireSame(comm, call, arguments::toString);
    return CollectiveCheck.onFirst(comm, call, step);
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException(metadata.shown() + " is closed.");
    }
  }

  private static Hdf5File connect(Communicator comm, Metadata metadata, boolean writable) {
    List<Hdf5File> opened = new ArrayList<>();
    try {
      CollectiveCheck.onAll(
          comm,
          "All ranks must see " + metadata.shown(),
          () -> {
            Path path = metadata.path();
            FileChannel channel =
                writable ? FileChannel.open(path, READ, WRITE) : FileChannel.open(path);
            opened.add(new Hdf5File(comm, metadata, writable, channel));
            return "";
          });
      return opened.getFirst();
    } catch (RuntimeException e) {
      opened.forEach(Hdf5File::close);
      throw e;
    }
  }

  /** Any rank may be the last one alive, so each tries. */
  private static void discard(Communicator comm, Path draft) {
    try {
      Files.deleteIfExists(draft);
    } catch (IOException e) {
      System.getLogger("io.jccl")
          .log(System.Logger.Level.WARNING, comm + " cannot remove " + draft, e);
    }
  }
}

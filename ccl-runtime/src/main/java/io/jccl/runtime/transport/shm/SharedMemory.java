package io.jccl.runtime.transport.shm;

import io.jccl.runtime.transport.socket.Message;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;

/** Zeroed memory that the other ranks of a node can map and write, until it is sealed. */
public final class SharedMemory implements AutoCloseable {
  private final SharedFile file;

  public SharedMemory(long bytes) throws IOException {
    this.file = SharedFile.create(SharedFile.PAGE + bytes, true);
    try {
      file.reserve(SharedFile.PAGE, bytes, SharedDirectory.spareForQueues());
    } catch (IOException e) {
      file.close();
      throw e;
    }
  }

  /** Maps another rank's. */
  public static MemorySegment map(byte[] address, Arena arena) throws IOException {
    var in = new Message.Reader(address);
    return SharedFile.map(Path.of(in.text()), in.number(), MapMode.READ_WRITE, arena)
        .asSlice(SharedFile.PAGE);
  }

  public MemorySegment contents() {
    return file.whole().asSlice(SharedFile.PAGE);
  }

  public byte[] address() {
    return new Message().text(file.path().toString()).number(file.nonce()).toBytes();
  }

  /** Takes its name away, once all have mapped it. */
  public void seal() {
    file.unlink();
  }

  @Override
  public void close() {
    file.close();
  }
}

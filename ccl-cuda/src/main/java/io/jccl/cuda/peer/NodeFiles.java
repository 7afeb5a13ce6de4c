package io.jccl.cuda.peer;

import static java.util.Objects.requireNonNull;

import io.jccl.JcclException;
import io.jccl.runtime.transport.shm.SharedDirectory;
import io.jccl.runtime.transport.shm.SharedMemory;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** One rank's shared host memory, and its mappings of its neighbours'. */
public final class NodeFiles {
  private final Arena mappings = Arena.ofShared();
  private @Nullable SharedMemory own;

  /** Makes this rank's, which holds zeros. */
  public MemorySegment create(long bytes) {
    try {
      own = new SharedMemory(bytes);
      return own.contents();
    } catch (IOException e) {
      throw new JcclException(SharedDirectory.explain(e), e);
    }
  }

  /** Returns what a neighbour needs to {@link #map} it. */
  public byte[] address() {
    return requireNonNull(own).address();
  }

  public MemorySegment map(byte[] address) {
    try {
      return SharedMemory.map(address, mappings);
    } catch (IOException e) {
      throw new JcclException(SharedDirectory.explain(e), e);
    }
  }

  /** Takes the name of this rank's away, once all have mapped it. */
  public void seal() {
    if (own != null) {
      own.seal();
    }
  }

  public void close() {
    mappings.close();
    if (own != null) {
      own.close();
    }
  }
}

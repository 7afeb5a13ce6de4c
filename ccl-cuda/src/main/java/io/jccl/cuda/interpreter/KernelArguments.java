package io.jccl.cuda.interpreter;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.cuda.driver.PtxModule.Kernel;
import io.jccl.cuda.driver.Stream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The one argument of a kernel that talks to peers: the {@code Launch} of layout.cuh, and then its
 * own fields in their order. For one thread at a time.
 */
final class KernelArguments {
  static final int CAPTURED = 2;
  static final int CHECKS_ABORT = 4;

  private static final int BYTES = 4096;

  private final Arena arena = Arena.ofAuto();
  private final MemorySegment memory = arena.allocate(BYTES, 16);
  private final MemorySegment parameters = arena.allocateFrom(JAVA_LONG, memory.address());
  private final Addresses addresses;
  private long end;

  /** What is the same in all launches of a rank. */
  record Addresses(long state, long fifos, long status, int ranks) {}

  /** A launch's place among the communicator's calls. */
  record Turn(int flags, long call, long fingerprint) {
    static final Turn NONE = new Turn(0, 0, 0);
  }

  KernelArguments(Addresses addresses) {
    this.addresses = addresses;
  }

  /** Launches a kernel with nothing to do, since a first launch may wait for running kernels. */
  static void warmUp(Kernel kernel, Stream stream) {
    new KernelArguments(new Addresses(0, 0, 0, 0)).launch(kernel, stream, 1);
  }

  KernelArguments begin(Turn turn) {
    end = 0;
    add(addresses.state).add(addresses.fifos).add(addresses.status);
    return add(turn.call).add(turn.fingerprint).addInt(turn.flags).addInt(addresses.ranks);
  }

  KernelArguments add(long word) {
    end = Math.ceilDiv(end, Long.BYTES) * Long.BYTES;
    memory.set(JAVA_LONG, end, word);
    end += Long.BYTES;
    return this;
  }

  KernelArguments addInt(int word) {
    memory.set(JAVA_INT, end, word);
    end += Integer.BYTES;
    return this;
  }

  /** Follows an {@link #add}. */
  void addAll(long[] words) {
    MemorySegment.copy(words, 0, memory, JAVA_LONG, end, words.length);
    end += (long) words.length * Long.BYTES;
  }

  void launch(Kernel kernel, Stream stream, int blocks) {
    kernel.launch(stream, blocks, kernel.maxThreads(), parameters);
  }
}

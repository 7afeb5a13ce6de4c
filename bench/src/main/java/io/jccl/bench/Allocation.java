package io.jccl.bench;

import com.sun.management.ThreadMXBean;
import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.util.Locale;

/** Fails unless the threads that make blocking collective calls come to allocate nothing. */
public final class Allocation {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final int CALLS_IN_A_LAP = 500;
  private static final long WARM_UP_NANOS = 30_000_000_000L;

  private Allocation() {}

  /** The argument labels the rows. */
  public static void main(String[] args) {
    boolean clean = true;
    try (Communicator comm = Communicator.connect()) {
      for (int count : new int[] {2, 1024, 65_536}) {
        long bytes = bytesInAWarmRound(comm, calls(comm, count));
        if (comm.rank() == 0) {
          System.out.printf(Locale.ROOT, "%s, %d elements: %d bytes%n", args[0], count, bytes);
        }
        clean &= bytes == 0;
      }
    }
    System.exit(clean ? 0 : 1);
  }

  private static Runnable[] calls(Communicator comm, int count) {
    Buffer all = Buffer.of(Arena.global().allocate(4L * count, 64), DataType.FLOAT32);
    Buffer shared = comm.allocate(DataType.FLOAT32, count);
    Buffer heap = Buffer.of(new float[count]);
    Buffer part = Buffer.of(new float[count / comm.size()]);
    Buffer halves = comm.allocate(DataType.FLOAT16, count);
    Buffer bfloats = comm.allocate(DataType.BFLOAT16, count);
    return new Runnable[] {
      () -> comm.allReduce(all, ReduceOp.SUM),
      () -> comm.allReduce(heap, ReduceOp.AVG),
      () -> comm.allReduce(shared, all, ReduceOp.MAX),
      () -> comm.allReduce(halves, ReduceOp.SUM),
      () -> comm.allReduce(bfloats, ReduceOp.SUM),
      () -> comm.allGather(part, all),
      () -> comm.reduceScatter(all, part, ReduceOp.SUM),
      () -> comm.broadcast(shared, 0),
      () -> comm.allToAll(all, heap)
    };
  }

  /** Returns the most on any rank. Early rounds wait for the JIT; a real allocation is in all. */
  private static long bytesInAWarmRound(Communicator comm, Runnable[] calls) {
    long start = System.nanoTime();
    long[] bytesAndNanos = new long[2];
    do {
      long before = THREADS.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < CALLS_IN_A_LAP; i++) {
        calls[i % calls.length].run();
      }
      bytesAndNanos[0] = THREADS.getCurrentThreadAllocatedBytes() - before;
      bytesAndNanos[1] = System.nanoTime() - start;
      comm.allReduce(Buffer.of(bytesAndNanos), ReduceOp.MAX);
    } while (bytesAndNanos[0] > 0 && bytesAndNanos[1] < WARM_UP_NANOS);
    return bytesAndNanos[0];
  }
}

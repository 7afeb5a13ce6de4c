package io.jccl.cuda.interpreter;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.JcclException;
import io.jccl.Request;
import io.jccl.cuda.driver.PinnedMemory;
import java.lang.foreign.MemorySegment;
import java.nio.LongBuffer;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Pinned memory for tables that are too long for a kernel's arguments. Eager calls fill two parts
 * of it in turn. A third is only appended to, since a graph may be launched as long as the
 * communicator lives. Only the issuer of calls uses it.
 */
final class LongTables {
  private static final int PARTS = 3;
  private static final int FOR_GRAPHS = 2;

  private final PinnedMemory memory;
  private final long partBytes;
  private final long[] used = new long[PARTS];
  private final @Nullable Request[] lastUsers = new Request[PARTS];
  private final IdentityHashMap<long[], Long> inCurrentPart = new IdentityHashMap<>();
  private final Map<LongBuffer, Long> inGraphs = new HashMap<>();
  private int current;

  LongTables(PinnedMemory memory) {
    this.memory = memory;
    this.partBytes = memory.segment().byteSize() / PARTS;
  }

  /** Returns how much memory a communicator needs; its tables grow with its ranks. */
  static long bytesFor(int ranks) {
    return PARTS * (long) Math.max(4, ranks) * (16 << 10);
  }

  /** Returns a table's address, which holds until the next call given to {@link #usedBy} ends. */
  long forEagerCall(long[] table) {
    Long known = inCurrentPart.get(table);
    if (known != null) {
      return known;
    }
    if (!fits(current, table)) {
      current = 1 - current;
      Request lastUser = lastUsers[current];
      if (lastUser != null) {
        lastUser.await();
      }
      used[current] = 0;
      inCurrentPart.clear();
      if (!fits(current, table)) {
        throw new JcclException("the schedule is too long for the CUDA mode kernel.");
      }
    }
    long address = append(current, table);
    inCurrentPart.put(table, address);
    return address;
  }

  void usedBy(Request call) {
    lastUsers[current] = call;
  }

  /** Returns a table's address, which holds for good. */
  long forGraph(long[] table) {
    return inGraphs.computeIfAbsent(
        LongBuffer.wrap(table),
        _ -> {
          if (!fits(FOR_GRAPHS, table)) {
            // Not a refusal, since other ranks' tables are of other lengths.
            throw new JcclException(
                "too many different calls with long schedules have been captured. Capture further"
                    + " ones on a duplicate of the communicator.");
          }
          return append(FOR_GRAPHS, table);
        });
  }

  private boolean fits(int part, long[] table) {
    return used[part] + (long) table.length * Long.BYTES <= partBytes;
  }

  private long append(int part, long[] table) {
    long offset = part * partBytes + used[part];
    MemorySegment.copy(table, 0, memory.segment(), JAVA_LONG, offset, table.length);
    used[part] += (long) table.length * Long.BYTES;
    return memory.deviceAddress() + offset;
  }
}

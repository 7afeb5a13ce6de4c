package io.jccl.cuda.interpreter;

import static io.jccl.spi.CollectiveCheck.require;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.Releases;
import io.jccl.spi.DeviceBuffer;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.RoutingKernels.Terms;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The device memory of one routing, as routing.cuh has it. Every table is of 32-bit words. */
final class RoutingTables {
  static final int TILE_TOKENS = 32;
  static final int TILE_SLOTS = 1024;

  private static final int MAX_EXPERTS = 2048;
  private static final int SUMMARY_WORDS = 4;
  private static final int ALIGNMENT_WORDS = 4;

  /** In the order of their addresses in the kernels' arguments, which the last is not among. */
  enum Table {
    OWN,
    GATHERED,
    RANK_OF_EXPERT,
    NODE_OF_RANK,
    STEPS,
    RETURNED_ROWS,
    RETURNED_BOUNDS,
    ARRIVAL_OF_SLOT,
    ARRIVAL_BOUNDS,
    FIRST_ROWS,
    ROW_COUNTS,
    DROPPED,
    IS_DROPPED,
    PER_ROW
  }

  private final Terms terms;
  private final int gpu;
  private final int rank;
  private final int ranks;
  private final int channels;
  private final int localExperts;
  private final int[] steps;
  private final long[] firstWords = new long[Table.values().length + 1];
  private final Arena lifetime = Arena.ofShared();
  private final DeviceMemory memory;

  RoutingTables(KernelSite site, Terms terms) {
    this.terms = terms;
    this.gpu = site.context().gpu().ordinal();
    this.rank = site.group().rank();
    this.ranks = site.group().size();
    this.channels = Math.clamp(terms.maxTokens(), 1, site.layout().channels());
    this.localExperts = (int) Arrays.stream(terms.rankOfExpert()).filter(r -> r == rank).count();
    require(experts() <= MAX_EXPERTS, "a GPU routes to at most %s experts.", MAX_EXPERTS);
    require(terms.topK() <= TILE_SLOTS, "on a GPU a token has at most %s slots.", TILE_SLOTS);
    require(wordsOf(Table.GATHERED) < Integer.MAX_VALUE, "all ranks have over 2^30 slots.");
    int[] nodes = IntStream.range(0, ranks).map(site.group()::nodeOf).toArray();
    this.steps = new DispatchSteps(nodes, rank).words();
    for (Table table : Table.values()) {
      firstWords[table.ordinal() + 1] = firstWords[table.ordinal()] + aligned(wordsOf(table));
    }
    long bytes = firstWords[firstWords.length - 1] * Integer.BYTES;
    this.memory = Releases.allocating(() -> new DeviceMemory(site.context(), bytes));
    site.stream().fill(memory.address(), (byte) 0, bytes);
    upload(site, Table.RANK_OF_EXPERT, terms.rankOfExpert());
    upload(site, Table.NODE_OF_RANK, nodes);
    upload(site, Table.STEPS, steps);
  }

  /** Returns the thread blocks of every exchange. */
  int channels() {
    return channels;
  }

  long addressOf(Table table) {
    return memory.address() + firstWords[table.ordinal()] * Integer.BYTES;
  }

  @SuppressWarnings("restricted")
  Buffer view(Table table) {
    MemorySegment extent =
        MemorySegment.ofAddress(addressOf(table))
            .reinterpret(wordsOf(table) * Integer.BYTES, lifetime, null);
    DataType type = table == Table.PER_ROW ? DataType.FLOAT32 : DataType.INT32;
    return new DeviceBuffer(HostBuffer.viewing(extent, type), gpu);
  }

  void addTo(KernelArguments arguments) {
    for (Table table : Table.values()) {
      if (table != Table.PER_ROW) {
        arguments.add(addressOf(table));
      }
    }
    arguments
        .addInt(rank)
        .addInt(experts())
        .addInt(localExperts)
        .addInt(terms.topK())
        .addInt(terms.capacity())
        .addInt(terms.rowMultiple())
        .addInt(terms.maxRows())
        .addInt((int) wordsOf(Table.OWN))
        .addInt(steps.length)
        .addInt(channels);
  }

  /** Frees the memory. A second call does nothing. */
  synchronized void close() {
    if (lifetime.scope().isAlive()) {
      lifetime.close();
      memory.close();
    }
  }

  private int experts() {
    return terms.rankOfExpert().length;
  }

  private long wordsOf(Table table) {
    long slots = (long) terms.maxTokens() * terms.topK();
    return switch (table) {
      case OWN -> aligned(SUMMARY_WORDS + experts() + experts() % 2 + 2 * slots);
      case GATHERED -> ranks * wordsOf(Table.OWN);
      case RANK_OF_EXPERT -> experts();
      case NODE_OF_RANK -> ranks;
      case STEPS -> steps.length;
      case RETURNED_ROWS, PER_ROW -> terms.maxRows();
      case RETURNED_BOUNDS, ARRIVAL_BOUNDS -> ranks * (channels + 1L);
      case ARRIVAL_OF_SLOT, IS_DROPPED -> slots;
      case FIRST_ROWS -> localExperts + 1L;
      case ROW_COUNTS -> localExperts;
      case DROPPED -> 1;
    };
  }

  private void upload(KernelSite site, Table table, int[] words) {
    try (Arena arena = Arena.ofConfined()) {
      site.stream().upload(addressOf(table), arena.allocateFrom(JAVA_INT, words));
    }
  }

  private static long aligned(long words) {
    return Math.ceilDiv(words, ALIGNMENT_WORDS) * ALIGNMENT_WORDS;
  }
}

package io.jccl.train;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.LocalOperations;
import io.jccl.ReduceOp;
import io.jccl.spi.CollectiveCheck;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Some rows of a table whose others are zero, such as an embedding's gradient. Immutable. Its
 * memory lives until it, or the communicator, is closed.
 */
public final class SparseRows implements AutoCloseable {
  private final long[] indices;
  private final Buffer values;

  private SparseRows(long[] indices, Buffer values) {
    this.indices = indices;
    this.values = values;
  }

  /**
   * Collectively returns the sum or the average of all ranks' tables, bit for bit the same on all.
   * Only rows that some rank has are sent.
   *
   * @param indices of this rank's rows, in any order. Rows with the same index are added.
   * @param values a row of {@code width} elements for each index: FLOAT32 or a narrower float, on
   *     the host or the GPU
   * @param op SUM or AVG, which divides by the number of ranks
   * @throws IllegalArgumentException on all ranks, if one has a bad argument
   */
  public static SparseRows allReduce(
      Communicator comm, long width, long[] indices, Buffer values, ReduceOp op) {
    CollectiveCheck.requireSame(comm, "SparseRows", () -> describe(width, indices, values, op));
    long[] union = unionOf(comm, distinct(indices));
    Buffer sums =
        CollectiveCheck.locally(
            comm,
            "SparseRows",
            () -> Scratch.allocate(comm, values.isOnDevice(), values.type(), union.length * width));
    try {
      var _ =
          CollectiveCheck.locally(
              comm,
              "SparseRows",
              () -> spread(comm, width, sourcesOf(union, indices), values, sums));
      comm.allReduce(sums, op);
      return new SparseRows(union, sums);
    } catch (RuntimeException e) {
      try (sums) {
        throw e;
      }
    }
  }

  /** Returns the rows' indices, rising, each once. */
  public long[] indices() {
    return indices.clone();
  }

  /** Returns a row for each index. */
  public Buffer values() {
    return values;
  }

  @Override
  public void close() {
    values.close();
  }

  private static String describe(long width, long[] indices, Buffer values, ReduceOp op) {
    require(
        op.equals(ReduceOp.SUM) || op.equals(ReduceOp.AVG),
        "the operator %s is not SUM or AVG.",
        op);
    require(
        values.type().isFloatingPoint() && values.type().byteSize() <= Float.BYTES,
        "rows are FLOAT32 or a narrower float, not %s.",
        values.type());
    require(
        width > 0 && values.count() % width == 0 && values.count() / width == indices.length,
        "%s is not %s rows of %s.",
        values,
        indices.length,
        width);
    require(Arrays.stream(indices).allMatch(index -> index >= 0), "an index is negative.");
    return "%s of rows of %s x %s on the %s"
        .formatted(op, width, values.type(), values.isOnDevice() ? "GPU" : "host");
  }

  private static long[] unionOf(Communicator comm, long[] own) {
    long[] counts = new long[comm.size()];
    comm.allGather(Buffer.of(new long[] {own.length}), Buffer.of(counts));
    long[] all = new long[Math.toIntExact(Arrays.stream(counts).sum())];
    comm.allGatherV(Buffer.of(own), Buffer.of(all), counts);
    return distinct(all);
  }

  private static long[] distinct(long[] indices) {
    return Arrays.stream(indices).sorted().distinct().toArray();
  }

  /** Returns, for each row of the union, this rank's rows that add to it. */
  private static List<List<Integer>> sourcesOf(long[] union, long[] indices) {
    List<List<Integer>> sources =
        Stream.<List<Integer>>generate(ArrayList::new).limit(union.length).toList();
    for (int row = 0; row < indices.length; row++) {
      sources.get(Arrays.binarySearch(union, indices[row])).add(row);
    }
    return sources;
  }

  /** One operation takes sums of equally many terms, so sums go by the next power of two. */
  private static Buffer spread(
      Communicator comm, long width, List<List<Integer>> sources, Buffer values, Buffer sums) {
    var targetsByTerms = new TreeMap<Integer, List<Integer>>();
    for (int row = 0; row < sources.size(); row++) {
      int terms = Integer.highestOneBit(2 * sources.get(row).size() - 1);
      if (!sources.get(row).isEmpty()) {
        targetsByTerms.computeIfAbsent(terms, _ -> new ArrayList<>()).add(row);
      }
    }
    LocalOperations local = comm.local();
    try (var scratch = new Scratch(comm, values.isOnDevice())) {
      targetsByTerms.forEach(
          (terms, targets) -> {
            int[] rows = new int[targets.size() * terms];
            Arrays.setAll(rows, i -> termOf(sources.get(targets.get(i / terms)), i % terms));
            Buffer from = values;
            if (terms > 1) {
              from = scratch.get(values.type(), targets.size() * width);
              local.sumRows(width, values, rows, terms, null, from);
              rows = IntStream.range(0, targets.size()).toArray();
            }
            local.copyRows(
                width, from, rows, sums, targets.stream().mapToInt(row -> row).toArray());
          });
    }
    return sums;
  }

  private static int termOf(List<Integer> rows, int term) {
    return term < rows.size() ? rows.get(term) : -1;
  }
}

package io.jccl.train;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.MismatchException;
import io.jccl.ReduceOp;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Lets ranks check their arguments together, before a series of calls. All go on or all throw, and
 * the communicator stays usable.
 */
final class Agreement {
  private Agreement() {}

  /**
   * Collectively checks arguments.
   *
   * @param check throws for a bad argument, and else describes in lines what must be alike on all
   * @throws IllegalArgumentException on all ranks, if it threw one on any
   * @throws MismatchException on all ranks, if their descriptions differ
   */
  static void require(Communicator comm, String call, Supplier<String> check) {
    String own;
    boolean refused = false;
    try {
      own = call + "\n" + check.get();
    } catch (IllegalArgumentException e) {
      own = String.valueOf(e.getMessage());
      refused = true;
    }
    long hash = hashOf(own);
    long[] highest = {refused ? comm.size() - comm.rank() : 0, hash, ~hash};
    comm.allReduce(Buffer.of(highest), ReduceOp.MAX);
    if (highest[0] > 0) {
      int first = comm.size() - (int) highest[0];
      throw new IllegalArgumentException(
          "%s: on rank %s, %s".formatted(call, first, textOf(comm, first, own)));
    }
    if (highest[1] != ~highest[2]) {
      throw mismatch(comm, call, own);
    }
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  static void check(boolean condition, String complaint, Object... values) {
    if (!condition) {
      throw new IllegalArgumentException(complaint.formatted(values));
    }
  }

  private static MismatchException mismatch(Communicator comm, String call, String own) {
    String first = textOf(comm, 0, own);
    int[] odd = {own.equals(first) ? comm.size() : comm.rank()};
    comm.allReduce(Buffer.of(odd), ReduceOp.MIN);
    List<String> ours = (first + "\nnothing more").lines().toList();
    List<String> theirs = (textOf(comm, odd[0], own) + "\nnothing more").lines().toList();
    int line =
        IntStream.range(0, ours.size())
            .filter(i -> !ours.get(i).equals(theirs.get(i)))
            .findFirst()
            .orElseThrow();
    return new MismatchException(
        "%s: rank 0 has %s, but rank %s has %s. All ranks must have the same."
            .formatted(call, ours.get(line), odd[0], theirs.get(line)));
  }

  private static String textOf(Communicator comm, int root, String own) {
    byte[] bytes = own.getBytes(UTF_8);
    int[] length = {bytes.length};
    comm.broadcast(Buffer.of(length), root);
    bytes = Arrays.copyOf(bytes, length[0]);
    comm.broadcast(Buffer.of(bytes), root);
    return new String(bytes, UTF_8);
  }

  /** FNV-1a. A string's own hash is the same for many pairs of numbers. */
  private static long hashOf(String text) {
    return text.chars()
        .asLongStream()
        .reduce(0xcbf29ce484222325L, (h, c) -> (h ^ c) * 0x100000001b3L);
  }
}

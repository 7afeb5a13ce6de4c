package io.jccl.parallel;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.MismatchException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/**
 * Collective steps that succeed on all ranks, or throw on all and leave the communicator usable.
 */
final class Together {
  private static final char DONE = '+';
  private static final char REFUSED = '?';
  private static final char FAILED = '!';

  private Together() {}

  /** A rank's work, with a result that it tells the others. */
  interface Step {
    String run() throws IOException;
  }

  /** Compares all ranks' descriptions of a call, which throw for a bad argument. */
  static void agree(Communicator comm, String call, Supplier<String> description) {
    List<String> all = run(comm, call, () -> call + " " + description.get());
    for (int rank = 1; rank < all.size(); rank++) {
      if (!all.get(rank).equals(all.getFirst())) {
        throw new MismatchException(
            "Rank 0 called %s, but rank %s called %s. All ranks must call the same."
                .formatted(all.getFirst(), rank, all.get(rank)));
      }
    }
  }

  /** Has rank 0 do something, and gives all ranks the result. */
  static String onFirst(Communicator comm, String call, Step step) {
    return run(comm, call, () -> comm.rank() == 0 ? step.run() : "").getFirst();
  }

  /** Has every rank do something, and returns their results. */
  static List<String> run(Communicator comm, String call, Step step) {
    String own;
    Exception cause = null;
    try {
      own = DONE + step.run();
    } catch (IllegalArgumentException e) {
      own = REFUSED + String.valueOf(e.getMessage());
      cause = e;
    } catch (Exception e) {
      own = FAILED + (e instanceof JcclException ? String.valueOf(e.getMessage()) : e.toString());
      cause = e;
    }
    List<String> results = new ArrayList<>();
    for (String outcome : allGather(comm, own)) {
      if (outcome.charAt(0) != DONE) {
        String message = "%s: on rank %s, %s".formatted(call, results.size(), outcome.substring(1));
        RuntimeException failure =
            outcome.charAt(0) == REFUSED
                ? new IllegalArgumentException(message)
                : new JcclException(message);
        if (cause != null) {
          failure.addSuppressed(cause);
        }
        throw failure;
      }
      results.add(outcome.substring(1));
    }
    return results;
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  static void require(boolean condition, String complaint, Object... values) {
    if (!condition) {
      throw new IllegalArgumentException(complaint.formatted(values));
    }
  }

  private static List<String> allGather(Communicator comm, String own) {
    byte[] bytes = own.getBytes(UTF_8);
    long[] lengths = new long[comm.size()];
    comm.allGather(Buffer.of(new long[] {bytes.length}), Buffer.of(lengths));
    byte[] all = new byte[Math.toIntExact(Arrays.stream(lengths).sum())];
    comm.allGatherV(Buffer.of(bytes), Buffer.of(all), lengths);
    List<String> texts = new ArrayList<>();
    int at = 0;
    for (long length : lengths) {
      texts.add(new String(all, at, (int) length, UTF_8));
      at += (int) length;
    }
    return texts;
  }
}

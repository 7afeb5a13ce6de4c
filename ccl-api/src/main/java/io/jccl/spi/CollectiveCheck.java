package io.jccl.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.MismatchException;
import io.jccl.ReduceOp;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Steps that succeed on all ranks, or throw on all and leave the communicator usable.
 *
 * @param allGather gives every rank the bytes of all
 */
public record CollectiveCheck(
    Function<byte[], List<byte[]>> allGather, IntFunction<String> nameOf) {
  private static final byte DONE = 0;
  private static final byte REFUSED = 1;
  private static final byte FAILED = 2;

  /** A rank's work, with a result that it tells the others. */
  public interface Step<T> {
    T run() throws IOException;
  }

  /**
   * How a step went on each rank.
   *
   * @param troubles such as "on rank 1, the disk is full"; empty where it succeeded
   * @param own what it threw on this rank, if anything
   */
  public record Outcomes(
      List<byte[]> values, List<String> troubles, BitSet refused, @Nullable Exception own) {
    /** Returns the trouble of the first of some ranks that has any. */
    public Optional<String> firstTrouble(IntPredicate among) {
      for (int rank = 0; rank < troubles.size(); rank++) {
        if (!troubles.get(rank).isEmpty() && among.test(rank)) {
          return Optional.of(troubles.get(rank));
        }
      }
      return Optional.empty();
    }
  }

  /** Takes a step, and tells all ranks how it went. */
  public Outcomes attempt(Step<byte[]> step) {
    byte[] own;
    Exception thrown = null;
    try {
      own = tagged(DONE, step.run());
    } catch (Exception e) {
      thrown = e;
      boolean isRefusal = e instanceof IllegalArgumentException;
      String text =
          isRefusal || e instanceof JcclException ? String.valueOf(e.getMessage()) : e.toString();
      own = tagged(isRefusal ? REFUSED : FAILED, text.getBytes(UTF_8));
    }
    var outcomes = new Outcomes(new ArrayList<>(), new ArrayList<>(), new BitSet(), thrown);
    for (byte[] tagged : allGather.apply(own)) {
      int rank = outcomes.values.size();
      byte[] value = Arrays.copyOfRange(tagged, 1, tagged.length);
      outcomes.values.add(value);
      outcomes.troubles.add(
          tagged[0] == DONE ? "" : "on " + nameOf.apply(rank) + ", " + new String(value, UTF_8));
      outcomes.refused.set(rank, tagged[0] == REFUSED);
    }
    return outcomes;
  }

  /**
   * Takes a step, and returns all ranks' results.
   *
   * @throws IllegalArgumentException on all ranks, if that is what the first to fail threw
   * @throws JcclException on all ranks, if it threw anything else
   */
  public List<byte[]> everywhere(String call, Step<byte[]> step) {
    Outcomes outcomes = attempt(step);
    String trouble = outcomes.firstTrouble(_ -> true).orElse(null);
    if (trouble == null) {
      return outcomes.values;
    }
    RuntimeException failure =
        outcomes.refused.get(outcomes.troubles.indexOf(trouble))
            ? new IllegalArgumentException(call + ": " + trouble)
            : new JcclException(call + ": " + trouble);
    if (outcomes.own != null) {
      failure.addSuppressed(outcomes.own);
    }
    throw failure;
  }

  /** Does {@link #everywhere} on a communicator, with text for results. */
  public static List<String> onAll(Communicator comm, String call, Step<String> step) {
    return new CollectiveCheck(
            own -> allGather(comm::allGather, comm.size(), own), rank -> "rank " + rank)
        .everywhere(call, () -> step.run().getBytes(UTF_8)).stream()
            .map(bytes -> new String(bytes, UTF_8))
            .toList();
  }

  /** Returns this rank's own result of a step, or throws as {@link #everywhere} does. */
  public static <T> T locally(Communicator comm, String call, Step<T> step) {
    var own = new FutureTask<>(step::run);
    own.run();
    boolean passed = own.state() == Future.State.SUCCESS;
    int[] failed = {passed ? 0 : 1};
    comm.allReduce(Buffer.of(failed), ReduceOp.MAX);
    if (failed[0] == 1) {
      var _ = onAll(comm, call, () -> passed ? "" : rethrow(own.exceptionNow()));
    }
    return own.resultNow();
  }

  /** Has rank 0 do something, and gives all ranks the result. */
  public static String onFirst(Communicator comm, String call, Step<String> step) {
    return onAll(comm, call, () -> comm.rank() == 0 ? step.run() : "").getFirst();
  }

  /**
   * Checks the arguments of a series of calls. If all is well, that takes one small allreduce.
   *
   * @param check throws for a bad argument, and else describes in lines what must be alike on all
   * @throws MismatchException on all ranks, if their descriptions differ
   */
  public static void requireSame(Communicator comm, String call, Supplier<String> check) {
    var own = new FutureTask<>(() -> call + "\n" + check.get());
    own.run();
    boolean passed = own.state() == Future.State.SUCCESS;
    long hash = passed ? hashOf(own.resultNow()) : 0;
    long[] highest = {passed ? 0 : 1, hash, ~hash};
    comm.allReduce(Buffer.of(highest), ReduceOp.MAX);
    if (highest[0] == 0 && highest[1] == ~highest[2]) {
      return;
    }
    List<String> all =
        onAll(comm, call, () -> passed ? own.resultNow() : rethrow(own.exceptionNow()));
    int odd =
        IntStream.range(0, all.size())
            .filter(r -> !all.get(r).equals(all.getFirst()))
            .min()
            .orElseThrow();
    List<String> ours = (all.getFirst() + "\nnothing more").lines().toList();
    List<String> theirs = (all.get(odd) + "\nnothing more").lines().toList();
    int line =
        IntStream.range(0, ours.size())
            .filter(i -> !ours.get(i).equals(theirs.get(i)))
            .min()
            .orElseThrow();
    throw new MismatchException(
        "%s: rank 0 has %s, but rank %s has %s. All ranks must have the same."
            .formatted(call, ours.get(line), odd, theirs.get(line)));
  }

  /** Throws an IllegalArgumentException unless a condition holds. */
  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  public static void require(boolean condition, String complaint, Object... values) {
    if (!condition) {
      throw new IllegalArgumentException(complaint.formatted(values));
    }
  }

  /** Gives every rank the bytes of all, through two allgathers of equal blocks. */
  public static List<byte[]> allGather(BiConsumer<Buffer, Buffer> call, int size, byte[] own) {
    int[] lengths = new int[size];
    call.accept(Buffer.of(new int[] {own.length}), Buffer.of(lengths));
    int width = Arrays.stream(lengths).max().orElseThrow();
    byte[] all = new byte[Math.multiplyExact(width, size)];
    call.accept(Buffer.of(Arrays.copyOf(own, width)), Buffer.of(all));
    return IntStream.range(0, size)
        .mapToObj(rank -> Arrays.copyOfRange(all, rank * width, rank * width + lengths[rank]))
        .toList();
  }

  /** FNV-1a. A string's own hash is the same for many pairs of numbers. */
  public static long hashOf(String text) {
    long hash = 0xcbf29ce484222325L;
    for (int i = 0; i < text.length(); i++) {
      hash = (hash ^ text.charAt(i)) * 0x100000001b3L;
    }
    return hash;
  }

  private static String rethrow(Throwable thrown) {
    throw thrown instanceof RuntimeException e ? e : new JcclException(thrown.toString(), thrown);
  }

  private static byte[] tagged(byte tag, byte[] value) {
    return ByteBuffer.allocate(1 + value.length).put(tag).put(value).array();
  }
}

package io.jccl;

import io.jccl.spi.Connector;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.ServiceLoader;
import java.util.stream.IntStream;

/**
 * One rank's membership of a group of ranks that make collective calls together.
 *
 * {@snippet :
 * try (Communicator comm = Communicator.connect()) {
 *   comm.allReduce(Buffer.of(gradient), ReduceOp.AVG);
 * }
 * }
 *
 * <p>Any thread may use a communicator, but only one at a time may issue a collective call: a
 * second gets an {@link IllegalStateException}. Communicators advance independently of each other,
 * and many ranks may share one JVM.
 */
public interface Communicator extends Collectives, AutoCloseable {
  /**
   * Joins the job that the environment describes, as {@code jccl run}, mpiexec, srun, torchrun or a
   * Kubernetes indexed Job sets it up. The caller closes the result.
   *
   * @throws IllegalArgumentException if a setting is missing or has a bad value
   * @throws JcclException if the ranks do not all meet in time, or disagree on their settings
   */
  static Communicator connect() {
    return connect(Config.builder().build());
  }

  /**
   * Joins a job, and returns once all its ranks have.
   *
   * @throws IllegalArgumentException if a setting is missing or has a bad value
   * @throws JcclException if the ranks do not all meet in time, or disagree on their settings
   */
  static Communicator connect(Config config) {
    return ServiceLoader.load(Connector.class, Communicator.class.getClassLoader())
        .findFirst()
        .orElseThrow(
            () -> new JcclException("JCCL has no runtime: add the dependency io.jccl:ccl-runtime."))
        .connect(config.settings(), config.store());
  }

  /** Does {@link #join(Config)} on the job that the environment describes. */
  static Communicator join() {
    return join(Config.builder().build());
  }

  /**
   * Asks a running job to take this process in, and returns the communicator of the {@link #grow}
   * that does. It needs the job's rendezvous and secret, but no rank or size. With {@code
   * JCCL_JOIN=true}, {@link #connect} does this too.
   *
   * @throws IllegalArgumentException if a setting is missing or has a bad value
   * @throws JcclTimeoutException if the job does not grow within the connect timeout
   * @throws JcclException if the job has another version, or other settings that ranks must share
   */
  static Communicator join(Config config) {
    return connect(config.joining());
  }

  /**
   * Makes a job of this process alone, with rank r on GPU r, as {@code ncclCommInitAll} does. See
   * {@link #connectGpus(List)}.
   */
  static List<Communicator> connectGpus(int gpus) {
    return GpuRanks.alone(gpus);
  }

  /**
   * Joins a job as several ranks, and makes their first device call, both of which wait for all
   * ranks. So one thread can drive them from then on: in the CUDA mode {@code kernel} by calls on
   * streams, and in any mode by {@link #async} ones. The caller closes them.
   *
   * <p>Other processes of the job call this too, or begin with {@code on(stream).barrier()}.
   *
   * @throws IllegalArgumentException if a setting is missing or has a bad value
   * @throws JcclException if the ranks do not all meet in time, or a GPU cannot be used
   */
  static List<Communicator> connectGpus(List<Config> ranks) {
    return GpuRanks.connect(ranks);
  }

  /** Returns this rank's number, from 0 to {@code size() - 1}. */
  int rank();

  /** Returns the number of ranks. */
  int size();

  /**
   * Returns the node of a rank. A node is the ranks that share memory; nodes are numbered from 0 in
   * the order of their lowest ranks.
   */
  int nodeOf(int rank);

  /** Returns this rank's place among this communicator's ranks on its node, from 0. */
  default int localRank() {
    return (int) IntStream.range(0, rank()).filter(r -> nodeOf(r) == nodeOf(rank())).count();
  }

  /** Returns the number of this communicator's ranks on this rank's node. */
  default int localSize() {
    return (int) IntStream.range(0, size()).filter(r -> nodeOf(r) == nodeOf(rank())).count();
  }

  /** Returns the name that errors and timelines show: "world" for that of {@link #connect}. */
  default String name() {
    return toString();
  }

  /**
   * Changes the {@link #name} on this rank. Communicators made from this one later are named after
   * it.
   *
   * @throws IllegalArgumentException if it is blank, or has a control character
   */
  default void setName(String name) {
    throw new UnsupportedOperationException();
  }

  /**
   * Allocates a zeroed buffer that the ranks of this node can read without a copy. Where shared
   * memory is short, the buffer is plain native memory. The call is local, not collective. The
   * buffer lives until it or this communicator is closed.
   */
  Buffer allocate(DataType type, long count);

  /**
   * Returns this rank's GPU: the one that {@code JCCL_CUDA_DEVICE} names or else, going round those
   * that are visible, the one at this rank's place in its node. A communicator from {@link #split}
   * has its parent's. The call is local, not collective.
   *
   * @throws JcclException with the reason and the fix, if CUDA cannot be used
   */
  Device device();

  /**
   * Collectively divides the ranks into new communicators, one per colour.
   *
   * @param color which communicator to join; negative to join none
   * @param key orders the new ranks; ties keep their old order
   * @return the new communicator, which the caller closes; empty for a negative colour
   */
  Optional<Communicator> split(int color, int key);

  /** Collectively makes a second communicator of the same ranks, which the caller closes. */
  Communicator duplicate();

  /**
   * Collectively makes a communicator of some ranks, in the order of their list. Ranks may pass
   * different lists, if those have no rank in common.
   *
   * @return the new communicator, which the caller closes; empty if this rank is not in its list
   * @throws MismatchException on those who would be in it, if their lists differ
   */
  Optional<Communicator> select(int... ranks);

  /**
   * Makes a communicator of some ranks, in the order of their list, which the caller closes. Only
   * they call this, each with the same list. It is no collective call, and the others may be in
   * one. Two ranks make the groups that they share in the same order.
   *
   * @throws IllegalArgumentException unless the list has different ranks, this one among them
   * @throws MismatchException if their lists differ, which fails this communicator
   */
  default Communicator group(int... ranks) {
    throw new UnsupportedOperationException();
  }

  /** Collectively makes a communicator for each node, which the caller closes. */
  default Communicator splitByNode() {
    return split(nodeOf(rank()), rank()).orElseThrow();
  }

  /**
   * Does {@link #allToAllV(Buffer, long[], Buffer, long[])} where no rank knows what it will get.
   * The counts go first, in a call of their own, and the result is allocated where the input lies.
   *
   * @throws IllegalArgumentException on all ranks, if one's counts do not fit its input
   */
  default Received allToAllV(Buffer in, long[] sendCounts) {
    return Received.exchange(this, in, sendCounts);
  }

  /**
   * Returns the number that one of this communicator's ranks has in another, if it is a member. The
   * call is local, and works on communicators that have failed or are closed.
   *
   * @throws IllegalArgumentException unless both stem from the same {@link #connect} or {@link
   *     #join}
   */
  OptionalInt translate(int rank, Communicator other);

  /**
   * Collectively makes a window of zeros in host memory, which the caller closes.
   *
   * @param count this rank's elements, which may be none
   */
  Window createWindow(DataType type, long count);

  /** Returns this rank's counters, with the traffic of helpers such as gradients and arrays. */
  Counters counters();

  /**
   * Fails the communicator on all ranks, unless it has failed or is closed already. Calls in
   * progress and later ones throw a {@link RankFailedException} with the reason. It waits for
   * nobody, and any thread may call it at any time. Helpers that were given this communicator, such
   * as gradients, fail with it; the program's other communicators go on.
   */
  void abort(String reason);

  /**
   * Does {@link #abort} on every communicator that this rank has from the same {@link #connect}.
   */
  default void abortAll(String reason) {
    abort(reason);
  }

  /**
   * Returns what calls throw, if this rank knows that the communicator has failed. It waits for
   * nobody, and any thread may call it at any time. A failure that it returns counts as reported.
   */
  default Optional<JcclException> failure() {
    throw new UnsupportedOperationException();
  }

  /**
   * Returns whether all surviving ranks pass true. All of them get the same answer, even if the
   * communicator has failed, or ranks die meanwhile.
   *
   * <p>A rank survives unless it has died, has closed, or is silent for the liveness timeout. All
   * survivors call this and {@link #shrink} in the same order. If one waits for this rank in
   * another call instead, on any communicator, that call throws within seconds.
   *
   * @throws JcclTimeoutException if a survivor does not come within the call timeout
   * @throws RankFailedException if the others have gone on without this rank
   */
  boolean agree(boolean vote);

  /**
   * Returns a new communicator of the survivors, in their old order, which the caller closes. They
   * are found, and the call fails, as in {@link #agree}; {@link #translate} gives their new ranks.
   * This communicator stays as it is, and so do its buffers until it is closed.
   */
  Communicator shrink();

  /**
   * Collectively returns a new communicator, which the caller closes: these ranks in their order,
   * and then whoever has asked to {@link #join}. It waits for no process that has not asked yet,
   * and leaves out one that dies meanwhile. This communicator stays as it is.
   *
   * <p>It takes its turn among the calls of {@link #agree}, so all survivors return or all throw.
   * If anyone has joined, {@link #abortAll} on one of the two does not reach the other.
   *
   * @throws JcclException if this communicator has failed; {@link #shrink} it first
   */
  default Communicator grow() {
    throw new UnsupportedOperationException();
  }

  /**
   * Returns how many processes seem to be waiting to {@link #join}. The call is local, and any
   * thread may make it. It asks at the rendezvous, which takes up to a second.
   */
  default int joinRequests() {
    return 0;
  }

  /**
   * Finishes pending requests, waits until the other ranks have finished the collective calls that
   * this one made, and frees everything. Closing twice is harmless.
   *
   * @throws JcclException if the communicator has failed and no call has reported it yet
   */
  @Override
  void close();
}

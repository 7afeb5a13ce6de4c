package io.jccl;

import java.util.Optional;

/**
 * Memory on each rank that all ranks read and write, whatever its owner is doing. It comes from
 * {@link Communicator#createWindow}. Any number of threads may use it at once.
 *
 * <p>Offsets count elements of a rank's part. The caller's buffers may be on the host or on the
 * device, and are the caller's again on return. A write is sure to have arrived only after a {@link
 * #flush}, a {@link #fence} or the release of a lock. Until then, reads and other writes of the
 * same elements race with it, except that {@link #accumulate}, {@link #fetchAndAdd} and {@link
 * #compareAndSwap} are atomic for each element, and keep a thread's order, among themselves.
 *
 * <p>A bad rank, type or range is an {@link IllegalArgumentException}, and changes nothing. Other
 * failures are the communicator's. A call on {@link Messages#NOBODY} does nothing, and gives 0.
 */
public interface Window extends AutoCloseable {
  /** Returns the number of elements that a rank has. */
  long count(int rank);

  /** Returns this rank's part, which lives as long as the window. */
  Buffer local();

  /**
   * Returns a rank's part, to read and write in place, if it is in memory that this rank shares.
   */
  Optional<Buffer> direct(int rank);

  /** Writes elements. */
  void put(Buffer data, int rank, long offset);

  /** Reads elements, and returns with them. */
  void get(Buffer into, int rank, long offset);

  /**
   * Sets elements to {@code element op data}. The window's type must be built in, and the operator
   * one of {@link ReduceOp#builtIn} other than AVG.
   */
  void accumulate(Buffer data, ReduceOp op, int rank, long offset);

  /** Adds to an element of a window of 32-bit or 64-bit integers, and returns what it was. */
  long fetchAndAdd(long value, int rank, long offset);

  /** Replaces such an element if it is as expected, and returns what it was. */
  long compareAndSwap(long expected, long value, int rank, long offset);

  /**
   * Does {@link #put}, and signals the rank once this and all earlier writes have arrived there.
   */
  void putAndSignal(Buffer data, int rank, long offset);

  /** Waits for a signal from a rank, and uses it up. */
  void awaitSignal(int source);

  /** Waits until this rank's writes to a rank have arrived. */
  void flush(int rank);

  /** Waits until all of this rank's writes have arrived. */
  void flush();

  /** Collectively waits until all ranks' writes so far have arrived, and are visible. */
  void fence();

  /**
   * Locks a rank's part against all other holders. Locks are granted in order, and not reentrant.
   *
   * @throws RankFailedException if a holder has closed the window, or its communicator, instead of
   *     releasing the lock
   */
  Lock lockExclusive(int rank);

  /** Locks a rank's part against exclusive holders. */
  Lock lockShared(int rank);

  /**
   * Collectively waits as a {@link #fence} does, and frees the memory. It matches only other ranks'
   * closing of this window. Closing the communicator frees it too, and closing twice is harmless.
   */
  @Override
  void close();

  /** A lock that is held. It binds only those who take it. */
  interface Lock extends AutoCloseable {
    /** Flushes, and releases the lock. Closing twice is harmless. */
    @Override
    void close();
  }
}

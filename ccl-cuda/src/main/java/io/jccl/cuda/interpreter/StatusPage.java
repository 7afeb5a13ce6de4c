package io.jccl.cuda.interpreter;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.runtime.control.LaunchLog.Launch;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The host's view of the page in which kernels report, as layout.cuh has it. Any thread may use it,
 * with no call of the driver, even after the communicator has closed.
 */
final class StatusPage {
  private static final VarHandle WORD = JAVA_LONG.varHandle();
  private static final int PAGE = 4096;
  private static final int LINE = 128;

  private static final long ABORT = 0;
  private static final long ABORT_MESSAGES = Long.BYTES;
  private static final long OVERLAPPED = LINE;
  private static final long LOG = 2 * LINE;
  private static final int LOGGED_LAUNCHES = 32;
  private static final long CHANNELS = 6 * LINE;

  // The words of a channel.
  private static final int ENDED = 0;
  private static final int ENDED_CALL = 1;
  private static final int SUCCEEDED_CALL = 2;
  private static final int SLOW_LAUNCH = 3;
  private static final int SLOW_CALL = 4;
  private static final int HEARTBEAT = 5;
  private static final int FAILED_CALL = 6;
  private static final int MISMATCH_PEER = 7;
  private static final int EXPECTED_COUNT = 8;
  private static final int FOUND_COUNT = 9;
  private static final int REASON = 10;

  private static final int OUTCOME_BITS = 2;
  private static final int FAILED_REPLAY = 2;

  private final MemorySegment page = Arena.ofAuto().allocate(2 * PAGE, PAGE);

  MemorySegment segment() {
    return page;
  }

  /** Makes the kernels of collective calls give up their waits, for good. */
  void abortCalls() {
    WORD.setVolatile(page, ABORT, 1L);
  }

  /** Likewise for those of messages too. */
  void abort() {
    abortCalls();
    WORD.setVolatile(page, ABORT_MESSAGES, 1L);
  }

  /** Returns a call that ran at the same time as another, or 0. */
  long overlappedCall() {
    return word(OVERLAPPED);
  }

  /** Returns whether a channel is through with an eager call, in success or not. */
  boolean hasEnded(int channel, long call) {
    return word(channel, ENDED_CALL) >= call;
  }

  boolean hasSucceeded(int channel, long call) {
    return word(channel, SUCCEEDED_CALL) >= call;
  }

  long endedLaunches(int channel) {
    return word(channel, ENDED) >>> OUTCOME_BITS;
  }

  boolean endedWithFailedReplay(int channel) {
    return outcome(channel) == FAILED_REPLAY;
  }

  /** Returns whether a channel is in a launch that has had to wait, or has run for long. */
  boolean isSlow(int channel) {
    return word(channel, SLOW_LAUNCH) > endedLaunches(channel);
  }

  long slowCall(int channel) {
    return word(channel, SLOW_CALL);
  }

  /** Returns a number that changes as long as a slow channel runs. */
  long heartbeat(int channel) {
    return word(channel, HEARTBEAT);
  }

  /** Returns the rank that a slow channel last waited for, or -1. */
  int awaitedPeer(int channel) {
    return (int) heartbeat(channel);
  }

  Optional<KernelFault> finding(int channel) {
    if (outcome(channel) == 0 || word(channel, FAILED_CALL) == 0) {
      return Optional.empty();
    }
    long call = word(channel, FAILED_CALL);
    int reason = (int) word(channel, REASON);
    return Optional.of(
        reason == 0
            ? new KernelFault.Mismatch(
                call,
                (int) word(channel, MISMATCH_PEER),
                word(channel, EXPECTED_COUNT),
                word(channel, FOUND_COUNT))
            : new KernelFault.Refusal(
                call,
                reason,
                word(channel, REASON + 1),
                word(channel, REASON + 2),
                word(channel, REASON + 3),
                word(channel, REASON + 4)));
  }

  /**
   * Returns the last launches of channel 0, which has a part in all, with 32 bits of each number.
   */
  List<Launch> log() {
    List<Launch> launches = new ArrayList<>();
    for (int i = 0; i < LOGGED_LAUNCHES; i++) {
      long call = word(LOG + 2L * i * Long.BYTES);
      long history = word(LOG + (2L * i + 1) * Long.BYTES);
      long number = call >>> Integer.SIZE;
      if (number != 0 && number == history >>> Integer.SIZE) {
        launches.add(new Launch(number, Integer.toUnsignedLong((int) call), (int) history));
      }
    }
    return launches;
  }

  private long outcome(int channel) {
    return word(channel, ENDED) & ((1 << OUTCOME_BITS) - 1);
  }

  private long word(int channel, int index) {
    return word(CHANNELS + (long) channel * LINE + (long) index * Long.BYTES);
  }

  private long word(long offset) {
    return (long) WORD.getAcquire(page, offset);
  }
}

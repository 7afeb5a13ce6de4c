package io.jccl.cuda.interpreter;

import io.jccl.runtime.control.LaunchLog;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.device.Accelerator.Host;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.spi.Backoff;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Joins the kernels to the supervisor: what they find becomes the communicator's failure, and its
 * failure ends their waits. It makes no call of the driver. Safe for many threads.
 */
final class KernelMonitor implements LaunchLog {
  private static final int NONE = -1;
  private static final long PAUSE_NANOS = 100_000;

  /** By then, a kernel that has not started is sure to see the abort when it does. */
  private static final long ABORT_NANOS = 200_000_000;

  private final StatusPage page;
  private final int channels;
  private final Supervisor supervisor;
  private final TrafficCounters traffic;
  private final Map<Long, Replay> captured = new ConcurrentHashMap<>();
  private final AtomicBoolean hasReported = new AtomicBoolean();
  private final AtomicLong blocksAtLastThrow = new AtomicLong();
  private volatile long cancelledCall;
  private long firstCancel;
  private long lastTick = System.nanoTime();

  KernelMonitor(StatusPage page, int channels, Host host) {
    this.page = page;
    this.channels = channels;
    this.supervisor = host.supervisor();
    this.traffic = host.links().traffic();
  }

  void noteCapture(long call, long timeoutNanos) {
    captured.put(call, new Replay(call, timeoutNanos));
  }

  boolean hasCaptures() {
    return !captured.isEmpty();
  }

  /** Waits until so many channels have done an eager call, or the idle strategy throws. */
  void await(long call, int usedChannels, IdleStrategy idleStrategy) {
    for (int channel = 0; channel < usedChannels; channel++) {
      while (!page.hasSucceeded(channel, call)) {
        reportFindings();
        idleStrategy.idle(page.isSlow(channel) ? page.awaitedPeer(channel) : IdleStrategy.NOBODY);
      }
    }
    idleStrategy.reset();
  }

  /** Aborts the kernels, and waits until that of an eager call has let go of its buffers. */
  void cancel(long call, int usedChannels) {
    page.abortCalls();
    if (cancelledCall == 0) {
      firstCancel = System.nanoTime();
      cancelledCall = call;
    }
    long signs = signsOfLife();
    long lastSign = firstCancel;
    for (int channel = 0; channel < usedChannels; channel++) {
      // A kernel that is silent has not started, or its GPU has faulted.
      while (!page.hasEnded(channel, call) && System.nanoTime() - lastSign < ABORT_NANOS) {
        LockSupport.parkNanos(PAUSE_NANOS);
        if (signs != signsOfLife()) {
          signs = signsOfLife();
          firstCancel = System.nanoTime();
          lastSign = firstCancel;
        }
      }
    }
  }

  /** Is called on every tick of the supervisor. */
  void supervise() {
    reportFindings();
    if (supervisor.hasFailed()) {
      page.abort();
    }
    long now = System.nanoTime();
    int channel = slowReplayChannel();
    if (channel != NONE && page.awaitedPeer(channel) >= 0) {
      traffic.addWait(page.awaitedPeer(channel), now - lastTick);
    }
    lastTick = now;
  }

  /** Throws if a replay has failed since it last did. The replays must have ended. */
  void checkReplays() {
    boolean hasFailed = false;
    for (int channel = 0; channel < channels; channel++) {
      hasFailed |= page.endedWithFailedReplay(channel);
    }
    long blocks = endedBlocks();
    if (!(hasFailed || (hasCaptures() && page.overlappedCall() != 0))
        || blocksAtLastThrow.getAndSet(blocks) == blocks) {
      return;
    }
    // A mismatch is only suspected for a moment, in which its cause may become known.
    Backoff.until(
        () -> {
          reportFindings();
          return supervisor.hasFailed() || cancelledCall != 0;
        });
    throw supervisor.hasFailed()
        ? supervisor.exceptionFor("a replay of a graph")
        : supervisor.exceptionFor("a replay before call", cancelledCall);
  }

  /** Returns a number that changes whenever a kernel reports anything. */
  long signsOfLife() {
    long sum = 0;
    for (int channel = 0; channel < channels; channel++) {
      sum += page.endedLaunches(channel) + page.heartbeat(channel);
    }
    return sum;
  }

  @Override
  public long endedBlocks() {
    long sum = 0;
    for (int channel = 0; channel < channels; channel++) {
      sum += page.endedLaunches(channel);
    }
    return sum;
  }

  @Override
  public List<Launch> recent() {
    return page.log();
  }

  @Override
  public Optional<Replay> slowReplay() {
    int channel = slowReplayChannel();
    return channel == NONE
        ? Optional.empty()
        : Optional.ofNullable(captured.get(page.slowCall(channel)));
  }

  private int slowReplayChannel() {
    for (int channel = 0; channel < channels && hasCaptures(); channel++) {
      if (page.isSlow(channel) && captured.containsKey(page.slowCall(channel))) {
        return channel;
      }
    }
    return NONE;
  }

  private void reportFindings() {
    long overlapped = page.overlappedCall();
    if (overlapped != 0 && hasReported.compareAndSet(false, true)) {
      supervisor.giveUp(
          ("call #%s ran on its GPU at the same time as another. The launch of a graph must be"
                  + " ordered with the communicator's other device calls.")
              .formatted(overlapped),
          null);
    }
    for (int channel = 0; channel < channels && !hasReported.get(); channel++) {
      KernelFault found = page.finding(channel).orElse(null);
      if (found != null && hasReported.compareAndSet(false, true)) {
        found.reportTo(supervisor);
      }
    }
  }
}

package io.jccl.runtime.control;

import static java.util.Objects.requireNonNull;

import io.jccl.runtime.control.ControlMessage.Heartbeat;
import io.jccl.runtime.control.ControlMessage.Lost;
import io.jccl.runtime.control.Loss.Cause;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Which of a job's ranks are lost, as one of them knows it. A rank watches its {@link Overlay}
 * neighbours and whomever it talks to, and passes on what it learns. A loss is final: a rank that
 * hears of its own stops, so a wrong suspicion costs a rank but never splits opinion.
 *
 * <p>It is a state machine, with no thread, socket or clock of its own.
 */
final class FailureDetector {
  /** A longer gap between ticks is a pause of this process, which says nothing about its peers. */
  static final long LONGEST_TICK_NANOS = 250_000_000;

  private static final int HEARTBEATS_IN_A_TIMEOUT = 8;

  private final int rank;
  private final int size;
  private final long livenessNanos;
  private final Network network;
  private final Consumer<Loss> listener;
  private final Map<Integer, Long> lastHeard = new HashMap<>();
  private final Map<Integer, Loss> losses = new LinkedHashMap<>();
  private final BitSet lost = new BitSet();
  private final BitSet probed = new BitSet();
  private final BitSet confirmed = new BitSet();
  private final List<Loss> news = new ArrayList<>();
  private BitSet neighbours = new BitSet();
  private boolean isUrgent = true;
  private long now;
  private long lastTick;
  private long lastHeartbeat;

  /** Connections to other ranks, each made by the first message for it. */
  interface Network extends ControlMessage.Sender {
    /** Hangs up, after a last message if there is a connection. */
    void disconnect(int peer, ControlMessage last);
  }

  FailureDetector(
      int rank,
      int size,
      long livenessNanos,
      long clock,
      Network network,
      Consumer<Loss> listener) {
    this.rank = rank;
    this.size = size;
    this.livenessNanos = livenessNanos;
    this.lastTick = clock;
    this.network = network;
    this.listener = listener;
  }

  /** Returns how long this rank has been running, as of the last tick. */
  long now() {
    return now;
  }

  /** Returns the lost ranks, in a set that the caller does not change. */
  BitSet lost() {
    return lost;
  }

  Collection<Loss> losses() {
    return losses.values();
  }

  /** Returns whether this rank has left the job, or been excluded. */
  boolean isOut() {
    return lost.get(rank);
  }

  /** Precedes a message to a peer, which is watched from now on. Returns false if it is no use. */
  boolean admits(int peer) {
    if (isOut() || lost.get(peer)) {
      return false;
    }
    lastHeard.putIfAbsent(peer, now);
    return true;
  }

  /** Takes note of any message, and returns whether others may act on it. */
  boolean receive(int from, ControlMessage message) {
    List<Loss> told = message instanceof Lost(List<Loss> list) ? list : List.of();
    if (isOut()) {
      answerAfterLeaving(from, told);
      return false;
    }
    Loss ofSender = losses.get(from);
    if (ofSender != null && !ofSender.cause().mayBeOrderly()) {
      answerLostRank(ofSender, told);
      return false;
    }
    if (ofSender == null) {
      lastHeard.put(from, now);
    }
    for (Loss loss : told) {
      if (loss.rank() == rank) {
        leave(loss);
        return false;
      }
    }
    for (Loss loss : told) {
      learn(loss);
      if (loss.rank() == from) {
        network.disconnect(from, new Heartbeat());
      }
    }
    return true;
  }

  /** Takes note that a peer's connections have closed, or that it refuses one. */
  void noteUnreachable(int peer, Cause cause, String detail) {
    confirm(peer);
    if (!isOut()) {
      learn(new Loss(peer, cause, rank, detail));
    }
  }

  /**
   * Returns whether a lost rank is known not to be going on by itself, within this one's reach. To
   * find out, it is told of its loss. If it answers that this rank is the lost one, this one stops.
   */
  boolean isConfirmed(int peer) {
    Loss loss = losses.get(peer);
    if (loss == null || loss.witness() == peer || loss.cause().mayBeOrderly()) {
      return true;
    }
    if (!confirmed.get(peer) && !probed.get(peer) && !isOut()) {
      probed.set(peer);
      lastHeard.put(peer, now);
      network.send(peer, new Lost(List.of(loss)));
    }
    return confirmed.get(peer);
  }

  /** Ends this rank's part in the job, and tells all whom it talks to. */
  void leave(Loss own) {
    if (isOut()) {
      return;
    }
    // An excluded rank's own suspicions may be due to whatever cut it off.
    List<Loss> last = new ArrayList<>(own.witness() == rank ? news : List.of());
    last.add(own);
    lastHeard.keySet().forEach(peer -> network.send(peer, new Lost(last)));
    lost.set(rank);
    losses.put(rank, own);
    listener.accept(own);
  }

  /** Takes the time, in nanoseconds from any origin. */
  void tick(long clock) {
    now += Math.min(clock - lastTick, LONGEST_TICK_NANOS);
    lastTick = clock;
    if (!isOut() && now - lastHeartbeat >= livenessNanos / HEARTBEATS_IN_A_TIMEOUT) {
      lastHeartbeat = now;
      for (int peer : List.copyOf(lastHeard.keySet())) {
        watch(peer);
      }
    }
    // Many ranks leave at once, so that news is batched until a tick.
    isUrgent |= !news.isEmpty();
    flush();
  }

  /** Passes on urgent news, and replaces lost neighbours. */
  void flush() {
    if (!isUrgent || isOut()) {
      return;
    }
    isUrgent = false;
    BitSet known = neighbours;
    neighbours = Overlay.neighbours(rank, size, lost);
    var recent = new Lost(List.copyOf(news));
    var all = new Lost(List.copyOf(losses.values()));
    news.clear();
    for (int peer = neighbours.nextSetBit(0); peer >= 0; peer = neighbours.nextSetBit(peer + 1)) {
      lastHeard.putIfAbsent(peer, now);
      network.send(peer, known.get(peer) ? recent : all);
    }
  }

  private void watch(int peer) {
    if (now - lastHeard.getOrDefault(peer, now) > livenessNanos) {
      if (!lost.get(peer)) {
        learn(new Loss(peer, Cause.SILENT, rank, Stall.seconds(livenessNanos)));
      }
      probed.set(peer);
      confirm(peer);
    } else if (!lost.get(peer)) {
      network.send(peer, new Heartbeat());
    }
  }

  private void learn(Loss loss) {
    int peer = loss.rank();
    Loss known = losses.get(peer);
    boolean saysMore =
        known == null || (known.cause() == Cause.REFUSED && loss.cause() != Cause.REFUSED);
    if (!saysMore) {
      return;
    }
    losses.put(peer, loss);
    lost.set(peer);
    lastHeard.remove(peer);
    news.add(loss);
    // The last messages of a rank that has left may still be on their way.
    if (!loss.cause().mayBeOrderly()) {
      isUrgent = true;
      network.disconnect(peer, new Lost(List.of(loss)));
    }
    listener.accept(loss);
  }

  private void answerAfterLeaving(int peer, List<Loss> told) {
    var own = new Lost(List.of(requireNonNull(losses.get(rank))));
    if (told.stream().anyMatch(loss -> loss.rank() == peer)) {
      network.disconnect(peer, own);
    } else if (lastHeard.putIfAbsent(peer, now) == null) {
      network.send(peer, own);
    }
  }

  private void answerLostRank(Loss loss, List<Loss> told) {
    int peer = loss.rank();
    if (!probed.get(peer) || confirmed.get(peer)) {
      network.disconnect(peer, new Lost(List.of(loss)));
      return;
    }
    for (Loss other : told) {
      if (other.rank() == rank) {
        leave(other);
      } else if (other.rank() == peer) {
        confirm(peer);
      }
    }
  }

  private void confirm(int peer) {
    if (probed.get(peer) && !confirmed.get(peer)) {
      confirmed.set(peer);
      lastHeard.remove(peer);
      network.disconnect(peer, new Lost(List.of(requireNonNull(losses.get(peer)))));
    }
  }
}

package io.jccl.runtime.p2p;

import io.jccl.Messages;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Matches receives with messages, each in the order of their coming. */
final class Mailbox {
  private final IntPredicate hasLeft;
  private final PostedReceives posted = new PostedReceives();
  private final Map<Integer, Arrivals> unexpected = new HashMap<>();
  private long arrivals;
  private int waiting;

  /**
   * A message that came before its receive.
   *
   * @param data null if the sender still has it
   * @param offer by which the sender then knows it
   */
  record Arrival(
      long order, Endpoint from, Envelope envelope, byte @Nullable [] data, long offer) {}

  /** Those from one source. */
  private static final class Arrivals {
    private final SequencedMap<Long, Arrival> inOrder = new LinkedHashMap<>();
    private final Map<Integer, Deque<Arrival>> byTag = new HashMap<>();

    void add(Arrival arrival) {
      if (arrival.envelope.tag() != Envelope.GROUP_TAG) {
        inOrder.put(arrival.order, arrival);
      }
      byTag.computeIfAbsent(arrival.envelope.tag(), _ -> new ArrayDeque<>(1)).add(arrival);
    }

    @Nullable Arrival oldest(int tag) {
      if (tag == Messages.ANY_TAG) {
        return inOrder.isEmpty() ? null : inOrder.firstEntry().getValue();
      }
      Deque<Arrival> queue = byTag.get(tag);
      return queue == null ? null : queue.getFirst();
    }

    /** Removes what {@link #oldest} has just returned. */
    void remove(Arrival arrival) {
      inOrder.remove(arrival.order);
      byTag.computeIfPresent(
          arrival.envelope.tag(),
          (_, queue) -> {
            queue.removeFirst();
            return queue.isEmpty() ? null : queue;
          });
    }
  }

  /** Takes a test of whether a source, or all that ANY_SOURCE stands for, will send no more. */
  Mailbox(IntPredicate hasLeft) {
    this.hasLeft = hasLeft;
  }

  void post(Receive receive) {
    Arrival arrival = find(receive.peer, receive.tag);
    if (arrival == null && hasLeft.test(receive.peer)) {
      receive.failAsOrphan();
    } else if (arrival == null) {
      posted.add(receive);
    } else if (receive.takes(arrival.envelope)) {
      take(arrival);
      arrival.from.deliver(arrival, receive);
    }
  }

  /** Returns the oldest message that a receive would get. */
  @Nullable Arrival find(int source, int tag) {
    if (waiting == 0) {
      return null;
    }
    if (source != Messages.ANY_SOURCE) {
      return from(source).oldest(tag);
    }
    Arrival oldest = null;
    for (Arrivals ofOne : unexpected.values()) {
      Arrival arrival = ofOne.oldest(tag);
      if (arrival != null && (oldest == null || arrival.order < oldest.order)) {
        oldest = arrival;
      }
    }
    return oldest;
  }

  /** Returns the receive that takes a message, and leaves it posted until {@link #remove}. */
  @Nullable Receive takerOf(Envelope message) {
    Receive receive = posted.oldestFor(message);
    while (receive != null && !receive.takes(message)) {
      posted.remove(receive);
      receive = posted.oldestFor(message);
    }
    return receive;
  }

  boolean isEmpty() {
    return waiting == 0 && posted.isEmpty();
  }

  /** Returns whether a receive waits for a message that a rank could send. */
  boolean awaits(int source) {
    return posted.awaits(source);
  }

  /** Returns whether the receive was posted. */
  boolean remove(Receive receive) {
    return posted.remove(receive);
  }

  /** Removes what {@link #find} has just returned. */
  void take(Arrival arrival) {
    from(arrival.envelope.source()).remove(arrival);
    waiting--;
  }

  void keep(Endpoint from, Envelope message, byte @Nullable [] data, long offer) {
    from(message.source()).add(new Arrival(arrivals++, from, message, data, offer));
    waiting++;
  }

  /** Fails the receives that no message can come for any more. */
  void failOrphans() {
    posted.removeIf(
        receive -> {
          if (hasLeft.test(receive.peer)) {
            receive.failAsOrphan();
          }
          return receive.hasEnded();
        });
  }

  /** Fails all receives, and declines all offers. */
  void close() {
    posted.removeIf(
        receive -> {
          receive.fail(() -> P2pEngine.closedDuring(receive));
          return true;
        });
    unexpected.values().stream()
        .flatMap(ofOne -> ofOne.inOrder.values().stream())
        .filter(arrival -> arrival.data == null)
        .forEach(arrival -> arrival.from.decline(arrival.offer));
    unexpected.clear();
    waiting = 0;
  }

  private Arrivals from(int source) {
    return unexpected.computeIfAbsent(source, _ -> new Arrivals());
  }
}

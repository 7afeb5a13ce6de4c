package io.jccl.runtime.p2p;

import static io.jccl.Messages.ANY_SOURCE;
import static io.jccl.Messages.ANY_TAG;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The receives that wait for a message, by their source and tag. */
final class PostedReceives {
  private static final Deque<Entry> NO_ENTRIES = new ArrayDeque<>();

  private final Map<Long, Deque<Entry>> queues = new HashMap<>();
  private long added;

  private record Entry(long order, Receive receive) {}

  void add(Receive receive) {
    queues
        .computeIfAbsent(keyOf(receive.peer, receive.tag), _ -> new ArrayDeque<>(1))
        .add(new Entry(added++, receive));
  }

  /** Returns the oldest receive that matches a message. */
  @Nullable Receive oldestFor(Envelope message) {
    if (isEmpty()) {
      return null;
    }
    Entry oldest = older(null, message.source(), message.tag());
    if (message.tag() == Envelope.GROUP_TAG) {
      return oldest == null ? null : oldest.receive;
    }
    oldest = older(oldest, message.source(), ANY_TAG);
    oldest = older(oldest, ANY_SOURCE, message.tag());
    oldest = older(oldest, ANY_SOURCE, ANY_TAG);
    return oldest == null ? null : oldest.receive;
  }

  /** Returns whether the receive was there. */
  boolean remove(Receive receive) {
    long key = keyOf(receive.peer, receive.tag);
    Deque<Entry> queue = queues.getOrDefault(key, NO_ENTRIES);
    for (Iterator<Entry> entries = queue.iterator(); entries.hasNext(); ) {
      if (entries.next().receive.equals(receive)) {
        entries.remove();
        if (queue.isEmpty()) {
          queues.remove(key);
        }
        return true;
      }
    }
    return false;
  }

  void removeIf(Predicate<Receive> filter) {
    queues.values().forEach(queue -> queue.removeIf(entry -> filter.test(entry.receive)));
    queues.values().removeIf(Deque::isEmpty);
  }

  boolean isEmpty() {
    return queues.isEmpty();
  }

  /** Returns whether some message from a rank would match. */
  boolean awaits(int source) {
    return queues.values().stream()
        .map(queue -> queue.getFirst().receive)
        .anyMatch(receive -> receive.peer == source || receive.peer == ANY_SOURCE);
  }

  private @Nullable Entry older(@Nullable Entry known, int source, int tag) {
    Deque<Entry> queue = queues.get(keyOf(source, tag));
    return queue == null || (known != null && known.order < queue.getFirst().order)
        ? known
        : queue.getFirst();
  }

  private static long keyOf(int source, int tag) {
    return (long) source << Integer.SIZE | Integer.toUnsignedLong(tag);
  }
}

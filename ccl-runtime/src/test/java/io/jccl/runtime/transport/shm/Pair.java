package io.jccl.runtime.transport.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

/** Two ranks' pools in private memory, and links between them. */
final class Pair {
  final Neighbour left;
  final Neighbour right;

  Pair(int poolBytes) {
    var here = new QueuePool(poolBytes);
    var there = new QueuePool(poolBytes);
    int first = here.allocate(ShmQueue.BYTES).offset();
    there.allocate(ShmQueue.BYTES);
    left = new Neighbour(here, first, there.memory(), first, new PeerMappings(0));
    right = new Neighbour(there, first, here.memory(), first, new PeerMappings(0));
  }

  static ShmLink link(Neighbour side, long channel, int bulkBytes) {
    return new ShmLink(0, channel, side, new SharedBuffers(false), bulkBytes);
  }

  /** Returns the address that the payload was written to. */
  static long send(ShmLink link, int bytes, long word) {
    long at = link.claim(bytes);
    link.outbox().set(JAVA_LONG, at, word);
    long address = link.outbox().address() + at;
    link.commit(word);
    return address;
  }

  static void receive(ShmLink link, int bytes, long word) {
    long at = link.peek();
    assertThat(link.length()).isEqualTo(bytes);
    assertThat(link.inbox().get(JAVA_LONG, at)).isEqualTo(word);
    link.release();
  }
}

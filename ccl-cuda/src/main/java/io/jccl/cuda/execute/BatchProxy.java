package io.jccl.cuda.execute;

import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.TrafficCounters;
import java.util.List;

/** Does the host's side of batches, one after another, on the thread that drives the engine. */
final class BatchProxy {
  /** Further ahead than any gate that can be enqueued, and less than half of a counter's range. */
  private static final int ALL_GATES = 1 << 30;

  private final SlotTransport transport;
  private final ProgressCounters counters;
  private final IdleStrategy idleStrategy;
  private final TrafficCounters traffic;
  private TransferQueue outgoing;
  private TransferQueue incoming;

  // The values of the counters at the start of the present batch.
  private int packed;
  private int arrived;

  BatchProxy(
      SlotTransport transport,
      ProgressCounters counters,
      IdleStrategy idleStrategy,
      TrafficCounters traffic) {
    this.traffic = traffic;
    this.transport = transport;
    this.counters = counters;
    this.idleStrategy = idleStrategy;
    begin(new Batch(List.of(), List.of(), List.of()), 0);
  }

  void begin(Batch batch, long fingerprint) {
    batch.outgoing().forEach(message -> traffic.addSent(message.peer(), message.bytes()));
    batch.incoming().forEach(message -> traffic.addReceived(message.peer(), message.bytes()));
    outgoing =
        new TransferQueue(batch.outgoing(), p -> transport.send(p, fingerprint + p.privateCount()));
    incoming =
        new TransferQueue(
            batch.incoming(), p -> transport.receive(p, fingerprint + p.privateCount()));
  }

  /**
   * Works until {@link ProgressCounters arrived} has a value, short of the one that ends the batch.
   */
  void awaitArrival(int count) {
    while (arrived + incoming.done() - count < 0) {
      work();
    }
  }

  /** Works until every message is done, and the GPU is through with the batch. */
  void finish() {
    while (outgoing.done() < outgoing.size() || incoming.done() < incoming.size()) {
      work();
    }
    arrived += incoming.size() + 1;
    packed += outgoing.size() + 1;
    counters.setArrived(arrived);
    while (!transport.progress() || counters.packed() - packed < 0) {
      idleStrategy.idle(IdleStrategy.NOBODY);
    }
    idleStrategy.reset();
  }

  /** Lets the stream pass every gate, for good. */
  void openGates() {
    counters.setArrived(arrived + ALL_GATES);
  }

  private void work() {
    int before = incoming.done();
    boolean sent = outgoing.advance(Math.min(counters.packed() - packed, outgoing.size()));
    boolean received = incoming.advance(incoming.size());
    if (incoming.done() > before) {
      counters.setArrived(arrived + incoming.done());
    }
    transport.progress();
    if (sent || received) {
      idleStrategy.reset();
    } else {
      idleStrategy.idle(incoming.awaited());
    }
  }
}

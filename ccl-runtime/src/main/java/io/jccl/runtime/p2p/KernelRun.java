package io.jccl.runtime.p2p;

import io.jccl.Messages;
import io.jccl.Request;
import io.jccl.Status;
import io.jccl.runtime.control.Timeout;
import io.jccl.runtime.device.MessageKernels.Launch;
import io.jccl.runtime.p2p.MessageBatch.Entry;
import io.jccl.spi.DeviceBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One run of a kernel of messages, with a request for each. Its state is guarded by the engine's
 * lock, but any thread may await it.
 */
final class KernelRun implements Request, Wait {
  final Launch launch;
  final List<MessageRequest> requests = new ArrayList<>();

  private final P2pEngine p2p;
  private final Timeout timeout;
  private final List<Runnable> clocks = new ArrayList<>();
  private final Set<MessageRequest> reported = ConcurrentHashMap.newKeySet();
  private boolean hasStarted;
  private volatile boolean isRetired;

  KernelRun(P2pEngine p2p, Launch launch, List<Entry> entries, Timeout timeout) {
    this.p2p = p2p;
    this.launch = launch;
    this.timeout = timeout;
    for (Entry entry : entries) {
      var payload =
          new KernelPayload(launch, requests.size(), ((DeviceBuffer) entry.buffer()).extent());
      MessageRequest request =
          entry.receives()
              ? new Receive(p2p, payload, entry.peer(), entry.tag(), timeout)
              : new Send(p2p, payload, entry.peer(), entry.tag(), false, timeout);
      request.onEnd(payload::release);
      requests.add(request);
    }
  }

  boolean hasStarted() {
    return hasStarted;
  }

  /** No thread need wait for a stream, so the clocks run from here on. */
  void start() {
    hasStarted = true;
    for (MessageRequest request : requests) {
      payloadOf(request).noteStart();
      Runnable stopClock = p2p.watch(request, timeout);
      request.onEnd(stopClock);
      clocks.add(stopClock);
    }
  }

  /** Returns whether it stands still until a peer sends or receives. */
  boolean awaitsPeer() {
    return hasStarted && !requests.stream().allMatch(MessageRequest::hasEnded);
  }

  void noteDepartures(P2pState state) {
    for (MessageRequest request : requests) {
      if (request instanceof Send) {
        payloadOf(request).endIfReceiverHasLeft(state);
      }
    }
  }

  boolean hasFailure() {
    return requests.stream().anyMatch(MessageRequest::hasFailed);
  }

  void retire() {
    isRetired = true;
  }

  boolean isRetired() {
    return isRetired;
  }

  /** Follows the end of the engine's work. */
  void abandon() {
    clocks.forEach(Runnable::run);
  }

  /** Returns a status that waits for its receive, if it has to. */
  Status statusOf(int index) {
    var receive = (Receive) requests.get(index);
    return new PendingStatus(
        receive.peer,
        receive.tag,
        () -> {
          p2p.await(receive, timeout);
          reported.add(receive);
          receive.conclude();
          return receive.envelope;
        });
  }

  /** Waits for its end, and throws only if the communicator fails. */
  void settle() {
    requests.forEach(request -> p2p.await(request, timeout));
    p2p.await(this, timeout);
  }

  /** Throws the first failure that nothing has told of. */
  void report() {
    for (MessageRequest request : requests) {
      if (request.hasFailed() && reported.add(request)) {
        request.conclude();
      }
    }
  }

  @Override
  public void await() {
    if (!isRetired) {
      settle();
    }
    report();
  }

  @Override
  public boolean isDone() {
    return p2p.test(this);
  }

  @Override
  public boolean isOver(P2pState state) {
    return isRetired;
  }

  @Override
  public int peer() {
    return Messages.NOBODY;
  }

  @Override
  public String toString() {
    return requests.getFirst() + ", on the GPU";
  }

  private static KernelPayload payloadOf(MessageRequest request) {
    return (KernelPayload) request.payload;
  }
}

package io.jccl.cuda.execute;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.execute.Batch.Message;
import io.jccl.runtime.transport.Links;
import io.jccl.spi.DeviceNetwork;
import io.jccl.spi.Transfer;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Moves slots in device memory through a network that can take it. A call's fingerprint goes ahead
 * on the host's links, so that nothing is received from a peer that is in another call.
 */
final class NetworkTransport implements SlotTransport {
  private final Context context;
  private final LinkTransport headers;
  private final DeviceNetwork network;

  NetworkTransport(Context context, Links links, DeviceNetwork network) {
    this.context = context;
    this.headers = new LinkTransport(links, MemorySegment.NULL);
    this.network = network;
  }

  @Override
  public SlotTransfer send(Message message, long fingerprint) {
    return new NetworkTransfer(
        message,
        headers.send(emptied(message), fingerprint),
        () -> network.send(message.peer(), message.offset(), message.bytes()));
  }

  @Override
  public SlotTransfer receive(Message message, long fingerprint) {
    return new NetworkTransfer(
        message,
        headers.receive(emptied(message), fingerprint),
        () -> network.receive(message.peer(), message.offset(), message.bytes()));
  }

  @Override
  public boolean progress() {
    tidy();
    return headers.progress();
  }

  @Override
  public synchronized void tidy() {
    try (Context.Scope _ = context.enter()) {
      network.progress();
    }
  }

  /** The context is entered for each use, since a virtual thread may move between two. */
  private synchronized Transfer post(Supplier<Transfer> start) {
    try (Context.Scope _ = context.enter()) {
      return start.get();
    }
  }

  private synchronized boolean isDone(Transfer transfer) {
    return transfer.isDone();
  }

  private static Message emptied(Message message) {
    return new Message(message.peer(), 0, 0, true, 0);
  }

  private final class NetworkTransfer implements SlotTransfer {
    private final Message message;
    private final SlotTransfer header;
    private final Supplier<Transfer> start;
    private @Nullable Transfer transfer;

    NetworkTransfer(Message message, SlotTransfer header, Supplier<Transfer> start) {
      this.message = message;
      this.header = header;
      this.start = start;
    }

    @Override
    public Stage advance() {
      if (transfer == null) {
        if (message.first() && header.advance() != Stage.DONE) {
          return Stage.BLOCKED;
        }
        transfer = message.bytes() == 0 ? () -> true : post(start);
      }
      return isDone(transfer) ? Stage.DONE : Stage.POSTED;
    }
  }
}

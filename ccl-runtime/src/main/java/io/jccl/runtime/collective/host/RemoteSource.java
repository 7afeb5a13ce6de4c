package io.jccl.runtime.collective.host;

import io.jccl.algorithms.schedule.Form;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.Link;
import java.lang.foreign.MemorySegment;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Walks through a message from a peer, reading each frame where the link has it. */
final class RemoteSource implements Source {
  private final int peer;
  private final Form form;
  private final Link link;
  private final TrafficCounters traffic;
  private final Workspace work;
  private boolean open;
  private long available;
  private long offset;
  private int shift;

  RemoteSource(Remote from, Link link, Workspace work, TrafficCounters traffic) {
    this.traffic = traffic;
    this.peer = from.peer();
    this.form = from.form();
    this.link = link;
    this.work = work;
  }

  /**
   * Returns whether a frame is at hand. A new one must have the fingerprint.
   *
   * @param target where its elements belong, if they only have to be copied there
   */
  boolean open(long fingerprint, long elementsLeft, @Nullable Cursor target) {
    if (open) {
      return true;
    }
    offset =
        target == null || target.type() != type() || target.padded() != null
            ? link.peek()
            : link.peekInto(
                target.memory(),
                target.offset(),
                target.contiguous() << type().shift(),
                fingerprint);
    if (offset == Link.NOT_READY) {
      return false;
    }
    shift = type().shift();
    available = link.length() >> shift;
    if (link.fingerprint() != fingerprint || available > elementsLeft) {
      throw new ForeignFrameException(peer, fingerprint, link.fingerprint());
    }
    open = true;
    traffic.addReceived(peer, available << shift);
    return true;
  }

  /** Waits until {@link #open} will succeed. */
  void await(IntConsumer idle) {
    while (!link.hasFrame()) {
      idle.accept(peer);
    }
  }

  boolean isOnNetwork() {
    return !link.isSharedMemory();
  }

  /** Returns whether the frame has gone straight to the target. */
  boolean isDelivered() {
    return link.isDelivered();
  }

  int peer() {
    return peer;
  }

  /** Returns the elements left in the frame. */
  long available() {
    return available;
  }

  void releaseIfUsedUp() {
    if (available == 0) {
      release();
    }
  }

  void release() {
    open = false;
    link.release();
  }

  @Override
  public MemorySegment memory() {
    return link.inbox();
  }

  @Override
  public long offset() {
    return offset;
  }

  @Override
  public Form form() {
    return form;
  }

  @Override
  public BuiltInType type() {
    return work.precision().onWire(form);
  }

  @Override
  public void skip(long elements) {
    offset += elements << shift;
    available -= elements;
  }
}

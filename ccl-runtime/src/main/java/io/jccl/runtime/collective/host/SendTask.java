package io.jccl.runtime.collective.host;

import io.jccl.algorithms.schedule.Form;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.runtime.transport.shm.SharedBuffers;
import io.jccl.runtime.transport.shm.ShmLink;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.Link;
import java.lang.foreign.MemorySegment;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Sends blocks: packed into the link's frames or, from a shared buffer, lent as they lie. */
final class SendTask extends Task {
  private final Form form;
  private final Link link;
  private final TrafficCounters traffic;
  private final @Nullable ShmLink lender;
  private final @Nullable ShmLink oneWayLink;
  private final RingWindowTuner ringWindow = new RingWindowTuner(System::nanoTime);
  private final long leastZeroCopyBuffer;
  private BuiltInType wire = BuiltInType.INT8;
  private int perFrame;
  private boolean awaitsRelease;

  /**
   * Makes a send.
   *
   * @param oneWay whether this rank receives nothing in the same call
   * @param leastZeroCopyBuffer see {@link ZeroCopyPolicy#leastBuffer}
   */
  SendTask(
      Workspace work,
      Cursor source,
      Remote to,
      Link link,
      TrafficCounters traffic,
      boolean oneWay,
      long leastZeroCopyBuffer) {
    super(work, source);
    this.oneWayLink = oneWay && link instanceof ShmLink near ? near : null;
    this.leastZeroCopyBuffer = leastZeroCopyBuffer;
    this.awaited = to.peer();
    this.form = to.form();
    this.traffic = traffic;
    this.link = link;
    this.lender = link instanceof ShmLink near && near.takesLoans() ? near : null;
  }

  @Override
  void begin() {
    super.begin();
    wire = work.precision().onWire(form);
    int bytes = oneWayLink == null ? link.maxPayload() : beginOneWay(oneWayLink);
    perFrame = Math.max(work.precision().lanes(), work.precision().whole(bytes >> wire.shift()));
  }

  @Override
  Step step() {
    if (left > 0 || owesFrame) {
      if (!sendFrame()) {
        return Step.BLOCKED;
      }
      owesFrame = false;
      return left > 0 || awaitsRelease ? Step.MOVED : Step.DONE;
    }
    if (awaitsRelease && lender != null && !lender.isDrained()) {
      return Step.BLOCKED;
    }
    awaitsRelease = false;
    return Step.DONE;
  }

  @Override
  void doWhole(IntConsumer idle) {
    int bytes = (int) left << wire.shift();
    long at = link.claim(bytes);
    if (at == Link.NOT_READY) {
      at = awaitRoom(bytes, idle);
    }
    if (left > 0) {
      work.arithmetic().convert(link.outbox(), at, wire, cursor, left);
    }
    link.commit(work.fingerprint());
    traffic.addSent(awaited, bytes);
  }

  /** Returns the size of this round's frames. */
  private int beginOneWay(ShmLink near) {
    if (work.round() == 0) {
      ringWindow.beginMessage((cursor.wholeLength() * work.precision().lanes()) << wire.shift());
    }
    int piece = near.pieceOf(left << wire.shift());
    return ringWindow.areShort() ? Math.min(piece, ShmLink.SHORT_LAP_FRAME) : piece;
  }

  private long awaitRoom(int bytes, IntConsumer idle) {
    long at;
    do {
      idle.accept(awaited);
      at = link.claim(bytes);
    } while (at == Link.NOT_READY);
    return at;
  }

  private boolean sendFrame() {
    if (cursor.contiguous() << wire.shift() >= SharedBuffers.LEAST_LOAN
        && lender != null
        && cursor.memory().byteSize() >= leastZeroCopyBuffer
        && cursor.padded() == null
        && work.precision().halvings() == 0
        && cursor.type() == wire) {
      SharedBuffers.Region region = work.sharedBuffers().regionOf(cursor.memory());
      if (region != null) {
        return lend(lender, region, wire.shift());
      }
    }
    return pack();
  }

  private boolean pack() {
    long elements = Math.min(left, perFrame);
    int bytes = (int) (elements << wire.shift());
    long at =
        oneWayLink != null && ringWindow.areShort()
            ? oneWayLink.claimOnShortLap(bytes)
            : link.claim(bytes);
    if (at == Link.NOT_READY) {
      return false;
    }
    MemorySegment outbox = link.outbox();
    for (long todo = elements; todo > 0; ) {
      long piece = Math.min(todo, cursor.contiguous());
      work.arithmetic().convert(outbox, at, wire, cursor, piece);
      cursor.skip(piece);
      at += piece << wire.shift();
      todo -= piece;
    }
    link.commit(fingerprint);
    traffic.addSent(awaited, bytes);
    ringWindow.noteSent(bytes);
    left -= elements;
    return true;
  }

  private boolean lend(ShmLink near, SharedBuffers.Region region, int shift) {
    long elements =
        Math.min(cursor.contiguous(), work.precision().whole(ShmLink.LONGEST_LOAN >> shift));
    long address = cursor.memory().address() + cursor.offset();
    if (!near.lend(region, address, (int) (elements << shift), fingerprint)) {
      return false;
    }
    cursor.skip(elements);
    left -= elements;
    awaitsRelease = true;
    traffic.addSent(awaited, elements << shift);
    return true;
  }
}

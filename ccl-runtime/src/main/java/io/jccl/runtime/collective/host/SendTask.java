package io.jccl.runtime.collective.host;

import io.jccl.algorithms.schedule.Form;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.runtime.collective.host.OneWayTuner.Way;
import io.jccl.runtime.kernel.NativeKernels;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.Link;
import java.lang.foreign.MemorySegment;
import java.util.function.IntConsumer;

/** Sends blocks: packed into the link's frames or, from a shared buffer, with no copy. */
final class SendTask extends Task {

  private final Form form;
  private final Link link;
  private final TrafficCounters traffic;
  private final boolean isTuned;
  private final OneWayTuner tuner = new OneWayTuner(System::nanoTime, this::canStream);
  private final long leastZeroCopyBuffer;
  private BuiltInType wire = BuiltInType.INT8;
  private int perFrame;
  private long unreleasedFrame = Link.NOT_READY;

  /**
   * Makes a send.
   *
   * @param oneWay whether this rank receives nothing in the same call
   * @param leastZeroCopyBuffer the bytes that a buffer must have for a neighbour to read it in
   *     place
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
    this.isTuned = oneWay && link.isSharedMemory();
    this.leastZeroCopyBuffer = link.isSharedMemory() ? leastZeroCopyBuffer : 0;
    this.awaited = to.peer();
    this.form = to.form();
    this.traffic = traffic;
    this.link = link;
  }

  @Override
  void begin() {
    super.begin();
    wire = work.precision().onWire(form);
    int bytes = isTuned ? beginOneWay() : link.payloadFor(left << wire.shift());
    perFrame = Math.max(work.precision().lanes(), work.precision().whole(bytes >> wire.shift()));
  }

  @Override
  Step step() {
    if (left > 0 || owesFrame) {
      int inPlace = zeroCopyElements();
      if (!(inPlace > 0 ? sendZeroCopy(inPlace) : pack())) {
        return Step.BLOCKED;
      }
      owesFrame = false;
      return left > 0 || unreleasedFrame != Link.NOT_READY ? Step.MOVED : Step.DONE;
    }
    if (unreleasedFrame != Link.NOT_READY && !link.isReleased(unreleasedFrame)) {
      return Step.BLOCKED;
    }
    unreleasedFrame = Link.NOT_READY;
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
  private int beginOneWay() {
    if (work.round() == 0) {
      tuner.beginMessage((cursor.wholeLength() * work.precision().lanes()) << wire.shift());
    }
    int piece = link.oneWayPayloadFor(left << wire.shift());
    return tuner.way() == Way.SHORT_WINDOW ? Math.min(piece, Link.SHORT_WINDOW / 4) : piece;
  }

  private long awaitRoom(int bytes, IntConsumer idle) {
    long at;
    do {
      idle.accept(awaited);
      at = link.claim(bytes);
    } while (at == Link.NOT_READY);
    return at;
  }

  private int zeroCopyElements() {
    long bytes = cursor.contiguous() << wire.shift();
    boolean suits =
        bytes >= Link.LEAST_ZERO_COPY
            && cursor.memory().byteSize() >= leastZeroCopyBuffer
            && isPlainCopy();
    return suits
        ? work.precision().whole(link.zeroCopyBytes(cursor.memory(), bytes) >> wire.shift())
        : 0;
  }

  private boolean isPlainCopy() {
    return cursor.padded() == null && work.precision().halvings() == 0 && cursor.type() == wire;
  }

  private boolean canStream() {
    return isPlainCopy() && NativeKernels.canStream();
  }

  private boolean pack() {
    long elements = Math.min(left, perFrame);
    int bytes = (int) (elements << wire.shift());
    Way way = tuner.way();
    long at = way == Way.SHORT_WINDOW ? link.claimInShortWindow(bytes) : link.claim(bytes);
    if (at == Link.NOT_READY) {
      return false;
    }
    MemorySegment outbox = link.outbox();
    for (long todo = elements; todo > 0; ) {
      long piece = Math.min(todo, cursor.contiguous());
      if (way == Way.STREAMING && isPlainCopy()) {
        NativeKernels.stream(outbox, at, cursor.memory(), cursor.offset(), piece << wire.shift());
      } else {
        work.arithmetic().convert(outbox, at, wire, cursor, piece);
      }
      cursor.skip(piece);
      at += piece << wire.shift();
      todo -= piece;
    }
    link.commit(fingerprint);
    traffic.addSent(awaited, bytes);
    tuner.noteSent(bytes);
    left -= elements;
    return true;
  }

  private boolean sendZeroCopy(int elements) {
    int bytes = elements << wire.shift();
    long frame = link.sendZeroCopy(cursor.memory(), cursor.offset(), bytes, fingerprint);
    if (frame == Link.NOT_READY) {
      return false;
    }
    cursor.skip(elements);
    left -= elements;
    unreleasedFrame = frame;
    traffic.addSent(awaited, bytes);
    return true;
  }
}

package io.jccl.runtime.p2p;

import io.jccl.runtime.control.Timeout;
import io.jccl.spi.Link;

/** A message on its way out, or the data that a window's reader has asked for. */
final class Send extends MessageRequest {
  final boolean synchronous;

  /** The frame that the peer has to release, if its data has gone with no copy. */
  long lastZeroCopyFrame = Link.NOT_READY;

  Send(P2pEngine p2p, Payload payload, int peer, int tag, boolean synchronous, Timeout timeout) {
    super(p2p, payload, peer, tag, timeout);
    this.synchronous = synchronous;
  }

  @Override
  void begin(P2pState state) {
    state.endpoint(peer).send(this);
  }

  long typeCode() {
    return TypeCode.of(payload.buffer().packing());
  }

  long header(FrameKind kind) {
    int detail = TypeCode.detailOf(typeCode());
    return tag == Envelope.GROUP_TAG
        ? kind.header(detail | Envelope.GROUP_FLAG, 0)
        : kind.header(detail, tag);
  }

  @Override
  public String toString() {
    return describe("send to", peer, tag);
  }
}

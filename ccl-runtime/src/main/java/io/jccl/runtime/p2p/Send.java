package io.jccl.runtime.p2p;

import io.jccl.runtime.control.Timeout;

/** A message on its way out, or the data that a window's reader has asked for. */
final class Send extends MessageRequest {
  final boolean synchronous;

  /** Once its last piece has been lent: the frames that the peer has to release. */
  long lentUntil;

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
    return kind.header(TypeCode.detailOf(typeCode()), tag);
  }

  @Override
  public String toString() {
    return describe("send to", peer, tag);
  }
}

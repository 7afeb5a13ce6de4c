package io.jccl.runtime.message;

import io.jccl.runtime.control.Patience;

/** A message on its way out, or the data that a window's reader has asked for. */
final class Send extends Operation {
  final boolean synchronous;

  /** Once its last piece has been lent: the frames that the peer has to release. */
  long lentUntil;

  Send(Post post, Cargo cargo, int peer, int tag, boolean synchronous, Patience patience) {
    super(post, cargo, peer, tag, patience);
    this.synchronous = synchronous;
  }

  @Override
  void begin(Office office) {
    office.correspondent(peer).send(this);
  }

  long typeCode() {
    return TypeCode.of(cargo.buffer().packing());
  }

  long header(Kind kind) {
    return kind.header(TypeCode.detailOf(typeCode()), tag);
  }

  @Override
  public String toString() {
    return describe("send to", peer, tag);
  }
}

package io.jccl.runtime.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.runtime.transport.socket.Message;

/** Fuzzes what ranks tell each other over their control connections. */
public final class ControlMessageTarget {
  private ControlMessageTarget() {}

  public static void feed(byte[] input) {
    byte[] encoded;
    try {
      encoded = decode(input).encode(0);
    } catch (IllegalArgumentException _) {
      return;
    }
    assertThat(decode(encoded).encode(0)).isEqualTo(encoded);
  }

  private static ControlMessage decode(byte[] bytes) {
    var in = new Message.Reader(bytes);
    in.number();
    return ControlMessage.read(in);
  }
}

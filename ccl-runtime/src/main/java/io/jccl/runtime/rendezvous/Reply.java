package io.jccl.runtime.rendezvous;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.runtime.transport.socket.ControlConnection;
import io.jccl.runtime.transport.socket.Message;
import java.io.IOException;
import java.util.List;

/** What ranks send while they connect: some values, or the reason to give up. */
final class Reply {
  private static final int VALUES = -1;
  private static final int FAILURE = -2;
  private static final int TIMEOUT = -3;

  private Reply() {}

  static byte[] of(List<byte[]> values) {
    return new Message().number(VALUES).list(values, Message::bytes).toBytes();
  }

  static byte[] of(JcclException failure) {
    return new Message()
        .number(failure instanceof JcclTimeoutException ? TIMEOUT : FAILURE)
        .text(String.valueOf(failure.getMessage()))
        .toBytes();
  }

  /** Waits for the values that a peer sends, and throws the failure that it sends instead. */
  static List<byte[]> await(ControlConnection line, String peer, Deadline deadline) {
    try {
      do {
        line.flush();
        byte[] message = line.poll();
        if (message != null) {
          return read(new Message.Reader(message));
        }
      } while (deadline.pause());
    } catch (IOException e) {
      throw new JcclException(
          "Connecting failed: %s left (%s).".formatted(peer, e.getMessage()), e);
    }
    throw new JcclTimeoutException(
        "Connecting failed: %s fell silent for all of JCCL_CONNECT_TIMEOUT.".formatted(peer));
  }

  private static List<byte[]> read(Message.Reader message) {
    return switch (message.smallNumber()) {
      case VALUES -> message.list(Message.Reader::bytes);
      case TIMEOUT -> throw new JcclTimeoutException(message.text());
      default -> throw new JcclException(message.text());
    };
  }
}

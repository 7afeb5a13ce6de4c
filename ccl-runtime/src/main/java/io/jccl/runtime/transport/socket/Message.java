package io.jccl.runtime.transport.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The encoding of what ranks tell each other outside their calls: numbers, text and lists. */
public final class Message {
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  public Message number(long value) {
    bytes.writeBytes(ByteBuffer.allocate(Long.BYTES).putLong(value).array());
    return this;
  }

  public Message bytes(byte[] value) {
    number(value.length);
    bytes.writeBytes(value);
    return this;
  }

  public Message text(String value) {
    return bytes(value.getBytes(UTF_8));
  }

  public <T> Message list(Collection<T> values, BiConsumer<Message, T> element) {
    number(values.size());
    values.forEach(value -> element.accept(this, value));
    return this;
  }

  public byte[] toBytes() {
    return bytes.toByteArray();
  }

  /**
   * Reads the fields of a message in their order. Anything amiss is an IllegalArgumentException.
   */
  public static final class Reader {
    private final ByteBuffer bytes;

    public Reader(byte[] message) {
      this.bytes = ByteBuffer.wrap(message);
    }

    public long number() {
      if (bytes.remaining() < Long.BYTES) {
        throw new IllegalArgumentException("A message is cut short.");
      }
      return bytes.getLong();
    }

    public int smallNumber() {
      long number = number();
      if (number != (int) number) {
        throw new IllegalArgumentException("A message has " + number + " for a small number.");
      }
      return (int) number;
    }

    public byte[] bytes() {
      byte[] value = new byte[length()];
      bytes.get(value);
      return value;
    }

    public String text() {
      return new String(bytes(), UTF_8);
    }

    public <T> List<T> list(Function<Reader, T> element) {
      List<T> values = new ArrayList<>();
      for (int left = length(); left > 0; left--) {
        values.add(element.apply(this));
      }
      return values;
    }

    private int length() {
      long length = number();
      if (length < 0 || length > bytes.remaining()) {
        throw new IllegalArgumentException("A message claims a field of " + length + " bytes.");
      }
      return (int) length;
    }
  }
}

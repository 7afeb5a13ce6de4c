package io.jccl.runtime.transport.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The encoding of what ranks tell each other outside their calls: numbers, text and lists. */
public final class Message {
  private ByteBuffer bytes = ByteBuffer.allocate(128);

  public Message number(long value) {
    room(Long.BYTES).putLong(value);
    return this;
  }

  public Message bytes(byte[] value) {
    number(value.length);
    room(value.length).put(value);
    return this;
  }

  public Message flag(boolean value) {
    return number(value ? 1 : 0);
  }

  public Message bits(BitSet value) {
    return bytes(value.toByteArray());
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
    return Arrays.copyOf(bytes.array(), bytes.position());
  }

  private ByteBuffer room(int more) {
    if (bytes.remaining() < more) {
      bytes = ByteBuffer.allocate(2 * bytes.position() + more).put(bytes.flip());
    }
    return bytes;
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

    public boolean flag() {
      return number() != 0;
    }

    public BitSet bits() {
      return BitSet.valueOf(bytes());
    }

    public <E extends Enum<E>> E choice(E[] values) {
      int ordinal = smallNumber();
      if (ordinal < 0 || ordinal >= values.length) {
        throw new IllegalArgumentException("A message has " + ordinal + " for a choice.");
      }
      return values[ordinal];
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

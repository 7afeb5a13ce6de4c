package io.jccl.parallel;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * How values of a type travel, in remote calls and as {@link Values}. Immutable, and any thread may
 * call its two halves at any time. What they throw fails that one call.
 *
 * @param <T> the type
 */
public final class Codec<T> {
  /** A {@code long}. */
  public static final Codec<Long> LONG =
      of((value, out) -> out.writeLong(value), DataInput::readLong);

  /** A {@code double}. */
  public static final Codec<Double> DOUBLE =
      of((value, out) -> out.writeDouble(value), DataInput::readDouble);

  /** An array of bytes. */
  public static final Codec<byte[]> BYTES = of(Codec::writeBytes, Codec::readBytes);

  /** A text of any length, in UTF-8. */
  public static final Codec<String> STRING =
      of(
          (text, out) -> writeBytes(text.getBytes(UTF_8), out),
          in -> new String(readBytes(in), UTF_8));

  /** An array of doubles. */
  public static final Codec<double[]> DOUBLES = of(Codec::writeDoubles, Codec::readDoubles);

  /** A {@link Region}. */
  public static final Codec<Region> REGION = of(Region::write, Region::read);

  private final Writer<T> writer;
  private final Reader<T> reader;

  private Codec(Writer<T> writer, Reader<T> reader) {
    this.writer = writer;
    this.reader = reader;
  }

  /** Returns the codec of two functions. */
  public static <T> Codec<T> of(Writer<T> writer, Reader<T> reader) {
    return new Codec<>(writer, reader);
  }

  /** Writes a value. */
  public void write(T value, DataOutput out) throws IOException {
    writer.write(value, out);
  }

  /** Reads what {@link #write} wrote. */
  public T read(DataInput in) throws IOException {
    return reader.read(in);
  }

  /** Returns the codec of lists of this one's values. */
  public Codec<List<T>> list() {
    return of(
        (values, out) -> {
          out.writeInt(values.size());
          for (T value : values) {
            write(value, out);
          }
        },
        in -> {
          List<T> values = new ArrayList<>();
          for (int left = in.readInt(); left > 0; left--) {
            values.add(read(in));
          }
          return values;
        });
  }

  private static void writeBytes(byte[] bytes, DataOutput out) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  private static byte[] readBytes(DataInput in) throws IOException {
    byte[] bytes = new byte[in.readInt()];
    in.readFully(bytes);
    return bytes;
  }

  private static void writeDoubles(double[] values, DataOutput out) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(Math.multiplyExact(values.length, Double.BYTES));
    bytes.asDoubleBuffer().put(values);
    writeBytes(bytes.array(), out);
  }

  private static double[] readDoubles(DataInput in) throws IOException {
    byte[] bytes = readBytes(in);
    double[] values = new double[bytes.length / Double.BYTES];
    ByteBuffer.wrap(bytes).asDoubleBuffer().get(values);
    return values;
  }

  /** The first half of a codec. */
  @FunctionalInterface
  public interface Writer<T> {
    /** Does {@link Codec#write}. */
    void write(T value, DataOutput out) throws IOException;
  }

  /** The second half. */
  @FunctionalInterface
  public interface Reader<T> {
    /** Does {@link Codec#read}. */
    T read(DataInput in) throws IOException;
  }
}

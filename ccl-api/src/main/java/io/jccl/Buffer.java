package io.jccl;

import io.jccl.spi.DeviceBuffer;
import io.jccl.spi.HostBuffer;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * A run of elements of one type, on the heap, in native or shared memory, or on a {@link Device}. A
 * buffer is an immutable view, safe to share between threads; wrapping and slicing copy nothing.
 * Elements are in the machine's byte order, and on the host need no alignment. It lives as long as
 * the memory that it views.
 */
public sealed interface Buffer extends AutoCloseable permits HostBuffer, DeviceBuffer {
  /** Views an array as {@link DataType#INT8}. */
  static Buffer of(byte[] array) {
    return of(MemorySegment.ofArray(array), DataType.INT8);
  }

  /** Views an array as {@link DataType#INT16}. */
  static Buffer of(short[] array) {
    return of(MemorySegment.ofArray(array), DataType.INT16);
  }

  /** Views an array as {@link DataType#INT32}. */
  static Buffer of(int[] array) {
    return of(MemorySegment.ofArray(array), DataType.INT32);
  }

  /** Views an array as {@link DataType#INT64}. */
  static Buffer of(long[] array) {
    return of(MemorySegment.ofArray(array), DataType.INT64);
  }

  /** Views an array as {@link DataType#FLOAT32}. */
  static Buffer of(float[] array) {
    return of(MemorySegment.ofArray(array), DataType.FLOAT32);
  }

  /** Views an array as {@link DataType#FLOAT64}. */
  static Buffer of(double[] array) {
    return of(MemorySegment.ofArray(array), DataType.FLOAT64);
  }

  /**
   * Views a heap or native segment as elements of any type.
   *
   * @throws IllegalArgumentException if the segment does not hold a whole number of elements
   */
  static Buffer of(MemorySegment segment, DataType type) {
    return HostBuffer.viewing(segment, type);
  }

  /**
   * Views a NIO buffer of numbers from its position to its limit, neither of which is ever moved.
   *
   * @throws IllegalArgumentException if it holds characters, or its numbers are not in the
   *     machine's byte order
   */
  static Buffer of(java.nio.Buffer nio) {
    return NioBuffers.view(nio);
  }

  /** Likewise, with bytes taken as elements of any type. */
  static Buffer of(ByteBuffer bytes, DataType type) {
    return NioBuffers.view(bytes, type);
  }

  /** Returns the type of the elements. */
  DataType type();

  /** Returns the number of elements. */
  long count();

  /** Returns whether it is in a GPU's memory. */
  boolean isOnDevice();

  /**
   * Returns the memory itself.
   *
   * @throws UnsupportedOperationException if it {@link #isOnDevice}
   */
  MemorySegment segment();

  /**
   * Returns a view of {@code count} elements, starting {@code offset} elements in.
   *
   * @throws IllegalArgumentException if the range is not inside this buffer
   */
  Buffer slice(long offset, long count);

  /**
   * Frees a buffer that {@link Communicator#allocate} or {@link Device#allocate} returned, and so
   * its slices. On any other buffer, and a second time, it does nothing.
   */
  @Override
  void close();
}

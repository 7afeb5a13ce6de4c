package io.jccl.spi;

import static java.util.stream.Collectors.joining;

import io.jccl.DataType;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.PaddingLayout;
import java.lang.foreign.SequenceLayout;
import java.lang.foreign.StructLayout;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A type that a {@link MemoryLayout} describes. */
public final class RecordType implements DataType {
  /** An element never straddles two frames. */
  public static final int MOST_DATA = Link.SMALL_FRAME;

  private static final Map<Class<?>, BuiltInType> NUMBERS =
      Map.of(
          byte.class, BuiltInType.INT8,
          short.class, BuiltInType.INT16,
          int.class, BuiltInType.INT32,
          long.class, BuiltInType.INT64,
          float.class, BuiltInType.FLOAT32,
          double.class, BuiltInType.FLOAT64);

  private final MemoryLayout layout;
  private final List<ValueLayout> values = new ArrayList<>();
  private final List<Run> runs = new ArrayList<>();
  private final List<BuiltInType> numbers;
  private final Packing packing;
  private int dataBytes;

  /** Values with no padding between them. */
  private record Run(long start, long end) {}

  /** Does {@link DataType#of}. */
  public RecordType(MemoryLayout layout) {
    this.layout = layout;
    collect(layout, 0);
    if (values.isEmpty() || layout.byteSize() > Integer.MAX_VALUE) {
      throw refusal("it must have a value, and span less than 2 GiB");
    }
    List<BuiltInType> known =
        values.stream().map(RecordType::numberOf).filter(Objects::nonNull).toList();
    this.numbers = known.size() == values.size() ? known : List.of();
    BuiltInType lane = isUniform() ? numbers.getFirst() : BuiltInType.INT8;
    this.packing = new Packing(lane, dataBytes >> lane.shift(), nameOfValues());
  }

  public MemoryLayout layout() {
    return layout;
  }

  public Packing packing() {
    return packing;
  }

  /** Returns the types of its values, or nothing unless all are numbers in the native order. */
  public List<BuiltInType> numbers() {
    return numbers;
  }

  /** Returns whether its values are numbers of one type. */
  public boolean isUniform() {
    return numbers.stream().distinct().count() == 1;
  }

  public boolean hasPadding() {
    return dataBytes < layout.byteSize();
  }

  /** Returns where in an element its last value ends. */
  public long dataEnd() {
    return runs.getLast().end;
  }

  @Override
  public int byteSize() {
    return (int) layout.byteSize();
  }

  @Override
  public boolean isFloatingPoint() {
    return packing.lane().isFloatingPoint();
  }

  /** Copies some of the bytes that records have without their padding, from the given one on. */
  public void pack(MemorySegment records, long first, MemorySegment packed, long at, long bytes) {
    move(true, records, first, packed, at, bytes);
  }

  /** Does the reverse of {@link #pack}, and leaves the padding alone. */
  public void unpack(MemorySegment records, long first, MemorySegment packed, long at, long bytes) {
    move(false, records, first, packed, at, bytes);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RecordType that && layout.equals(that.layout);
  }

  @Override
  public int hashCode() {
    return layout.hashCode();
  }

  @Override
  public String toString() {
    return packing.name() + (hasPadding() ? " in " + byteSize() + " bytes" : "");
  }

  private void move(
      boolean packs, MemorySegment records, long first, MemorySegment packed, long at, long bytes) {
    long skipped = first % dataBytes;
    long done = 0;
    for (long element = first / dataBytes * byteSize(); done < bytes; element += byteSize()) {
      for (int i = 0; i < runs.size() && done < bytes; i++) {
        Run run = runs.get(i);
        long start = Math.min(run.start + skipped, run.end);
        long length = Math.min(run.end - start, bytes - done);
        if (packs) {
          MemorySegment.copy(records, element + start, packed, at + done, length);
        } else {
          MemorySegment.copy(packed, at + done, records, element + start, length);
        }
        skipped -= start - run.start;
        done += length;
      }
    }
  }

  private void collect(MemoryLayout part, long offset) {
    switch (part) {
      case PaddingLayout _ -> {}
      case ValueLayout value when value.carrier().isPrimitive() -> add(value, offset);
      case StructLayout struct -> {
        long at = offset;
        for (MemoryLayout member : struct.memberLayouts()) {
          collect(member, at);
          at += member.byteSize();
        }
      }
      case SequenceLayout sequence -> {
        int before = values.size();
        MemoryLayout element = sequence.elementLayout();
        for (long i = 0; i < sequence.elementCount() && (i == 0 || values.size() > before); i++) {
          collect(element, offset + i * element.byteSize());
        }
      }
      default -> throw refusal("an address or a union means nothing to another rank");
    }
  }

  private void add(ValueLayout value, long offset) {
    values.add(value);
    dataBytes += (int) value.byteSize();
    if (dataBytes > MOST_DATA) {
      throw refusal(
          "its values take over %s bytes. Make the element smaller, and the buffer longer"
              .formatted(MOST_DATA));
    }
    boolean adjoins = !runs.isEmpty() && runs.getLast().end == offset;
    runs.add(new Run(adjoins ? runs.removeLast().start : offset, offset + value.byteSize()));
  }

  private String nameOfValues() {
    if (isUniform()) {
      String name = numbers.getFirst().name();
      return numbers.size() == 1 ? name : name + "[" + numbers.size() + "]";
    }
    return values.stream().map(RecordType::nameOf).collect(joining(", ", "{", "}"));
  }

  private IllegalArgumentException refusal(String reason) {
    return new IllegalArgumentException("The layout %s is no type: %s.".formatted(layout, reason));
  }

  private static String nameOf(ValueLayout value) {
    BuiltInType number = numberOf(value);
    return number == null ? value.carrier() + " " + value.order() : number.name();
  }

  private static @Nullable BuiltInType numberOf(ValueLayout value) {
    return value.order().equals(ByteOrder.nativeOrder()) ? NUMBERS.get(value.carrier()) : null;
  }
}

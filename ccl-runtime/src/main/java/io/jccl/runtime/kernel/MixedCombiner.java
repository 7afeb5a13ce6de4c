package io.jccl.runtime.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.RecordType;
import io.jccl.spi.UserOp;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** A built-in operator on records of several number types, without padding. */
public record MixedCombiner(BuiltInOp op, List<BuiltInType> values) implements ReduceOp.Combiner {
  /** Returns the operator in the form that a program's own has. */
  public static UserOp of(BuiltInOp op, RecordType records) {
    DataType bytes = DataType.of(MemoryLayout.sequenceLayout(records.packing().bytes(), JAVA_BYTE));
    return new UserOp(op.name(), bytes, true, new MixedCombiner(op, records.numbers()));
  }

  @Override
  public void combine(MemorySegment left, MemorySegment right, int count) {
    long at = 0;
    for (int element = 0; element < count; element++) {
      for (BuiltInType type : values) {
        if (type.isFloatingPoint()) {
          // Rounding a float's sum or product to double first changes no result.
          double result = apply(Scalars.real(type, left, at), Scalars.real(type, right, at));
          Scalars.setReal(type, left, at, result);
        } else {
          long result = apply(Scalars.integer(type, left, at), Scalars.integer(type, right, at));
          Scalars.setInteger(type, left, at, result);
        }
        at += type.byteSize();
      }
    }
  }

  /** Turns sums into averages, as {@link ReduceOp#AVG} does for each type. */
  public void divide(MemorySegment sums, long bytes, int ranks) {
    for (long at = 0; at < bytes; ) {
      for (BuiltInType type : values) {
        if (type.isFloatingPoint()) {
          double factor = type == BuiltInType.FLOAT32 ? (float) (1.0 / ranks) : 1.0 / ranks;
          Scalars.setReal(type, sums, at, Scalars.real(type, sums, at) * factor);
        } else {
          Scalars.setInteger(type, sums, at, Scalars.integer(type, sums, at) / ranks);
        }
        at += type.byteSize();
      }
    }
  }

  private double apply(double a, double b) {
    return switch (op) {
      case PROD -> a * b;
      case MIN -> Math.min(a, b);
      case MAX -> Math.max(a, b);
      default -> a + b;
    };
  }

  private long apply(long a, long b) {
    return switch (op) {
      case SUM, AVG -> a + b;
      case PROD -> a * b;
      case MIN -> Math.min(a, b);
      case MAX -> Math.max(a, b);
      case BITWISE_AND -> a & b;
      case BITWISE_OR -> a | b;
      case BITWISE_XOR -> a ^ b;
    };
  }
}

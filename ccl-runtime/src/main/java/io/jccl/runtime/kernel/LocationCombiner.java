package io.jccl.runtime.kernel;

import static io.jccl.runtime.kernel.Scalars.integer;
import static io.jccl.runtime.kernel.Scalars.real;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.LocationOp;
import io.jccl.spi.RecordType;
import io.jccl.spi.UserOp;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;

/** The arithmetic of a {@link LocationOp}, on pairs without padding. */
public record LocationCombiner(LocationOp op, BuiltInType value, BuiltInType location)
    implements ReduceOp.Combiner {
  /** Returns the operator in the form that a program's own has. */
  public static UserOp of(LocationOp op, RecordType pairs) {
    var locator = new LocationCombiner(op, pairs.numbers().getFirst(), pairs.numbers().getLast());
    DataType bytes = DataType.of(MemoryLayout.sequenceLayout(locator.pairBytes(), JAVA_BYTE));
    return new UserOp(op.name(), bytes, true, locator);
  }

  @Override
  public void combine(MemorySegment left, MemorySegment right, int count) {
    for (long at = 0; at < (long) count * pairBytes(); at += pairBytes()) {
      int order = compareValues(left, right, at);
      long second = at + value.byteSize();
      if (order > 0
          || (order == 0 && integer(location, right, second) < integer(location, left, second))) {
        MemorySegment.copy(right, at, left, at, pairBytes());
      }
    }
  }

  private int pairBytes() {
    return value.byteSize() + location.byteSize();
  }

  /** Is negative if the left one wins. */
  private int compareValues(MemorySegment left, MemorySegment right, long at) {
    int sign = op == LocationOp.MIN_WITH_LOCATION ? 1 : -1;
    if (!value.isFloatingPoint()) {
      return sign
          * Integer.signum(Long.compare(integer(value, left, at), integer(value, right, at)));
    }
    double a = real(value, left, at);
    double b = real(value, right, at);
    return Double.isNaN(a) || Double.isNaN(b)
        ? Double.compare(b, a)
        : sign * Integer.signum(Double.compare(a, b));
  }
}

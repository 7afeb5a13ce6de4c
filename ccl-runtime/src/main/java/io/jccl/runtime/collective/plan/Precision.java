package io.jccl.runtime.collective.plan;

import io.jccl.Options;
import io.jccl.algorithms.schedule.Form;
import io.jccl.runtime.kernel.MixedCombiner;
import io.jccl.selector.Widths;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.Packing;
import io.jccl.spi.RecordType;
import io.jccl.spi.UserOp;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The types that a call's elements take on their way, and what is done to them.
 *
 * @param data in the caller's buffers
 * @param narrow on the wire, as inputs and results
 * @param partial on the wire, as partial results
 * @param accumulator in which elements are combined, and partial results kept
 * @param halvings how often each input is halved as it is read, so that partial sums fit the wire
 * @param factor multiplies a floating-point result, and undoes the halvings
 * @param divisor divides an integer result, or a record of mixed numbers
 * @param lanes how many of those types' elements make one of the call's
 * @param custom replaces the operator
 */
public record Precision(
    BuiltInType data,
    BuiltInType narrow,
    BuiltInType partial,
    BuiltInType accumulator,
    BuiltInOp op,
    int halvings,
    double factor,
    int divisor,
    int lanes,
    @Nullable UserOp custom) {

  /** Returns the precision of a call that only moves its elements. */
  public static Precision ofMoving(Packing packing) {
    return unchanging(packing, BuiltInOp.SUM, 1, null);
  }

  static Precision ofCustom(Packing packing, UserOp op, Options options) {
    if (options.scale() != 1) {
      throw new IllegalArgumentException("a scale is for the built-in operators, not for " + op);
    }
    return unchanging(packing, BuiltInOp.SUM, 1, op);
  }

  static Precision ofMixed(RecordType type, BuiltInOp op, Options options, int ranks) {
    if (options.scale() != 1) {
      throw new IllegalArgumentException("a scale is for floats of one type, not for " + type);
    }
    int divisor = op == BuiltInOp.AVG ? ranks : 1;
    return unchanging(type.packing(), op, divisor, MixedCombiner.of(op, type));
  }

  /** Returns the precision of a reduction over so many ranks. */
  static Precision ofReducing(Packing packing, BuiltInOp op, Options options, int ranks) {
    BuiltInType type = packing.lane();
    int averagedOver = op == BuiltInOp.AVG ? ranks : 1;
    if (!type.isFloatingPoint()) {
      if (options.scale() != 1) {
        throw new IllegalArgumentException("a scale is for floats, not for the type " + type);
      }
      return unchanging(packing, op, averagedOver, null);
    }
    BuiltInType narrow =
        type == BuiltInType.FLOAT32 ? (BuiltInType) options.wireType().orElse(type) : type;
    BuiltInType partial = narrow != type || options.roundsEachHop() ? narrow : type.accumulator();
    double factor = options.scale() / averagedOver;
    boolean sums = op == BuiltInOp.SUM || op == BuiltInOp.AVG;
    boolean hasSmallRange = partial.isNarrowFloat() && partial != BuiltInType.BFLOAT16;
    int halvings = 0;
    // Until no partial sum can exceed the inputs, or the result is no smaller than the whole sum.
    while (sums && hasSmallRange && 1L << halvings < ranks && Math.abs(factor) < 1) {
      halvings++;
      factor *= 2;
    }
    return new Precision(
        type, narrow, partial, type.accumulator(), op, halvings, factor, 1, packing.lanes(), null);
  }

  private static Precision unchanging(
      Packing packing, BuiltInOp op, int divisor, @Nullable UserOp custom) {
    BuiltInType type = packing.lane();
    return new Precision(type, type, type, type, op, 0, 1, divisor, packing.lanes(), custom);
  }

  /** Rounds a number of lanes down to whole elements. */
  public int whole(int count) {
    return lanes == 1 ? count : count - count % lanes;
  }

  /** Returns whether elements ever change type. */
  public boolean converts() {
    return narrow != accumulator;
  }

  /**
   * Returns whether what a rank sends is rounded. It then rounds its own operands too, so that two
   * ranks that reduce the same pair get the same bits.
   */
  public boolean roundsEachHop() {
    return partial != accumulator;
  }

  public BuiltInType inMemory(Form form) {
    return form == Form.PARTIAL ? accumulator : data;
  }

  public BuiltInType onWire(Form form) {
    return form == Form.PARTIAL ? partial : narrow;
  }

  /** Written out, since a record's own method takes tens of milliseconds to link. */
  @Override
  public String toString() {
    @Nullable Object[] all = {
      data, narrow, partial, accumulator, op, halvings, factor, divisor, lanes, custom
    };
    return Arrays.toString(all);
  }

  Widths widths() {
    return new Widths(
        lanes * data.byteSize(),
        lanes * narrow.byteSize(),
        lanes * partial.byteSize(),
        lanes * accumulator.byteSize());
  }
}

package io.jccl.runtime.kernel;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.jccl.runtime.kernel.ElementOperation.Kind;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;
import java.math.BigInteger;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ScalarArithmeticTest {
  private static final int COUNT = 3000;

  @ParameterizedTest
  @MethodSource("io.jccl.runtime.kernel.Samples#operations")
  void scalarKernelsKeepTheArithmeticContract(ElementOperation operation) {
    BuiltInType in = Samples.inType(operation);
    BuiltInType out = Samples.outType(operation);
    SplittableRandom random = new SplittableRandom(2);
    MemorySegment a = Samples.elements(in, COUNT, random);
    MemorySegment b = Samples.elements(in, COUNT, random);
    MemorySegment expected = Samples.elements(out, COUNT, random);
    MemorySegment actual = Samples.elements(out, COUNT, random);
    for (int i = 0; i < COUNT; i++) {
      Samples.set(expected, out, i, reference(operation, a, b, i));
    }

    Samples.scalar(operation).combine(actual, 0, a, 0, b, 0, COUNT);

    assertEquals(-1, Samples.firstDifference(out, expected, actual));
  }

  private static long reference(
      ElementOperation operation, MemorySegment a, MemorySegment b, int i) {
    BuiltInType type = operation.type();
    long x = Samples.get(a, Samples.inType(operation), i);
    long y = Samples.get(b, Samples.inType(operation), i);
    if (operation.kind() == Kind.WIDEN) {
      return Float.floatToIntBits(NarrowFloat.of(type).widen((int) x));
    }
    if (operation.kind() == Kind.NARROW) {
      // A NaN keeps its sign, which Samples.get forgets.
      return NarrowFloat.of(type)
          .narrow(Float.intBitsToFloat((int) Samples.get(a, BuiltInType.INT32, i)));
    }
    return switch (type) {
      // A double has over twice a float's digits, so rounding twice does no harm here.
      case FLOAT32 ->
          Float.floatToIntBits(
              (float)
                  onReals(
                      operation,
                      Float.intBitsToFloat((int) x),
                      Float.intBitsToFloat((int) y),
                      1f / 3));
      case FLOAT64 ->
          Double.doubleToLongBits(
              onReals(operation, Double.longBitsToDouble(x), Double.longBitsToDouble(y), 1.0 / 3));
      default -> onIntegers(operation, integer(type, x), integer(type, y)).longValue();
    };
  }

  private static double onReals(ElementOperation operation, double x, double y, double third) {
    return switch (operation.op()) {
      case SUM -> x + y;
      case PROD -> x * (operation.kind() == Kind.SCALE ? third : y);
      case MIN -> Math.min(x, y);
      case MAX -> Math.max(x, y);
      default -> throw new AssertionError(operation);
    };
  }

  private static BigInteger onIntegers(ElementOperation operation, BigInteger x, BigInteger y) {
    return switch (operation.op()) {
      case null -> x.divide(BigInteger.valueOf(3));
      case SUM, AVG -> x.add(y);
      case PROD -> x.multiply(y);
      case MIN -> x.min(y);
      case MAX -> x.max(y);
      case BITWISE_AND -> x.and(y);
      case BITWISE_OR -> x.or(y);
      case BITWISE_XOR -> x.xor(y);
    };
  }

  private static BigInteger integer(BuiltInType type, long bits) {
    BigInteger signed = BigInteger.valueOf(bits);
    return type.name().startsWith("U")
        ? signed.mod(BigInteger.TWO.pow(8 * type.byteSize()))
        : signed;
  }
}

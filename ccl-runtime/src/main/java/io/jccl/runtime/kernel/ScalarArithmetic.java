package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInOp;
import java.util.function.LongBinaryOperator;

/**
 * Each operation as a function of two elements' bits. These come in sign-extended, and the result
 * is cut to the output's width, which makes integers wrap.
 */
final class ScalarArithmetic {
  private ScalarArithmetic() {}

  static LongBinaryOperator of(ElementOperation operation) {
    return switch (operation.kind()) {
      case COMBINE, SCALE -> combine(operation, operation.operator());
      case DIVIDE -> divide(operation);
      case WIDEN -> widen(NarrowFloat.of(operation.type()));
      case NARROW -> narrow(NarrowFloat.of(operation.type()));
      case COPY -> (x, _) -> x;
    };
  }

  private static LongBinaryOperator combine(ElementOperation operation, BuiltInOp op) {
    return switch (operation.type()) {
      case FLOAT32 -> onFloats(op);
      case FLOAT64 -> onDoubles(op);
      default -> onIntegers(op, operation.isUnsigned());
    };
  }

  private static LongBinaryOperator onFloats(BuiltInOp op) {
    return switch (op) {
      case SUM, AVG -> (x, y) -> floatBits(asFloat(x) + asFloat(y));
      case PROD -> (x, y) -> floatBits(asFloat(x) * asFloat(y));
      case MIN -> (x, y) -> floatBits(Math.min(asFloat(x), asFloat(y)));
      case MAX -> (x, y) -> floatBits(Math.max(asFloat(x), asFloat(y)));
      default -> throw new IllegalArgumentException(op + " is for integers.");
    };
  }

  private static LongBinaryOperator onDoubles(BuiltInOp op) {
    return switch (op) {
      case SUM, AVG -> (x, y) -> doubleBits(asDouble(x) + asDouble(y));
      case PROD -> (x, y) -> doubleBits(asDouble(x) * asDouble(y));
      case MIN -> (x, y) -> doubleBits(Math.min(asDouble(x), asDouble(y)));
      case MAX -> (x, y) -> doubleBits(Math.max(asDouble(x), asDouble(y)));
      default -> throw new IllegalArgumentException(op + " is for integers.");
    };
  }

  private static LongBinaryOperator onIntegers(BuiltInOp op, boolean unsigned) {
    // Sign extension keeps the unsigned order, and flipping the top bit makes it the signed one.
    long flip = unsigned ? Long.MIN_VALUE : 0;
    return switch (op) {
      case SUM, AVG -> (x, y) -> x + y;
      case PROD -> (x, y) -> x * y;
      case MIN -> (x, y) -> Math.min(x ^ flip, y ^ flip) ^ flip;
      case MAX -> (x, y) -> Math.max(x ^ flip, y ^ flip) ^ flip;
      case BITWISE_AND -> (x, y) -> x & y;
      case BITWISE_OR -> (x, y) -> x | y;
      case BITWISE_XOR -> (x, y) -> x ^ y;
    };
  }

  private static LongBinaryOperator divide(ElementOperation operation) {
    long mask = -1L >>> (Long.SIZE - Byte.SIZE * operation.inBytes());
    return operation.isUnsigned() ? (x, y) -> Long.divideUnsigned(x & mask, y) : (x, y) -> x / y;
  }

  private static LongBinaryOperator widen(NarrowFloat format) {
    return (x, _) -> floatBits(format.widen((int) x));
  }

  private static LongBinaryOperator narrow(NarrowFloat format) {
    return (x, _) -> format.narrow(asFloat(x));
  }

  private static float asFloat(long bits) {
    return Float.intBitsToFloat((int) bits);
  }

  private static double asDouble(long bits) {
    return Double.longBitsToDouble(bits);
  }

  private static long floatBits(float value) {
    return Float.floatToRawIntBits(value);
  }

  private static long doubleBits(double value) {
    return Double.doubleToRawLongBits(value);
  }
}

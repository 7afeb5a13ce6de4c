package io.jccl.runtime.kernel;

import static io.jccl.spi.BuiltInType.FLOAT32;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class TileTest {
  private static final int GUARD_BYTES = 64;
  private static final byte GUARD = (byte) 0xA5;
  private static final int[] COUNTS = {0, 1, 2, 3, 7, 8, 9, 31, 33, 63, 64, 65, 127, 257, 511};

  /** Far more than it takes for the optimising compiler to vectorise a loop. */
  private static final int WARM_UP_CALLS = 8000;

  private final SplittableRandom random = new SplittableRandom(3);

  static Stream<Arguments> operations() {
    return Arrays.stream(BuiltInType.values())
        .filter(type -> !type.isNarrowFloat())
        .flatMap(
            type ->
                Arrays.stream(BuiltInOp.values())
                    .filter(op -> op.supports(type))
                    .map(op -> Arguments.of(type, op)));
  }

  @ParameterizedTest
  @MethodSource("operations")
  void operatorsKeepTheirContractAtAwkwardSizesColdAndHot(BuiltInType type, BuiltInOp op)
      throws IOException {
    Tile sum = Tile.of(type, op);
    Tile term = Tile.of(type, op);
    List<MemorySegment> kinds = Samples.segments(2 * Tile.BYTES);
    for (int pass = 0; pass < 2; pass++) {
      for (int count :
          IntStream.concat(IntStream.of(COUNTS), IntStream.of(sum.capacity())).toArray()) {
        MemorySegment a = Samples.elements(type, count, random);
        MemorySegment b = Samples.elements(type, count, random);
        MemorySegment expected = MemorySegment.ofArray(new byte[(int) a.byteSize()]);
        for (int i = 0; i < count; i++) {
          Samples.set(
              expected,
              type,
              i,
              reference(type, op, Samples.get(a, type, i), Samples.get(b, type, i)));
        }
        load(sum, type, a, kinds);
        load(term, type, b, kinds);
        sum.combine(op, term, count);
        if (op == BuiltInOp.AVG) {
          divideByThree(sum, type, count);
        }
        assertThat(Samples.firstDifference(type, expected, store(sum, type, count, kinds)))
            .as("the first wrong one of %d", count)
            .isEqualTo(-1);
      }
      for (int call = 0; pass == 0 && call < WARM_UP_CALLS; call++) {
        sum.combine(op, term, sum.capacity());
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT16", "BFLOAT16", "FLOAT8_E4M3", "FLOAT8_E5M2"})
  void everyCodeWidensAndEveryTieRoundsAsOneAtATimeColdAndHot(BuiltInType type) throws IOException {
    NarrowFloat format = NarrowFloat.of(type);
    var tile = new FloatTile(type);
    List<MemorySegment> kinds = Samples.segments(2 * Tile.BYTES);
    float[] hard = hardFloats(format, 1 << 8 * type.byteSize());
    for (int pass = 0; pass < 2; pass++) {
      for (int first = 0, count; first < hard.length; first += count) {
        count = Math.min(hard.length - first, random.nextInt(1, FloatTile.LENGTH + 1));
        float[] values = Arrays.copyOfRange(hard, first, first + count);
        load(tile, FLOAT32, MemorySegment.ofArray(values), kinds);
        MemorySegment codes = store(tile, type, count, kinds);
        tile.round(count);
        float[] rounded = store(tile, FLOAT32, count, kinds).toArray(JAVA_FLOAT_UNALIGNED);
        load(tile, type, codes, kinds);
        float[] widened = store(tile, FLOAT32, count, kinds).toArray(JAVA_FLOAT_UNALIGNED);
        for (int i = 0; i < count; i++) {
          float expected = format.widen(format.narrow(values[i]));
          assertEquals(expected, format.widen((int) Samples.get(codes, type, i)));
          assertEquals(expected, rounded[i]);
          assertEquals(expected, widened[i]);
        }
      }
      for (int call = 0; pass == 0 && call < WARM_UP_CALLS; call++) {
        tile.round(FloatTile.LENGTH);
      }
    }
  }

  @Test
  void aDivisorMayExceedTheRangeOfTheType() {
    byte[] values = {-1, 127, -128};
    MemorySegment memory = MemorySegment.ofArray(values);
    for (BuiltInType type : List.of(BuiltInType.UINT8, BuiltInType.INT8)) {
      Tile tile = Tile.of(type, BuiltInOp.AVG);
      int first = type == BuiltInType.UINT8 ? 0 : 1;
      tile.load(type, memory, first, first + 1);
      tile.divide(first == 0 ? 200 : 128, first + 1);
      tile.store(type, memory, first, first + 1);
    }
    assertThat(values).containsExactly(1, 0, -1);
  }

  @Test
  void aBitwiseOperatorIsRefusedForFloats() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tile.of(FLOAT32, BuiltInOp.BITWISE_OR))
        .withMessageContaining("BITWISE_OR");
  }

  private void load(
      Tile tile, BuiltInType type, MemorySegment elements, List<MemorySegment> kinds) {
    MemorySegment from = kinds.get(random.nextInt(kinds.size()));
    int offset = random.nextInt(64);
    MemorySegment.copy(elements, 0, from, offset, elements.byteSize());
    // The view ends with the elements, so a read beyond them throws.
    tile.load(
        type,
        from.asSlice(0, offset + elements.byteSize()).asReadOnly(),
        offset,
        (int) (elements.byteSize() / type.byteSize()));
  }

  private MemorySegment store(Tile tile, BuiltInType type, int count, List<MemorySegment> kinds) {
    MemorySegment to = kinds.get(random.nextInt(kinds.size())).fill(GUARD);
    int offset = GUARD_BYTES + random.nextInt(64);
    long bytes = (long) count * type.byteSize();
    tile.store(type, to, offset, count);
    assertThat(to.asSlice(offset - GUARD_BYTES, GUARD_BYTES).toArray(JAVA_BYTE))
        .containsOnly(GUARD);
    assertThat(to.asSlice(offset + bytes, GUARD_BYTES).toArray(JAVA_BYTE)).containsOnly(GUARD);
    return MemorySegment.ofArray(to.asSlice(offset, bytes).toArray(JAVA_BYTE));
  }

  /** Returns every code's value, the tie after it, the floats beside that, and any bits at all. */
  private float[] hardFloats(NarrowFloat format, int codes) {
    float[] values = new float[5 * codes + 5000];
    for (int i = 0; i < values.length; i++) {
      values[i] = Float.intBitsToFloat(random.nextInt());
    }
    for (int code = 0; code < codes; code++) {
      float value = format.widen(code);
      float next = format.widen(code + 1);
      float tie =
          value + (Float.isFinite(next) ? next - value : value - format.widen(code - 1)) / 2;
      float[] four = {value, Math.nextDown(tie), tie, Math.nextUp(tie)};
      System.arraycopy(four, 0, values, 5 * code, four.length);
    }
    int[] edges = {0x7F80_0000, 0xFF80_0000, 0x7F80_0001, 0x7FFF_FFFF, -1, 0x7F7F_FFFF, 1};
    for (int i = 0; i < edges.length; i++) {
      values[5 * codes + i] = Float.intBitsToFloat(edges[i]);
    }
    return values;
  }

  private static void divideByThree(Tile tile, BuiltInType type, int count) {
    if (type.isFloatingPoint()) {
      tile.scale(1.0 / 3, count);
    } else {
      tile.divide(3, count);
    }
  }

  private static long reference(BuiltInType type, BuiltInOp op, long x, long y) {
    boolean averages = op == BuiltInOp.AVG;
    return switch (type) {
      // A double has over twice a float's digits, so rounding twice does no harm here.
      case FLOAT32 ->
          Float.floatToIntBits(
              (averages ? 1f / 3 : 1)
                  * (float)
                      onReals(op, Float.intBitsToFloat((int) x), Float.intBitsToFloat((int) y)));
      case FLOAT64 ->
          Double.doubleToLongBits(
              (averages ? 1.0 / 3 : 1)
                  * onReals(op, Double.longBitsToDouble(x), Double.longBitsToDouble(y)));
      default ->
          integer(type, onIntegers(op, integer(type, x), integer(type, y)).longValue())
              .divide(BigInteger.valueOf(averages ? 3 : 1))
              .longValue();
    };
  }

  private static double onReals(BuiltInOp op, double x, double y) {
    return switch (op) {
      case PROD -> x * y;
      case MIN -> Math.min(x, y);
      case MAX -> Math.max(x, y);
      default -> x + y;
    };
  }

  private static BigInteger onIntegers(BuiltInOp op, BigInteger x, BigInteger y) {
    return switch (op) {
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
    int spare = Long.SIZE - 8 * type.byteSize();
    BigInteger signed = BigInteger.valueOf(bits << spare >> spare);
    return type.name().startsWith("U")
        ? signed.mod(BigInteger.TWO.pow(8 * type.byteSize()))
        : signed;
  }
}

package io.jccl.cuda.kernel;

import static io.jccl.spi.BuiltInOp.BITWISE_XOR;
import static io.jccl.spi.BuiltInOp.SUM;
import static io.jccl.spi.BuiltInType.BFLOAT16;
import static io.jccl.spi.BuiltInType.FLOAT32;
import static io.jccl.spi.BuiltInType.INT64;
import static io.jccl.spi.BuiltInType.UINT8;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.kernel.Operand.Form;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class ReduceLauncherTest extends ReductionTrials {
  private static final double[] FACTORS = {1.0 / 3, -7.25, 1e-40, 3e38, 0};
  private static final int[] DIVISORS = {1, 2, 3, 7, 200, 70_000, Integer.MAX_VALUE};

  static List<BuiltInType> narrowFloats() {
    return Arrays.stream(BuiltInType.values()).filter(BuiltInType::isNarrowFloat).toList();
  }

  @ParameterizedTest
  @EnumSource
  void everyOperatorGivesTheHostsBits(BuiltInType type) {
    int count = 3001;
    for (BuiltInOp op : operators(type)) {
      List<Operand> sources =
          List.of(place(type, Form.PLAIN, count, 0, 0.7), place(type, Form.PLAIN, count, 0, 0.7));
      assertSameAsHost(
          kernels, new Reduction(type, op, place(type, count), sources, count, Finish.NONE));
    }
  }

  @ParameterizedTest
  @EnumSource
  void everyFinishGivesTheHostsBits(BuiltInType type) {
    for (Finish finish : finishes(type)) {
      Operand data = place(type, 1000);
      assertSameAsHost(kernels, new Reduction(type, SUM, data, List.of(data), 1000, finish));
    }
  }

  @ParameterizedTest
  @EnumSource
  void anySizeAndAlignmentStaysInBounds(BuiltInType type) {
    int lanes = 16 / type.byteSize();
    int block = 256 * lanes;
    for (int count : new int[] {0, 1, lanes - 1, lanes, lanes + 1, 3 * lanes, block, block + 1}) {
      for (int shift : new int[] {0, 1, lanes - 1, lanes, 8 * lanes - 1}) {
        Operand alike = place(type, Form.PLAIN, count, shift, 0.1);
        Operand target = place(type, Form.PLAIN, count, shift, 0.1);
        List<Operand> sources = List.of(alike, place(type, count));
        assertSameAsHost(kernels, new Reduction(type, SUM, target, sources, count, Finish.NONE));
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void anyMixOfSourcesFormsAndPlacesGivesTheHostsBits(BuiltInType type) {
    int most = ReduceArguments.MAX_SOURCES;
    for (int round = 0; round < 6; round++) {
      for (int sourceCount : new int[] {1, 2, 3, 4, 8, most, most + 1, 2 * most - 1, 2 * most}) {
        int count = random.nextInt(1, 200);
        List<Operand> operands = new ArrayList<>();
        for (int i = 0; i <= sourceCount; i++) {
          int shift = random.nextBoolean() ? 0 : random.nextInt(40);
          operands.add(place(type, any(List.of(Form.values())), count, shift, 0.3 / sourceCount));
        }
        Operand target = random.nextBoolean() ? operands.getLast() : any(operands);
        Finish finish = random.nextBoolean() ? Finish.NONE : finishes(type).get(round % 3);
        List<Operand> sources = operands.subList(0, sourceCount);
        assertSameAsHost(
            kernels, new Reduction(type, any(operators(type)), target, sources, count, finish));
      }
    }
  }

  @ParameterizedTest
  @MethodSource("narrowFloats")
  void everyCodeWidens(BuiltInType type) {
    short[] codes = new short[1 << 16];
    for (int i = 0; i < codes.length; i++) {
      codes[i] = (short) i;
    }
    Operand source = place(Form.PLAIN, MemorySegment.ofArray(codes));
    Operand target = place(type, Form.WIDE, codes.length, 0, 0);
    assertSameAsHost(
        kernels, new Reduction(type, SUM, target, List.of(source), codes.length, Finish.NONE));
  }

  @ParameterizedTest
  @MethodSource("narrowFloats")
  void everyExponentRoundsAtAndBesideEveryKindOfTie(BuiltInType type) {
    // Sign and exponent, times a tie at each place after an even or odd digit or all ones.
    int[] floats =
        IntStream.range(0, 512)
            .flatMap(top -> IntStream.range(12, 23).flatMap(place -> ties(top << 23, 1 << place)))
            .toArray();
    Form[][] forms = {
      {Form.WIDE, Form.PLAIN}, {Form.WIDE, Form.ROUNDED}, {Form.ROUNDED, Form.WIDE}
    };
    for (Form[] pair : forms) {
      Operand source = place(pair[0], MemorySegment.ofArray(floats));
      Operand target = place(type, pair[1], floats.length, 0, 0);
      assertSameAsHost(
          kernels, new Reduction(type, SUM, target, List.of(source), floats.length, Finish.NONE));
    }
  }

  @Test
  void aChainLongerThanTheWorkspaceKeepsItsPlaces() {
    int count = ReduceLauncher.WORKSPACE_BYTES / Long.BYTES + 3;
    Operand last = place(INT64, count);
    List<Operand> sources =
        new ArrayList<>(nCopies(ReduceArguments.MAX_SOURCES, place(INT64, count)));
    sources.add(last);
    assertSameAsHost(
        kernels, new Reduction(INT64, SUM, last, sources, count, new Finish.Divide(3)));
  }

  @Test
  void chainsOnTwoStreamsTakeTurnsAtTheWorkspace() {
    Stream other = newStream();
    PinnedMemory words = pinned(16);
    words.segment().copyFrom(MemorySegment.ofArray(new long[] {1, 100}));
    Operand one = Operand.plain(words.deviceAddress());
    Operand hundred = Operand.plain(words.deviceAddress() + 8);
    whileHeld(
        stream,
        () -> {
          kernels.enqueue(stream, new Reduction(INT64, SUM, one, nCopies(20, one), 1, Finish.NONE));
          kernels.enqueue(
              other, new Reduction(INT64, SUM, hundred, nCopies(20, hundred), 1, Finish.NONE));
          Thread.sleep(50);
          assertThat(other.isIdle()).isFalse();
        });
    drain(other);
    assertThat(words.segment().toArray(JAVA_LONG)).containsExactly(20, 2000);
  }

  @Test
  void aFirstReductionNeverWaitsForTheDevice() {
    for (BuiltInType type : List.of(FLOAT32, BFLOAT16, UINT8)) {
      for (int sourceCount : new int[] {2, 40}) {
        try (ReduceLauncher fresh = ReduceLauncher.open(context)) {
          Operand data = place(type, 100);
          List<Operand> sources = new ArrayList<>(nCopies(sourceCount - 1, place(type, 100)));
          sources.add(data);
          Reduction reduction = new Reduction(type, SUM, data, sources, 100, Finish.NONE);
          assertSameAsHost(
              reduction, () -> whileHeld(stream, () -> fresh.enqueue(stream, reduction)));
        }
      }
    }
  }

  @Test
  void aCountMayExceedThirtyTwoBits() {
    long count = (1L << 32) + 21;
    assumeTrue(context.freeBytes() > 2 * count, "the GPU has room");
    PinnedMemory seen = pinned(4);
    try (DeviceMemory memory = new DeviceMemory(context, count + 1)) {
      Operand data = Operand.plain(memory.address());
      stream.fill(data.address(), (byte) 9, count + 1);
      kernels.enqueue(
          stream,
          new Reduction(UINT8, BITWISE_XOR, data, nCopies(3, data), count, new Finish.Divide(3)));
      long[] places = {0, 1L << 31, count - 1, count};
      for (int i = 0; i < places.length; i++) {
        stream.copy(seen.deviceAddress() + i, data.address() + places[i], 1);
      }
      drain(stream);
    }
    assertThat(seen.segment().toArray(JAVA_BYTE)).containsExactly(3, 3, 3, 9);
  }

  private static IntStream ties(int top, int half) {
    int allOnes = (1 << 23) - half;
    return IntStream.of(0, half, 3 * half & allOnes, allOnes)
        .flatMap(tie -> IntStream.of(top + tie - 1, top + tie, top + tie + 1));
  }

  private static List<BuiltInOp> operators(BuiltInType type) {
    return Arrays.stream(BuiltInOp.values()).filter(op -> op.supports(type)).toList();
  }

  private static List<Finish> finishes(BuiltInType type) {
    return type.isFloatingPoint()
        ? Arrays.stream(FACTORS).<Finish>mapToObj(Finish.Scale::new).toList()
        : Arrays.stream(DIVISORS).<Finish>mapToObj(Finish.Divide::new).toList();
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}

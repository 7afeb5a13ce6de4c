package io.jccl.cuda.kernel;

import static io.jccl.cuda.kernel.Operand.plain;
import static io.jccl.cuda.kernel.Operand.wide;
import static io.jccl.spi.BuiltInOp.BITWISE_OR;
import static io.jccl.spi.BuiltInOp.SUM;
import static io.jccl.spi.BuiltInType.FLOAT16;
import static io.jccl.spi.BuiltInType.INT32;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class ReductionTest {
  private static final Operand DATA = plain(1000);

  @Test
  void anAddressMustBeAlignedToItsElements() {
    assertRefused(() -> halves(plain(1001), plain(2000)), "0x3e9 is not aligned");
    assertRefused(() -> halves(DATA, wide(2002)), "elements of 4 bytes");
  }

  @Test
  void theTargetIsASourceOrApartFromIt() {
    for (Operand source : List.of(DATA, plain(1020), plain(980), wide(960))) {
      assertThatNoException().isThrownBy(() -> halves(DATA, source));
    }
    for (Operand source : List.of(wide(1000), plain(1018), plain(982), wide(964))) {
      assertRefused(() -> halves(DATA, source), "overlaps");
    }
  }

  @Test
  void theArithmeticMustFitTheType() {
    List<Operand> data = List.of(DATA);
    assertRefused(
        () -> new Reduction(FLOAT16, BITWISE_OR, DATA, data, 1, Finish.NONE), "for integers");
    assertRefused(
        () -> new Reduction(FLOAT16, SUM, DATA, data, 1, new Finish.Divide(2)), "not fit");
    assertRefused(() -> new Reduction(INT32, SUM, DATA, data, 1, new Finish.Scale(2)), "not fit");
    assertRefused(() -> new Finish.Divide(0), "positive");
  }

  @Test
  void itNeedsASourceAndACount() {
    assertRefused(
        () -> new Reduction(INT32, SUM, DATA, List.of(), 1, Finish.NONE), "needs a source");
    assertRefused(
        () -> new Reduction(INT32, SUM, DATA, List.of(DATA), -1, Finish.NONE), "-1 x INT32");
  }

  private static Reduction halves(Operand target, Operand source) {
    return new Reduction(FLOAT16, SUM, target, List.of(source), 10, Finish.NONE);
  }

  private static void assertRefused(ThrowingCallable call, String complaint) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(complaint);
  }
}

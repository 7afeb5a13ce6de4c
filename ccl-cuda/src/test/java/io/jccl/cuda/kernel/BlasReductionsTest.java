package io.jccl.cuda.kernel;

import static io.jccl.spi.BuiltInOp.AVG;
import static io.jccl.spi.BuiltInOp.PROD;
import static io.jccl.spi.BuiltInOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.jccl.JcclException;
import io.jccl.cuda.driver.Cublas;
import io.jccl.cuda.kernel.Operand.Form;
import io.jccl.spi.BuiltInType;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** ReduceLauncherTest holds our kernels to the host's bits, and this holds cuBLAS to the same. */
class BlasReductionsTest extends ReductionTrials {
  private BlasReductions blas;
  private ReduceLauncher both;

  @BeforeAll
  void openCublas() {
    try {
      assertThat(Cublas.describe()).matches("cuBLAS 12\\.\\d+\\.\\d+");
    } catch (JcclException e) {
      abort(e.getMessage());
    }
    blas =
        resources.add(
            BlasReductions.tryOpen(context, device(ReduceLauncher.WORKSPACE_BYTES)),
            BlasReductions::close);
    both = resources.add(ReduceLauncher.open(context), ReduceLauncher::close);
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT32", "FLOAT64"})
  void cublasSumsInPlace(BuiltInType type) {
    for (int count : new int[] {1, 127, 5001}) {
      for (int shift = 0; shift < 4; shift++) {
        List<Operand> sources =
            List.of(place(type, Form.PLAIN, count, shift, 0.7), place(type, count));
        Operand target = sources.get(shift % 2);
        assertDoneByCublas(
            new Reduction(type, shift < 2 ? SUM : AVG, target, sources, count, Finish.NONE));
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT32", "FLOAT64"})
  void cublasScalesInPlace(BuiltInType type) {
    for (double factor : new double[] {1, 1.0 / 3, -3e38, 2e-38}) {
      Operand data = place(type, Form.PLAIN, 3001, 1, 0.7);
      assertDoneByCublas(
          new Reduction(type, SUM, data, List.of(data), 3001, new Finish.Scale(factor)));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT32", "FLOAT64"})
  void whatOnlyLooksLikeItsWorkIsStillRight(BuiltInType type) {
    int count = 500;
    for (int variant = 0; variant < 7; variant++) {
      Operand a = place(type, count);
      Operand b = place(type, count);
      Operand c = place(type, count);
      Finish third = new Finish.Scale(1.0 / 3);
      List<Reduction> reductions =
          List.of(
              new Reduction(type, SUM, a, List.of(a), count, new Finish.Scale(0)),
              new Reduction(type, SUM, a, List.of(b), count, third),
              new Reduction(type, SUM, a, List.of(a, b), count, third),
              new Reduction(type, SUM, a, List.of(a, a), count, Finish.NONE),
              new Reduction(type, SUM, c, List.of(a, b), count, Finish.NONE),
              new Reduction(type, SUM, a, List.of(a, b, c), count, Finish.NONE),
              new Reduction(type, PROD, a, List.of(a, b), count, Finish.NONE));
      assertSameAsHost(both, reductions.get(variant));
    }
  }

  private void assertDoneByCublas(Reduction reduction) {
    assertSameAsHost(reduction, () -> assertThat(blas.tryEnqueue(stream, reduction)).isTrue());
  }
}

package io.jccl.tests.train;

import static io.jccl.DataType.BFLOAT16;
import static io.jccl.DataType.FLOAT16;
import static io.jccl.DataType.FLOAT32;
import static io.jccl.DataType.FLOAT8_E4M3;
import static io.jccl.DataType.FLOAT8_E5M2;
import static io.jccl.tests.train.Site.gaussians;
import static io.jccl.tests.train.Site.wholes;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.LocalOperations;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** What the local operations do in any place. */
abstract class LocalOperationsContract {
  private static final List<DataType> FLOATS =
      List.of(FLOAT32, FLOAT16, BFLOAT16, FLOAT8_E4M3, FLOAT8_E5M2);
  private static final int[] WIDTHS = {1, 7, 64, 2049};

  private final Place place;
  private final Random random = new Random(5);

  LocalOperationsContract(Place place) {
    this.place = place;
  }

  @Test
  void conversionRoundsToNearestAndTiesToEven() {
    place.run(
        "a",
        site -> {
          Buffer narrow = site.junk(BFLOAT16, 4);
          site.local().scale(site.of(257, 259, -257.5f, Float.MAX_VALUE), 1, narrow);
          assertThat(site.read(narrow)).containsExactly(256, 260, -258, Float.POSITIVE_INFINITY);
        });
  }

  @Test
  void scalingAndAddingWorkInFloat32BetweenAllFloats() {
    place.run(
        "a",
        site -> {
          for (DataType from : FLOATS) {
            for (DataType to : FLOATS) {
              blend(site, from, to, WIDTHS[random.nextInt(WIDTHS.length)]);
            }
          }
        });
  }

  @Test
  void squaresAreSummedWithoutOverflow() {
    place.run(
        "a",
        site -> {
          for (int count : new int[] {0, 1, 63, 70_001}) {
            float[] values = gaussians(random, count);
            double expected = IntStream.range(0, count).mapToDouble(i -> square(values[i])).sum();
            assertThat(site.local().sumOfSquares(site.of(values)))
                .isCloseTo(expected, withinPercentage(1e-9));
          }
          assertThat(site.local().sumOfSquares(site.of(0x1p100f))).isEqualTo(0x1p200);
          assertThat(site.local().sumOfSquares(site.of(FLOAT16, 1, 1e6f))).isInfinite();
        });
  }

  @Test
  void rowsAreCopiedAtAnyAlignmentAndTheRestIsLeft() {
    place.run(
        "a",
        site -> {
          for (int width : WIDTHS) {
            byte[] from = new byte[1 + 3 * width];
            random.nextBytes(from);
            Buffer source = site.place(Buffer.of(from)).slice(1, 3 * width);
            Buffer target = site.junk(DataType.INT8, 4L * width);

            site.local().copyRows(width, source, new int[] {2, -1, 2}, target, new int[] {3, 1, 0});

            byte[] expected = new byte[4 * width];
            Arrays.fill(expected, 2 * width, 3 * width, (byte) -1);
            System.arraycopy(from, 1 + 2 * width, expected, 0, width);
            System.arraycopy(from, 1 + 2 * width, expected, 3 * width, width);
            assertThat(site.fetch(target).segment().toArray(JAVA_BYTE)).isEqualTo(expected);
          }
        });
  }

  @Test
  void rowsAreSummedInTheOrderGivenAndRoundedOnce() {
    place.run(
        "a",
        site -> {
          for (DataType type : FLOATS) {
            for (int width : WIDTHS) {
              sum(site, type, width, new int[] {3, 0, 1, -1, -1, -1, -1, 2, 2});
            }
          }
        });
  }

  @Test
  void rowsTooManyForTheCachesAreCopiedAndCleared() {
    int width = 100_003;
    int[] from = IntStream.range(0, 22).map(row -> row % 4 - 1).toArray();
    float[] values = new float[3 * width];
    IntStream.range(0, values.length).forEach(i -> values[i] = i);
    float[] expected = new float[from.length * width];
    for (int row = 0; row < from.length; row++) {
      System.arraycopy(
          values, Math.max(0, from[row]) * width, expected, row * width, from[row] < 0 ? 0 : width);
    }
    place.run(
        "a",
        site -> {
          float[] ones = new float[expected.length];
          Arrays.fill(ones, 1);
          Buffer target = site.of(ones);
          int[] to = IntStream.range(0, from.length).toArray();
          site.local().copyRows(width, site.of(values), from, target, to);
          assertThat(Arrays.mismatch(site.read(target), expected)).isEqualTo(-1);
        });
  }

  @Test
  void moreRowsThanOneLaunchTakesAreAllDone() {
    int rows = 530_000;
    place.run(
        "a",
        site -> {
          float[] values = wholes(random, rows);
          int[] rising = IntStream.range(0, rows).toArray();
          int[] falling = IntStream.range(0, rows).map(row -> rows - 1 - row).toArray();
          Buffer reversed = site.junk(FLOAT32, rows);
          Buffer restored = site.junk(FLOAT32, rows);
          site.local().copyRows(1, site.of(values), falling, reversed, rising);
          site.local().sumRows(1, reversed, falling, 1, null, restored);
          assertThat(site.read(restored)).isEqualTo(values);
        });
  }

  @Test
  void rowsAreMultipliedInPairs() {
    place.run(
        "a",
        site -> {
          for (int width : WIDTHS) {
            float[] a = wholes(random, 3L * width);
            float[] b = wholes(random, 3L * width);
            float[] expected = new float[3];
            IntStream.range(0, a.length).forEach(i -> expected[i / width] += a[i] * b[i]);
            Buffer products = site.junk(FLOAT32, 3);
            site.local().dotRows(width, site.of(BFLOAT16, a), site.of(b), products);
            assertThat(site.read(products)).isEqualTo(expected);
          }
        });
  }

  @Test
  void aBadArgumentIsNamedAndNothingIsWritten() {
    place.run(
        "a",
        site -> {
          LocalOperations local = site.local();
          Buffer from = site.of(1, 2, 3, 4);
          Buffer to = site.of(5, 6, 7, 8);
          int[] both = {0, 1};
          refuses("no row 2", () -> local.copyRows(2, from, new int[] {0, 2}, to, both));
          refuses("no row -1", () -> local.copyRows(2, from, both, to, new int[] {0, -1}));
          refuses("overlaps", () -> local.scale(to.slice(0, 3), 2, to.slice(1, 3)));
          refuses("overlaps", () -> local.sumRows(2, to, new int[] {1, 0}, 1, null, to));
          refuses("sizes", () -> local.add(from.slice(0, 3), 1, to));
          refuses("not for INT32", () -> local.add(site.junk(DataType.INT32, 4), 1, to));
          refuses("2 x FLOAT32", () -> local.sumRows(2, from, both, 1, from, to));
          refuses("4 rows of 2", () -> local.dotRows(2, from, from, to));
          assertThat(site.read(to)).containsExactly(5, 6, 7, 8);
        });
  }

  private void blend(Site site, DataType from, DataType to, int count) {
    Buffer source = site.of(from, gaussians(random, count + 1)).slice(1, count);
    Buffer target = site.junk(to, count);
    float[] values = site.read(source);
    float[] expected = new float[count];
    IntStream.range(0, count).forEach(i -> expected[i] = 0.3f * values[i]);
    site.local().scale(source, 0.3f, target);
    float[] scaled = site.read(target);
    assertThat(scaled).isEqualTo(site.read(site.of(to, expected)));

    IntStream.range(0, count).forEach(i -> expected[i] = scaled[i] + 1.7f * values[i]);
    site.local().add(source, 1.7f, target);
    assertThat(site.read(target)).isEqualTo(site.read(site.of(to, expected)));
  }

  private void sum(Site site, DataType type, int width, int[] rows) {
    Buffer source = site.of(type, gaussians(random, 4L * width));
    float[] values = site.read(source);
    float[] weights = gaussians(random, rows.length);
    float[] expected = new float[3 * width];
    for (int term = 0; term < rows.length; term++) {
      for (int i = 0; rows[term] >= 0 && i < width; i++) {
        expected[term / 3 * width + i] += weights[term] * values[rows[term] * width + i];
      }
    }
    Buffer sums = site.junk(type, expected.length);
    site.local().sumRows(width, source, rows, 3, site.of(weights), sums);
    Layer.assertSame(site.read(sums), site.read(site.of(type, expected)));
  }

  private static double square(double value) {
    return value * value;
  }

  private static void refuses(String words, ThrowingCallable call) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(words);
  }
}

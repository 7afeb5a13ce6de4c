package io.jccl.tests.train;

import static io.jccl.DataType.BFLOAT16;
import static io.jccl.DataType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.MismatchException;
import io.jccl.Received;
import io.jccl.ReduceOp;
import io.jccl.train.SparseRows;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Calls in which no rank knows how much the others have, in any place. */
abstract class UnevenDataContract {
  private static final int WIDTH = 5;

  private final Place place;

  UnevenDataContract(Place place) {
    this.place = place;
  }

  @Test
  void anAllToAllFindsItsOwnCounts() {
    place.run(
        "aab",
        site -> {
          // Rank s sends s * d elements to rank d.
          long[] counts = LongStream.range(0, 3).map(to -> to * site.rank()).toArray();
          float[] values = new float[3 * site.rank()];
          for (int i = 0; i < values.length; i++) {
            values[i] = 10 * site.rank() + i;
          }
          Buffer in = site.of(values);
          assertThatIllegalArgumentException()
              .isThrownBy(
                  () -> site.comm().allToAllV(in, site.rank() == 1 ? new long[] {2, 2, 0} : counts))
              .withMessageContaining(site.rank() == 1 ? "[2, 2, 0]" : "rank 1");
          try (Received got = site.comm().allToAllV(in, counts)) {
            float[][] expected = {{}, {10, 20, 21}, {11, 12, 22, 23, 24, 25}};
            assertThat(site.read(got.data())).isEqualTo(expected[site.rank()]);
            assertThat(got.counts()).isEqualTo(counts);
            assertThat(got.from(2).count()).isEqualTo(2L * site.rank());
            assertThat(got.data().isOnDevice()).isEqualTo(in.isOnDevice());
          }
        });
  }

  @Test
  void sparseRowsAddUpAsTheirTablesWould() {
    place.run(
        "aabb",
        site -> {
          for (DataType type : List.of(FLOAT32, BFLOAT16)) {
            for (int most : new int[] {0, 3, 30}) {
              checkRows(site, type, most);
            }
          }
        });
  }

  private static void checkRows(Site site, DataType type, int most) {
    var table = new TreeMap<Long, float[]>();
    long[] ownIndices = {};
    float[] ownValues = {};
    for (int rank = 0; rank < site.size(); rank++) {
      var random = new Random(rank + most);
      long[] indices =
          random.longs(rank == 1 ? 0 : most, 0, 20).map(i -> (i * i / 25) << 33).toArray();
      float[] values = Site.wholes(random, indices.length * WIDTH);
      for (int i = 0; i < values.length; i++) {
        table.computeIfAbsent(indices[i / WIDTH], _ -> new float[WIDTH])[i % WIDTH] +=
            values[i] / 4;
      }
      ownIndices = rank == site.rank() ? indices : ownIndices;
      ownValues = rank == site.rank() ? values : ownValues;
    }
    try (SparseRows mean =
        SparseRows.allReduce(
            site.comm(), WIDTH, ownIndices, site.of(type, ownValues), ReduceOp.AVG)) {
      assertThat(mean.indices()).containsExactly(table.keySet().toArray(Long[]::new));
      long offset = 0;
      for (float[] row : table.values()) {
        assertThat(site.read(mean.values().slice(offset, WIDTH))).isEqualTo(row);
        offset += WIDTH;
      }
    }
  }

  @Test
  void badRowsOnOneRankAreRefusedOnAll() {
    place.run(
        "ab",
        site -> {
          Buffer two = site.of(1, 2);
          assertThatIllegalArgumentException()
              .isThrownBy(
                  () ->
                      SparseRows.allReduce(
                          site.comm(), 2, new long[] {-site.rank()}, two, ReduceOp.SUM))
              .withMessageContainingAll("on rank 1", "negative");
          assertThatThrownBy(
                  () ->
                      SparseRows.allReduce(
                          site.comm(),
                          1 + site.rank(),
                          new long[2 - site.rank()],
                          two,
                          ReduceOp.SUM))
              .isInstanceOf(MismatchException.class)
              .hasMessageContaining("rows of 2");
        });
  }
}

package io.jccl.train;

import io.jccl.DataType;
import io.jccl.Options;
import java.util.Arrays;

/**
 * How an average over ranks becomes the mean over all ranks' samples.
 *
 * @param before multiplies this rank's gradients
 * @param after multiplies the result of the reduction
 */
record Weighting(double before, double after) {
  /** Takes each rank's samples, of which there must be some. */
  static Weighting of(DataType type, Options options, long[] samples, int rank) {
    boolean hasWire = type.equals(DataType.FLOAT32) && options.wireType().isPresent();
    DataType narrowest = hasWire ? options.wireType().orElseThrow() : type;
    double total = (double) Arrays.stream(samples).sum();
    int ranks = samples.length;
    if (narrowest.byteSize() >= Float.BYTES || narrowest.equals(DataType.BFLOAT16)) {
      // With equal batches this is 1, and the mean needs no pass of its own.
      return new Weighting((double) samples[rank] * ranks / total, 1);
    }
    // The other types have a small range, so no weight may be above 1.
    double most = (double) Arrays.stream(samples).max().orElseThrow();
    return new Weighting((double) samples[rank] / most, most * ranks / total);
  }
}

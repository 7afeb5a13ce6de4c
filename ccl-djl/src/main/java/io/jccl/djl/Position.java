package io.jccl.djl;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.SplittableRandom;

/**
 * How far training has come, which is the same on all ranks.
 *
 * @param seed from which all of the job's chance follows
 * @param epoch how many passes over the training data have ended
 * @param pass the one under way
 */
record Position(long seed, int epoch, long steps, Pass pass) {
  /**
   * A place in a pass over a dataset.
   *
   * @param firstStep the steps made before it, on which its order depends
   * @param size of the dataset
   * @param done how many samples of all ranks have gone into steps
   */
  record Pass(long firstStep, long size, long done) {
    static final Pass NONE = new Pass(0, -1, 0);
  }

  static Position read(DataInput in) throws IOException {
    return new Position(
        in.readLong(),
        in.readInt(),
        in.readLong(),
        new Pass(in.readLong(), in.readLong(), in.readLong()));
  }

  void write(DataOutput out) throws IOException {
    out.writeLong(seed);
    out.writeInt(epoch);
    out.writeLong(steps);
    out.writeLong(pass.firstStep);
    out.writeLong(pass.size);
    out.writeLong(pass.done);
  }

  Position afterStep(Pass reached) {
    return new Position(seed, epoch, steps + 1, reached);
  }

  Position afterEpoch() {
    return new Position(seed, epoch + 1, steps, Pass.NONE);
  }

  /** Returns the seed of a rank's next step, for dropout and the like. */
  int seedOfStep(int rank) {
    return (int) mix(mix(seed, steps), rank + 1L);
  }

  long seedOfOrder(Pass of) {
    return mix(mix(seed, of.firstStep), 0);
  }

  private static long mix(long state, long value) {
    return new SplittableRandom(state ^ new SplittableRandom(value).nextLong()).nextLong();
  }
}

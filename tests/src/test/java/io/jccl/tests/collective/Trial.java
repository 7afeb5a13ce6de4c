package io.jccl.tests.collective;

import io.jccl.Options;
import io.jccl.runtime.call.CallKind;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/**
 * One call, described so that every rank can work out all inputs, and so its own result.
 *
 * @param count the elements of a block, or the most that a block of a V form has
 * @param exact whether floats are so simple that the order of a fold does not show
 */
record Trial(
    CallKind kind,
    BuiltInType type,
    BuiltInOp op,
    int count,
    int root,
    boolean inPlace,
    boolean asynchronous,
    Options options,
    boolean exact,
    long seed) {

  static final List<CallKind> KINDS =
      Arrays.stream(CallKind.values())
          .filter(v -> v.compareTo(CallKind.ALL_TO_ALL_V) <= 0)
          .toList();

  static final Options DEFAULTS = Options.builder().build();

  private static final double[] TERMS = {-7, -3, -0.5, 0, 1, 2, 5, 12};
  private static final double[] FACTORS = {-1.5, -1, -0.5, 0.5, 1, 1, 1.5, 2};

  /** Returns a trial of a collective in which all else is left to chance. */
  static Trial random(CallKind kind, int size, Options options, Random random) {
    BuiltInType type = pick(random, BuiltInType.values());
    BuiltInOp op = pick(random, BuiltInOp.values());
    return random(kind, type, suits(kind, type, op) ? op : BuiltInOp.SUM, size, options, random);
  }

  static Trial random(
      CallKind kind, BuiltInType type, BuiltInOp op, int size, Options options, Random random) {
    int count =
        switch (random.nextInt(16)) {
          case 0 -> 0;
          case 1 -> 1;
          case 2 -> size - 1;
          case 3 -> size + 1;
          case 4 -> random.nextInt(200_000 / size / type.byteSize());
          default -> random.nextInt(1 << random.nextInt(12));
        };
    return new Trial(
        kind,
        type,
        op,
        count,
        random.nextInt(size),
        random.nextBoolean(),
        random.nextInt(4) == 0,
        options,
        true,
        random.nextLong());
  }

  static boolean suits(CallKind kind, BuiltInType type, BuiltInOp op) {
    return op.supports(type)
        && (op != BuiltInOp.AVG || (kind != CallKind.SCAN && kind != CallKind.EXCLUSIVE_SCAN));
  }

  Trial withCount(int newCount) {
    return new Trial(kind, type, op, newCount, root, inPlace, asynchronous, options, exact, seed);
  }

  /** Returns this trial with floats that make every rounding show. */
  Trial inexact() {
    return new Trial(kind, type, op, count, root, inPlace, asynchronous, options, false, seed);
  }

  /** Returns the length of a block; {@code to} counts only in an allToAllV. */
  int length(int block, int to) {
    if (kind.counts() == CallKind.Counts.EQUAL) {
      return count;
    }
    long chance = hash(block, kind == CallKind.ALL_TO_ALL_V ? to : -1, -1) >>> 1;
    return chance % 4 == 0 ? 0 : (int) (chance / 4 % (count + 1));
  }

  /** Returns an element of the block that a rank has for another; block 0 if it has just one. */
  long input(int rank, int block, long index) {
    long chance = hash(rank, block, index);
    if (!type.isFloatingPoint() || !kind.reduces()) {
      return Numbers.truncated(type, chance);
    }
    if (!exact) {
      return Numbers.bitsOf(type, (chance >> 11) * 0x1p-51);
    }
    double[] simple = op == BuiltInOp.PROD ? FACTORS : TERMS;
    return Numbers.bitsOf(type, simple[(int) (chance >>> 61)]);
  }

  /** Returns the reduction of an element over the first so many ranks. */
  long reduced(int ranks, int block, long index) {
    return Numbers.fold(type, op, ranks, options.scale(), rank -> input(rank, block, index));
  }

  private long hash(long a, long b, long c) {
    long hash = seed + a * 0x9E3779B97F4A7C15L + b * 0xC2B2AE3D27D4EB4FL + c * 0x165667B19E3779F9L;
    hash = (hash ^ (hash >>> 30)) * 0xBF58476D1CE4E5B9L;
    hash = (hash ^ (hash >>> 27)) * 0x94D049BB133111EBL;
    return hash ^ (hash >>> 31);
  }

  private static <T> T pick(Random random, T[] values) {
    return values[random.nextInt(values.length)];
  }
}

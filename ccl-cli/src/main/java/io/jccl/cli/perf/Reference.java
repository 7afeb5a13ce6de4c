package io.jccl.cli.perf;

import io.jccl.Buffer;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;

/**
 * Inputs for a call, and the results that they must give. Each input is a hash of its rank and
 * index, so any rank can work out any result alone. Floats are small integers, or powers of two for
 * a product, which combine exactly in any order; so results are compared bit for bit.
 *
 * @param round makes the inputs differ from one checked call to the next
 */
record Reference(Call call, int rank, int round) {
  void fillInput(Buffer in) {
    for (long i = 0; i < in.count(); i++) {
      Elements.set(in.segment(), call.type(), i, input(rank, i));
    }
  }

  /** Makes every element wrong, so that one that the call leaves alone is noticed. */
  void spoil(Buffer out) {
    for (long i = 0; i < out.count(); i++) {
      Elements.set(out.segment(), call.type(), i, ~expected(i));
    }
  }

  long countWrong(Buffer out) {
    MeasuredCollective operation = call.operation();
    if (rank != call.root()
        && (operation == MeasuredCollective.REDUCE || operation == MeasuredCollective.GATHER)) {
      return 0;
    }
    long wrong = 0;
    for (long i = 0; i < out.count(); i++) {
      long difference = Elements.get(out.segment(), call.type(), i) ^ expected(i);
      wrong += Elements.wrap(call.type(), difference) == 0 ? 0 : 1;
    }
    return wrong;
  }

  private long expected(long i) {
    long block = call.count();
    return switch (call.operation()) {
      case ALL_REDUCE, REDUCE -> reduced(call.ranks(), i);
      case SCAN -> reduced(rank + 1, i);
      case REDUCE_SCATTER -> reduced(call.ranks(), rank * block + i);
      case BROADCAST -> input(call.root(), i);
      case ALL_GATHER, GATHER -> input((int) (i / block), i % block);
      case SCATTER -> input(call.root(), rank * block + i);
      case ALL_TO_ALL -> input((int) (i / block), rank * block + i % block);
      case ALL_TO_ALL_V -> fromUnevenBlocks(i);
      case SEND_RECV -> input((rank + call.ranks() - 1) % call.ranks(), i);
      case BARRIER -> throw new IllegalStateException("A barrier has no elements.");
    };
  }

  private long fromUnevenBlocks(long i) {
    int source = 0;
    long within = i;
    while (within >= call.countBetween(rank, source)) {
      within -= call.countBetween(rank, source++);
    }
    for (int earlier = 0; earlier < rank; earlier++) {
      within += call.countBetween(source, earlier);
    }
    return input(source, within);
  }

  private long input(int owner, long i) {
    return call.operation().reduces() && call.type().isFloatingPoint()
        ? Elements.encode(call.type(), real(owner, i))
        : integer(owner, i);
  }

  private long reduced(int ranks, long i) {
    return call.type().isFloatingPoint()
        ? Elements.encode(call.type(), reducedReals(ranks, i))
        : reducedIntegers(ranks, i);
  }

  private double reducedReals(int ranks, long i) {
    double result = real(0, i);
    for (int owner = 1; owner < ranks; owner++) {
      double next = real(owner, i);
      result =
          switch (call.op()) {
            case PROD -> result * next;
            case MIN -> Math.min(result, next);
            case MAX -> Math.max(result, next);
            default -> result + next;
          };
    }
    if (call.op() != BuiltInOp.AVG) {
      return result;
    }
    return call.type() == BuiltInType.FLOAT64
        ? result * (1.0 / ranks)
        : (double) ((float) result * (1f / ranks));
  }

  private long reducedIntegers(int ranks, long i) {
    boolean unsigned = Elements.isUnsigned(call.type());
    long result = integer(0, i);
    for (int owner = 1; owner < ranks; owner++) {
      long next = integer(owner, i);
      boolean less = unsigned ? Long.compareUnsigned(next, result) < 0 : next < result;
      result =
          switch (call.op()) {
            case SUM, AVG -> result + next;
            case PROD -> result * next;
            case MIN -> less ? next : result;
            case MAX -> less ? result : next;
            case BITWISE_AND -> result & next;
            case BITWISE_OR -> result | next;
            case BITWISE_XOR -> result ^ next;
          };
    }
    if (call.op() != BuiltInOp.AVG) {
      return result;
    }
    long sum = Elements.wrap(call.type(), result);
    return unsigned ? Long.divideUnsigned(sum, ranks) : sum / ranks;
  }

  /** Factors are odd, or a product over many ranks would always wrap to zero. */
  private long integer(int owner, long i) {
    return Elements.wrap(call.type(), hash(owner, i) | (call.op() == BuiltInOp.PROD ? 1 : 0));
  }

  private double real(int owner, long i) {
    long hash = hash(owner, i);
    return call.op() == BuiltInOp.PROD
        ? Math.scalb(hash < 0 ? -1.0 : 1.0, Math.floorMod(hash, 3) - 1)
        : Math.floorMod(hash, 15) - 7;
  }

  /** The finaliser of SplitMix64. */
  private long hash(int owner, long i) {
    long x = (i * call.ranks() + owner + ((long) round << 48) + 1) * 0x9e3779b97f4a7c15L;
    x = (x ^ (x >>> 30)) * 0xbf58476d1ce4e5b9L;
    x = (x ^ (x >>> 27)) * 0x94d049bb133111ebL;
    return x ^ (x >>> 31);
  }
}

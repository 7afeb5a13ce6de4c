package io.jccl.cuda.kernel;

import io.jccl.runtime.collective.plan.Precision;

/** What a reduction does last, before any rounding to a narrow float. */
public sealed interface Finish {
  /** Leaves the result as it is. */
  Finish NONE = new None();

  /** Returns what a call does to its results. */
  static Finish of(Precision precision) {
    if (precision.divisor() != 1) {
      return new Divide(precision.divisor());
    }
    return precision.factor() == 1 ? NONE : new Scale(precision.factor());
  }

  /** The kind of {@link #NONE}. */
  record None() implements Finish {}

  /** Multiplies floats by the factor, which is first rounded to the type they accumulate in. */
  record Scale(double factor) implements Finish {}

  /** Divides integers by a positive divisor, and truncates. */
  record Divide(int divisor) implements Finish {
    /** Checks the divisor. */
    public Divide {
      if (divisor <= 0) {
        throw new IllegalArgumentException(
            "A divisor must be positive, but this one is " + divisor + ".");
      }
    }
  }
}

package io.jccl.train;

/** A reduction under way. */
sealed interface Step permits ThreadStep, CapturedStep {
  /** Does {@link Readiness#mark}. */
  boolean mark(int parameter);

  /** Does {@link Gradients#await} for a bucket. Returns false if the step has failed. */
  boolean await(int bucket);

  /**
   * Waits for the end, once all are marked. Nobody then touches the gradients. An interrupt is
   * passed on.
   */
  Reducer.Outcome await();

  void abandon();
}

package io.jccl.cli.report;

/**
 * One rank's part in a collective call, in nanoseconds of its host's clock.
 *
 * @param modelNanos 0 if the timeline does not say
 */
record Span(
    int rank,
    String name,
    long bytes,
    String algorithm,
    boolean isOnDevice,
    long modelNanos,
    long start,
    long end) {
  Span shiftedBy(long nanos) {
    return new Span(
        rank, name, bytes, algorithm, isOnDevice, modelNanos, start + nanos, end + nanos);
  }
}

package io.jccl;

import java.time.Duration;

/**
 * A rank that enters collective calls later than the others, and so holds them up.
 *
 * @param lateness by how much, in all those calls together, beyond what a typical rank is late
 * @param period the time in which the calls were made
 */
public record Straggler(int rank, Duration lateness, Duration period) {}

package io.jccl.cuda.interpreter;

import io.jccl.runtime.control.Supervisor;

/** What a kernel has found wrong with a call. */
sealed interface KernelFault {
  /** Fails the communicator. */
  void reportTo(Supervisor supervisor);

  /** A header that did not belong to the call. */
  record Mismatch(long call, int peer, long expectedCount, long foundCount) implements KernelFault {
    @Override
    public void reportTo(Supervisor supervisor) {
      supervisor.reportMismatch(call, peer, expectedCount, foundCount);
    }
  }

  /** A bad argument in device memory. The reasons are numbered as in layout.cuh. */
  record Refusal(long call, int reason, long a, long b, long c, long d) implements KernelFault {
    private static final int BAD_EXPERT = 1;
    private static final int TOO_MANY_ROWS = 2;
    private static final int OTHER_TOKENS = 3;
    private static final int BAD_SEND = 4;
    private static final int BAD_RECEIVE = 5;

    @Override
    public void reportTo(Supervisor supervisor) {
      supervisor.giveUp("in call #%s, %s".formatted(call, text()), null);
    }

    private String text() {
      return switch (reason) {
        case BAD_EXPERT ->
            "on rank %s, slot %s of token %s names expert %s, but experts go from 0 to %s, or are -1 for none."
                .formatted(a, (int) b, b >> Integer.SIZE, c, d - 1);
        case TOO_MANY_ROWS ->
            "rank %s would get %s rows, but the routing was made for at most %s."
                .formatted(a, b, c);
        case OTHER_TOKENS ->
            "the buffers are for %s tokens, but the last route to run had %s.".formatted(a, b);
        case BAD_SEND, BAD_RECEIVE ->
            "rank %s's block, with count %s and offset %s, is not inside the %s, which has %s elements."
                .formatted(a, b, c, reason == BAD_SEND ? "input" : "output", d);
        default -> "the blocks of ranks %s and %s overlap in the output.".formatted(a, b);
      };
    }
  }
}

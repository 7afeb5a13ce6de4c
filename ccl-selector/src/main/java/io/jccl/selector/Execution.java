package io.jccl.selector;

/** Who takes a schedule's steps, which decides what a step and a round cost. */
public enum Execution {
  /** A host thread: in all host calls, and in the CUDA modes direct and staged. */
  HOST_DRIVEN,

  /** One kernel on each GPU, whose channels run many rounds at once. */
  ONE_KERNEL
}

import org.jspecify.annotations.NullMarked;

/** Pure functions from a call's shape to a rank's schedule; the checker; the simulator. */
@NullMarked
@SuppressWarnings("module") // The modules named below are compiled after this one.
module io.jccl.algorithms {
  requires static org.jspecify;
  requires io.jccl;

  exports io.jccl.algorithms.flat to
      io.jccl.cli,
      io.jccl.selector;
  exports io.jccl.algorithms.plan to
      io.jccl.cli,
      io.jccl.cuda,
      io.jccl.runtime,
      io.jccl.selector;
  exports io.jccl.algorithms.schedule to
      io.jccl.cli,
      io.jccl.cuda,
      io.jccl.runtime,
      io.jccl.selector;
  exports io.jccl.algorithms.simulate to
      io.jccl.selector;
}

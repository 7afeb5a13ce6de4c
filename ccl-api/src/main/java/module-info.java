import org.jspecify.annotations.NullMarked;

/** JCCL's public types. Start at {@link io.jccl.Communicator}. */
@NullMarked
@SuppressWarnings("module") // The modules named below are compiled after this one.
module io.jccl {
  requires static org.jspecify;

  exports io.jccl;
  exports io.jccl.spi to
      io.jccl.algorithms,
      io.jccl.cli,
      io.jccl.cuda,
      io.jccl.parallel,
      io.jccl.runtime,
      io.jccl.selector,
      io.jccl.topology,
      io.jccl.train,
      io.jccl.ucx;

  uses io.jccl.spi.Connector;
}

import org.jspecify.annotations.NullMarked;

/** Hardware and rank placement, as levels and links. */
@NullMarked
@SuppressWarnings("module") // The modules named below are compiled after this one.
module io.jccl.topology {
  requires static org.jspecify;
  requires io.jccl;
  requires java.xml;

  exports io.jccl.topology to
      io.jccl.cli,
      io.jccl.runtime,
      io.jccl.selector;
}

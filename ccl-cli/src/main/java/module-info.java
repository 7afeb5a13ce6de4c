import org.jspecify.annotations.NullMarked;

/** The jccl command. */
@NullMarked
module io.jccl.cli {
  requires static org.jspecify;
  requires com.google.gson;
  requires info.picocli;
  requires io.jccl;
  requires io.jccl.algorithms;
  requires io.jccl.parallel;
  requires io.jccl.runtime;
  requires io.jccl.selector;
  requires io.jccl.topology;
  requires java.management;
  requires jdk.compiler;

  opens io.jccl.cli to
      info.picocli;
  opens io.jccl.cli.explain to
      info.picocli;
  opens io.jccl.cli.info to
      info.picocli;
  opens io.jccl.cli.report to
      info.picocli;
  opens io.jccl.cli.topo to
      info.picocli;
}

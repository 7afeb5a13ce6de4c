package io.jccl.cli;

import io.jccl.cli.launch.Jvm;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** What the user adds to a rank's JVM. */
class JvmOptions {
  @Option(
      names = {"-J", "--jvm-option"},
      paramLabel = "OPTION",
      description = "An option for each rank's JVM, such as -J-Xmx2g. May be repeated.")
  List<String> jvmOptions = new ArrayList<>();

  /** Returns the JVM of a rank. */
  final Jvm jvm() {
    return new Jvm(jvmOptions);
  }
}

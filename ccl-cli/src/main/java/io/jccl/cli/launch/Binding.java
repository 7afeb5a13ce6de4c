package io.jccl.cli.launch;

import io.jccl.JcclException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Whether ranks are pinned to cores. */
public enum Binding {
  CORE,
  NONE;

  /** Returns the cores to assign ranks to, or null to leave them to the kernel. */
  @Nullable Cores cores() throws IOException {
    if (this == NONE) {
      return null;
    }
    if (!hasTaskset()) {
      throw new JcclException("--bind-to core needs taskset on PATH. Install util-linux.");
    }
    return Cores.allowed();
  }

  private static boolean hasTaskset() {
    return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .anyMatch(directory -> Files.isExecutable(Path.of(directory, "taskset")));
  }
}

package io.jccl.parallel;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.READ;

import io.jccl.spi.CollectiveCheck;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** A file that is written beside its target, and takes its place only once it is complete. */
final class Draft {
  private Draft() {}

  /** Returns a path for a draft. It is made only once all ranks know what to remove. */
  static Path pathFor(Path target) throws IOException {
    CollectiveCheck.require(!Files.isDirectory(target), "%s is a directory.", target);
    Path real = resolved(target);
    return real.resolveSibling(real.getFileName() + "." + UUID.randomUUID() + ".partial");
  }

  static void publish(Path draft, Path target) throws IOException {
    Path real = resolved(target);
    if (Files.exists(real)) {
      Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(real));
    }
    Files.move(draft, real, ATOMIC_MOVE);
    try (FileChannel directory = FileChannel.open(real.resolveSibling("."), READ)) {
      directory.force(true);
    }
  }

  /** A link stays, and what it leads to is replaced. */
  private static Path resolved(Path target) throws IOException {
    return Files.exists(target) ? target.toRealPath() : target.toAbsolutePath();
  }
}

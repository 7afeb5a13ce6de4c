package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/**
 * The file in which rank 0 leaves its address and a new secret. Only its owner can read it, and it
 * is gone once rank 0 has closed.
 *
 * @param givenSecret {@code JCCL_SECRET}, which counts too, and is not written
 */
record AddressFile(Path path, String givenSecret) implements AddressRecord {
  private static final String FORMAT = "jccl-rendezvous 1";
  private static final int LONGEST = 1024;

  @Override
  public Target write(InetSocketAddress address) {
    String secret = Sockets.newSecret();
    Path directory = path.toAbsolutePath().resolveSibling("");
    try {
      Path draft = Files.createTempFile(Files.createDirectories(directory), "jccl-", ".draft");
      try {
        Files.write(draft, List.of(FORMAT, Sockets.format(address), secret));
        Files.move(draft, path, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(draft);
      }
    } catch (IOException e) {
      throw new JcclException(
          "Rank 0 cannot write %s: %s. Set JCCL_RENDEZVOUS to a directory that it can write to."
              .formatted(path, e),
          e);
    }
    return new Target(
        address, givenSecret + secret, true, address.getAddress().isLoopbackAddress());
  }

  @Override
  public Target read() throws IOException {
    try {
      Object self = Files.getAttribute(Path.of("/proc/self"), "unix:uid");
      if (!self.equals(Files.getAttribute(path, "unix:uid"))) {
        throw new IOException(path + " belongs to another user");
      }
      List<String> lines = Files.size(path) > LONGEST ? List.of() : Files.readAllLines(path);
      if (lines.size() != 3 || !lines.getFirst().equals(FORMAT)) {
        throw new IOException(path + " is not in the format \"" + FORMAT + "\"");
      }
      InetSocketAddress address = Sockets.parse(lines.get(1));
      return new Target(
          address, givenSecret + lines.get(2), true, address.getAddress().isLoopbackAddress());
    } catch (NoSuchFileException e) {
      throw new IOException("it has not written " + path, e);
    } catch (IllegalArgumentException e) {
      throw new IOException(path + " holds no address", e);
    }
  }

  @Override
  public void deleteIfStill(Target written) {
    try {
      if (read().secret().equals(written.secret())) {
        Files.delete(path);
      }
    } catch (IOException _) {
      // A stale file does no harm: the next rank 0 replaces it.
    }
  }

  @Override
  public String toString() {
    return path.toString();
  }
}

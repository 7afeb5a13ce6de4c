package io.jccl.runtime.bootstrap;

import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Requests as {@link AddressFile}s, beside that of rank 0. The launcher looks for them too. */
final class DirectoryLobby extends RecordLobby {
  private final Path rendezvous;
  private final String secret;

  DirectoryLobby(Path rendezvous, String secret, Supplier<InetAddress> ownAddress) {
    super(ownAddress);
    this.rendezvous = rendezvous.toAbsolutePath();
    this.secret = secret;
  }

  @Override
  List<Request> requests() {
    List<Request> requests = new ArrayList<>();
    try (DirectoryStream<Path> files =
        Files.newDirectoryStream(
            rendezvous.resolveSibling(""), rendezvous.getFileName() + ".join-*")) {
      for (Path path : files) {
        var file = new AddressFile(path, secret);
        try {
          Target target = file.read();
          requests.add(new Request(target, () -> file.deleteIfStill(target)));
        } catch (IOException _) {
          // It has just been withdrawn, or is another user's.
        }
      }
    } catch (IOException | DirectoryIteratorException _) {
      // Nobody can have asked where there is no directory.
    }
    return requests;
  }

  @Override
  Posting post(InetSocketAddress own) {
    AddressFile file = beside("join-" + ProcessHandle.current().pid() + "-" + Sockets.newSecret());
    return new Posting() {
      private Target written = file.write(own);

      @Override
      public String secret() {
        return written.secret();
      }

      @Override
      public void renew() {
        if (!Files.exists(file.path())) {
          written = file.write(own);
        }
      }

      @Override
      public void close() {
        file.deleteIfStill(written);
      }
    };
  }

  @Override
  AddressFile beside(String suffix) {
    return new AddressFile(
        rendezvous.resolveSibling(rendezvous.getFileName() + "." + suffix), secret);
  }
}

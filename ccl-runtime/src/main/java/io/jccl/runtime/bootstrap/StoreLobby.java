package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.Store;
import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Requests as numbered keys, with no gap, since a store cannot list them. Of two joiners that take
 * the same key, one finds its value gone, and takes another.
 */
final class StoreLobby extends RecordLobby {
  private static final Duration BETWEEN_CHECKS = Duration.ofMillis(100);

  private final Store store;
  private final String secret;

  StoreLobby(Store store, String secret, Supplier<InetAddress> ownAddress) {
    super(ownAddress);
    this.store = store;
    this.secret = secret;
  }

  @Override
  List<Request> requests() {
    List<Request> requests = new ArrayList<>();
    try {
      for (int number = 0; ; number++) {
        StoreEntry entry = beside("join-" + number);
        Optional<String> value = entry.value();
        if (value.isEmpty()) {
          break;
        }
        if (!Announcement.isNone(value)) {
          Target target = entry.targetOf(value);
          requests.add(new Request(target, () -> entry.deleteIfStill(target)));
        }
      }
    } catch (IOException | JcclException _) {
      // A job goes on while its store is down, and the others are found later.
    }
    return requests;
  }

  @Override
  Posting post(InetSocketAddress own) {
    return new Registration(own);
  }

  @Override
  StoreEntry beside(String suffix) {
    return new StoreEntry(store, Rendezvous.FILE_NAME + "." + suffix, secret);
  }

  private final class Registration implements Posting {
    private final InetSocketAddress own;
    private Deadline nextCheck = new Deadline(Duration.ZERO);
    private StoreEntry entry = beside("join-0");

    /** Until there is an entry, nobody can know the secret. */
    private Target written;

    Registration(InetSocketAddress own) {
      this.own = own;
      this.written = new Target(own, Sockets.newSecret(), true, false);
    }

    @Override
    public String secret() {
      return written.secret();
    }

    @Override
    public void renew() {
      if (!nextCheck.left().isZero()) {
        return;
      }
      nextCheck = new Deadline(BETWEEN_CHECKS);
      try {
        Optional<String> value = entry.value();
        if (Announcement.isNone(value)
            || !entry.targetOf(value).secret().equals(written.secret())) {
          int number = 0;
          do {
            entry = beside("join-" + number++);
          } while (!Announcement.isNone(entry.value()));
          written = entry.write(own);
        }
      } catch (IOException _) {
        // The next check tries again.
      }
    }

    @Override
    public void close() {
      entry.deleteIfStill(written);
    }
  }
}

package io.jccl.runtime.bootstrap;

import static java.util.Objects.requireNonNull;

import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import io.jccl.runtime.bootstrap.store.TcpStore;
import io.jccl.runtime.bootstrap.store.TcpStore.RankAnswersException;
import io.jccl.runtime.settings.MeetingPoint.TorchMaster;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Meets wherever PyTorch would, given {@code MASTER_ADDR} and {@code MASTER_PORT}. If torchrun's
 * store is there, rank 0 leaves its address in it, and no secret, since anyone may read it. If
 * nothing is, rank 0 listens there until all have met. Failing both, it takes the spare port.
 */
final class TorchRendezvous {
  private static final String KEY = Rendezvous.FILE_NAME;

  private final TorchMaster point;
  private final Settings settings;
  private final Deadline deadline;

  /** With a secret, a master of localhost may be only how rank 0's own host names it. */
  private final Optional<InetAddress> onlyLoopback;

  private boolean triesAnnouncedAddress = true;

  TorchRendezvous(TorchMaster point, Settings settings, Deadline deadline) {
    this.point = point;
    this.settings = settings;
    this.deadline = deadline;
    this.onlyLoopback =
        Rendezvous.loopbackNamed(point.master().host()).filter(_ -> settings.secret().isEmpty());
  }

  Contact meet() {
    if (onlyLoopback.isEmpty()) {
      Rendezvous.requireSecret(point.master(), settings.secret());
    }
    InetAddress likeliest =
        onlyLoopback.orElseGet(() -> settings.interfaces().choose(Stream.empty()));
    return settings.rank() == 0
        ? host(likeliest)
        : new BootstrapClient(settings, deadline).join(point.master(), this::find);
  }

  private Contact host(InetAddress likeliest) {
    // The master's address may be a Service's or a router's, and so none of this host's.
    InetAddress anywhere = onlyLoopback.orElse(Sockets.anyAddress());
    Optional<Listener> announced = announce(anywhere, likeliest);
    Optional<Listener> found = announced.or(() -> takeMasterPort(anywhere));
    Listener listener =
        found.orElseGet(
            () -> Rendezvous.listen(new InetSocketAddress(anywhere, point.spare().port())));
    String secret = found.isPresent() ? settings.secret() : spareSecret();
    Runnable withdraw = () -> announced.ifPresent(_ -> put(Announcement.WITHDRAWN));
    Contact contact =
        new BootstrapRoot(point, listener, secret, withdraw)
            .host(settings, deadline, this::ownAddress);
    // PyTorch itself may want the port next, and joiners the spare one.
    requireNonNull(contact.root()).close();
    return new Contact(contact.terms(), contact.address(), null);
  }

  private Optional<Listener> announce(InetAddress anywhere, InetAddress likeliest) {
    Listener listener = Rendezvous.listen(anywhere, settings);
    var address = new InetSocketAddress(likeliest, listener.address().getPort());
    if (put(Announcement.of(address, "").encode())) {
      return Optional.of(listener);
    }
    listener.close();
    return Optional.empty();
  }

  /** Returns whether a store has taken the value. */
  private boolean put(String value) {
    try {
      new TcpStore(Rendezvous.resolve(point.master())).put(KEY, value);
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  private Optional<Listener> takeMasterPort(InetAddress anywhere) {
    try {
      return settings.ports().isAny()
          ? Optional.of(Listener.bind(new InetSocketAddress(anywhere, point.master().port())))
          : Optional.empty();
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  private Target find() throws IOException {
    InetSocketAddress master = Rendezvous.resolve(point.master());
    Optional<String> value;
    try {
      value = new TcpStore(master).get(KEY);
    } catch (RankAnswersException _) {
      return target(master, settings.secret(), false);
    } catch (IOException e) {
      if (e instanceof ConnectException && settings.ports().isAny()) {
        throw e;
      }
      return target(Rendezvous.resolve(point.spare()), spareSecret(), true);
    }
    InetSocketAddress announced = Announcement.in(value).address();
    // The master's address is the network that the user chose, but may forward only its one port.
    triesAnnouncedAddress = !triesAnnouncedAddress;
    return triesAnnouncedAddress
        ? target(announced, settings.secret(), false)
        : target(
            new InetSocketAddress(master.getAddress(), announced.getPort()),
            settings.secret(),
            true);
  }

  private Target target(InetSocketAddress address, String secret, boolean mayBeStale) {
    return new Target(address, secret, mayBeStale, onlyLoopback.isPresent());
  }

  /** The spare port may be the master's of another job, with the same secret. */
  private String spareSecret() {
    return settings.secret() + " spare";
  }

  /** A job whose ranks have all come over loopback stays there. */
  private InetAddress ownAddress(Stream<InetAddress> routed) {
    List<InetAddress> all = routed.toList();
    boolean mayStay =
        settings.interfaces().isFree() && all.stream().allMatch(InetAddress::isLoopbackAddress);
    return onlyLoopback
        .or(() -> Rendezvous.loopbackNamed(point.master().host()).filter(_ -> mayStay))
        .orElseGet(() -> settings.interfaces().choose(all.stream()));
  }
}

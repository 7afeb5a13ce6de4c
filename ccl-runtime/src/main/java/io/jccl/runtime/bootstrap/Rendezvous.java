package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import io.jccl.runtime.control.ControlPlane;
import io.jccl.runtime.settings.MeetingPoint.Directory;
import io.jccl.runtime.settings.MeetingPoint.HostPort;
import io.jccl.runtime.settings.MeetingPoint.LauncherStore;
import io.jccl.runtime.settings.MeetingPoint.ProgramStore;
import io.jccl.runtime.settings.MeetingPoint.ThisHost;
import io.jccl.runtime.settings.MeetingPoint.TorchMaster;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Brings the ranks of a job together where {@code JCCL_RENDEZVOUS}, or their launcher, says. */
public final class Rendezvous {
  static final String FILE_NAME = "jccl-rendezvous";

  private final Settings settings;
  private final Deadline deadline;
  private final BootstrapClient client;

  private Rendezvous(Settings settings) {
    this.settings = settings;
    this.deadline = new Deadline(settings.connectTimeout());
    this.client = new BootstrapClient(settings, deadline);
  }

  /** Returns once all ranks have met. */
  public static Contact meet(Settings settings) {
    if (settings.size() == 1) {
      var alone =
          new ControlPlane.Terms(
              0, 1, null, Sockets.newSecret(), Map.of(), settings.livenessTimeout());
      return new Contact(alone, InetAddress.getLoopbackAddress(), null);
    }
    return new Rendezvous(settings).meet();
  }

  private Contact meet() {
    String secret = settings.secret();
    return switch (settings.rendezvous().orElseThrow()) {
      case HostPort point -> meetAt(point);
      case Directory(var path) ->
          meetThrough(new AddressFile(path.resolve(FILE_NAME), secret), likeliestAddress());
      case ThisHost host ->
          meetThrough(new AddressFile(host.file(), secret), InetAddress.getLoopbackAddress());
      case ProgramStore(var store) ->
          meetThrough(new StoreEntry(store, FILE_NAME, secret), likeliestAddress());
      case LauncherStore store -> new LauncherRendezvous(store, settings, deadline).meet();
      case TorchMaster master -> new TorchRendezvous(master, settings, deadline).meet();
    };
  }

  private InetAddress likeliestAddress() {
    return settings.interfaces().choose(Stream.empty());
  }

  /** Listens, or fails at once with the reason. */
  static Listener listen(InetSocketAddress address) {
    try {
      return Listener.bind(address);
    } catch (IOException e) {
      throw new JcclException(
          ("A rank cannot listen at %s:%s: %s. The address must be one of its host's, and the port"
                  + " held neither by another program nor by the rank 0 of a running job.")
              .formatted(address.getHostString(), address.getPort(), e.getMessage()),
          e);
    }
  }

  /** Listens on any port that the settings allow. */
  static Listener listen(InetAddress address, Settings settings) {
    try {
      return Listener.bind(address, settings.ports());
    } catch (IOException e) {
      throw new JcclException(
          "A rank cannot listen at %s: %s.".formatted(address.getHostAddress(), e.getMessage()), e);
    }
  }

  /** Is for a rendezvous that is not on loopback. */
  static void requireSecret(HostPort point, String secret) {
    if (secret.isEmpty()) {
      throw new IllegalArgumentException(
          ("JCCL_SECRET is not set, and the rendezvous, %s, is not on loopback. Make one with"
                  + " `openssl rand -hex 16`, and give it to every rank as JCCL_SECRET.")
              .formatted(point));
    }
  }

  private Contact meetAt(HostPort point) {
    Optional<InetAddress> loopback = loopbackNamed(point.host());
    String secret = settings.secret();
    if (loopback.isEmpty()) {
      requireSecret(point, secret);
      // A bad choice of interface should fail now, and not after the wait for the others.
      likeliestAddress();
    }
    if (settings.rank() > 0) {
      return client.join(
          point, () -> new Target(resolve(point), secret, false, loopback.isPresent()));
    }
    BootstrapRoot.vacate(point);
    return new BootstrapRoot(point, listen(bindable(point, loopback)), secret, () -> {})
        .host(
            settings,
            deadline,
            routed -> loopback.orElseGet(() -> settings.interfaces().choose(routed)));
  }

  private Contact meetThrough(AddressRecord record, InetAddress own) {
    if (settings.rank() > 0) {
      return client.join(record, record::read);
    }
    BootstrapRoot.vacate(record);
    reportSecondRankZero(record);
    Listener listener = listen(own, settings);
    Target written;
    try {
      written = write(record, listener.address());
    } catch (RuntimeException e) {
      listener.close();
      throw e;
    }
    return new BootstrapRoot(
            record, listener, written.secret(), () -> record.deleteIfStill(written))
        .host(settings, deadline, _ -> own);
  }

  private Target write(AddressRecord record, InetSocketAddress address) {
    while (true) {
      try {
        return record.write(address);
      } catch (IOException e) {
        if (!deadline.pauseLong()) {
          throw new JcclTimeoutException(
              "Connecting failed: rank 0 could not write %s within JCCL_CONNECT_TIMEOUT (%s)."
                  .formatted(record, e.getMessage()));
        }
      }
    }
  }

  /** If another rank 0 is waiting here, joins it, which makes it tell everyone of the two. */
  private void reportSecondRankZero(AddressRecord record) {
    try {
      var _ = client.enter(record.read());
    } catch (IOException _) {
      // There is no address, or one that an earlier job left.
    }
  }

  static InetSocketAddress bindable(HostPort point, Optional<InetAddress> loopback) {
    try {
      InetSocketAddress address = resolve(point);
      // Debian resolves a host's own name to 127.0.1.1, which other hosts cannot reach.
      boolean ownName = loopback.isEmpty() && address.getAddress().isLoopbackAddress();
      return ownName ? new InetSocketAddress(point.port()) : address;
    } catch (UnknownHostException e) {
      throw new JcclException(
          "The host of the rendezvous, "
              + point
              + ", is unknown. Set JCCL_RENDEZVOUS to rank 0's host:port.",
          e);
    }
  }

  static InetSocketAddress resolve(HostPort point) throws UnknownHostException {
    Optional<InetAddress> loopback = loopbackNamed(point.host());
    return new InetSocketAddress(
        loopback.isPresent() ? loopback.get() : InetAddress.getAllByName(point.host())[0],
        point.port());
  }

  /** Returns the address if the user has said outright that the job stays on this host. */
  static Optional<InetAddress> loopbackNamed(String host) {
    try {
      return Optional.of(
              host.equalsIgnoreCase("localhost")
                  ? InetAddress.getLoopbackAddress()
                  : InetAddress.ofLiteral(host))
          .filter(InetAddress::isLoopbackAddress);
    } catch (IllegalArgumentException _) {
      return Optional.empty();
    }
  }
}
